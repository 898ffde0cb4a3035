"""The names of the quality rules, as `labels.quality_failures` and `export --quality` have them."""

_GOPHER = (
    *"too_few_words too_many_words hashes ellipses bullet_lines ellipsis_lines few_letters word_length".split(),
    *"stop_words repeated_lines repeated_line_characters repeated_paragraphs repeated_paragraph_characters".split(),
    *(f"top_{length}_gram" for length in range(2, 5)),
    *(f"repeated_{length}_grams" for length in range(5, 11)),
)
_FINEWEB = ("line_punctuation", "short_lines", "repeated_line_characters", "list")
RULES = (*(f"gopher_{name}" for name in _GOPHER), *(f"fineweb_{name}" for name in _FINEWEB))


def rules_named(name: str) -> set[str]:
    """The rules of a set such as `gopher`, or the one rule of that name."""
    return {rule for rule in RULES if name in (rule, rule.partition("_")[0])}
