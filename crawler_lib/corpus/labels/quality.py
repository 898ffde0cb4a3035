"""The quality and repetition rules of Gopher and FineWeb, with the thresholds that datatrove ships for them.

They read a text's prose: not its code, formulas, headings, tables or Markdown's marks. Only the rules on length count
all the words outside code. A rule that counts on words of some length is kept to scripts with spaces, and one about
English to English.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse, groupby

import numpy as np

from crawler_lib.corpus.labels.lines import Line, LineKind
from crawler_lib.corpus.labels.words import SENTENCE_ENDS, Hashes, Words, count_words

LONGEST_LABEL = 4  # words, or twice as many without the end of a sentence
_STOP_WORDS = frozenset("the be to of and that have with".split())
_BULLETS = ("•", "-", "*", "·", "‣", "◦")
_WITHOUT_STOPS = ("th", "lo")
_TOP_GRAMS = {2: 0.20, 3: 0.18, 4: 0.16}
_REPEATED_GRAMS = {5: 0.15, 6: 0.14, 7: 0.13, 8: 0.12, 9: 0.11, 10: 0.10}
# Tokens as a tokenizer gives them: a word, or one mark of punctuation. `isn't` has two, and `e-mail` three.
_TOKEN = re.compile(r"\w[\w\u0300-\u1aff]*+(?:[.,:@]\w++|[-/]\d\w*+)*+|(?<=\w)['’]\w++|\.{2,}|--+|\S")
_LETTER = re.compile(r"[^\W\d_]")


class _Prose:
    def __init__(self, lines: Sequence[Line]) -> None:
        runs = (run for is_prose, run in groupby(lines, lambda line: line.kind == LineKind.PROSE) if is_prose)
        paragraphs = [[line.prose(spans_as_words=True) for line in run] for run in runs]
        self.lines = [line for paragraph in paragraphs for line in paragraph]
        self.paragraphs = list(map("\n".join, paragraphs))
        self.text = "\n".join(self.lines)
        self.words = Words(self.text)
        # Most words are one token of letters, and only the others need the expression.
        pieces = self.text.split()
        others = list(filterfalse(str.isalpha, pieces))
        tokens = _TOKEN.findall(" ".join(others))
        self.tokens = len(pieces) - len(others) + len(tokens)
        marks = Counter(filterfalse(str.isalpha, tokens))
        self.unlettered = sum(times for mark, times in marks.items() if not _LETTER.search(mark))
        self.bullets = sum(one.kind == LineKind.PROSE and one.raw.lstrip("> ").startswith(_BULLETS) for one in lines)


def quality_failures(lines: Sequence[Line], language: str) -> list[str]:
    """The names of all the rules that a text fails."""
    if any(line.kind == LineKind.CODE or "`" in line.raw for line in lines):
        lines = [Line(LineKind.HEADING, line.raw, line.indent) if _is_label(line) else line for line in lines]
    prose = _Prose(lines)
    if not prose.words:
        return ["gopher_too_few_words", "fineweb_line_punctuation"]
    others = "\n".join(
        line.prose(spans_as_words=True) for line in lines if line.kind in (LineKind.HEADING, LineKind.ROW)
    )
    count = len(prose.words) + count_words(others)
    verdicts = (
        ("gopher_too_few_words", count < 50),
        ("gopher_too_many_words", count > 100_000),
        *_gopher(prose, language),
        *_repetition(prose),
        *_fineweb(prose, language),
    )
    return [name for name, failed in verdicts if failed]


def _is_label(line: Line) -> bool:
    """In a text about code, a signature or a line such as `Returns:` names what follows, as a heading does."""
    if line.kind != LineKind.PROSE:
        return False
    most_words = LONGEST_LABEL * (1 if (prose := line.prose()).endswith(SENTENCE_ENDS) else 2)
    return len(prose) < 20 * most_words and count_words(prose) <= most_words


def _gopher(prose: _Prose, language: str) -> Iterator[tuple[str, bool]]:
    text, lines, words = prose.text, prose.lines, prose.words
    tokens = max(prose.tokens, len(words))
    yield "gopher_hashes", text.count("#") > 0.1 * tokens
    yield "gopher_ellipses", text.count("...") + text.count("…") > 0.1 * tokens
    yield "gopher_bullet_lines", prose.bullets > 0.9 * len(lines)
    yield "gopher_ellipsis_lines", sum(line.endswith(("...", "…")) for line in lines) > 0.3 * len(lines)
    if not words.is_spaceless:
        yield "gopher_few_letters", prose.tokens - prose.unlettered < 0.8 * prose.tokens
    if language == "en":
        yield "gopher_word_length", not 3 <= words.lengths.mean() <= 10
        yield "gopher_stop_words", len(_STOP_WORDS.intersection(words.words)) < 2


def _repetition(prose: _Prose) -> Iterator[tuple[str, bool]]:
    for name, parts in (("line", prose.lines), ("paragraph", prose.paragraphs)):
        yield f"gopher_repeated_{name}s", len(parts) - len(set(parts)) > 0.3 * len(parts)
        yield f"gopher_repeated_{name}_characters", _repeated_share(parts) > 0.2
    if prose.words.is_spaceless:
        return
    for length, grams in enumerate(prose.words.grams(max(_REPEATED_GRAMS)), 1):
        if length == 1:
            continue
        top, repeated = _gram_characters(prose.words, grams, length)
        if not repeated:  # nor does any longer one repeat
            return
        if length in _TOP_GRAMS:
            yield f"gopher_top_{length}_gram", top > _TOP_GRAMS[length] * len(prose.text)
        else:
            yield f"gopher_repeated_{length}_grams", repeated > _REPEATED_GRAMS[length] * len(prose.text)


def _fineweb(prose: _Prose, language: str) -> Iterator[tuple[str, bool]]:
    lines = prose.lines
    if language not in _WITHOUT_STOPS:
        yield "fineweb_line_punctuation", sum(line.endswith(SENTENCE_ENDS) for line in lines) < 0.12 * len(lines)
    if not prose.words.is_spaceless:
        yield "fineweb_short_lines", sum(len(line) <= 30 for line in lines) > 0.67 * len(lines)
    yield "fineweb_repeated_line_characters", _repeated_share(lines) > 0.01
    yield "fineweb_list", len(lines) - 1 > 0.3 * max(prose.tokens, len(prose.words))


def _repeated_share(parts: list[str]) -> float:
    return 1 - sum(map(len, set(parts))) / sum(map(len, parts))


def _gram_characters(words: Words, grams: Hashes, length: int) -> tuple[int, int]:
    """The characters in all the copies of the commonest gram, and in any gram after its first time."""
    order = grams.argsort()
    ordered = grams[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    if len(starts) == len(grams):
        return 0, 0
    firsts = np.minimum.reduceat(order, starts)
    times = np.diff(starts, append=len(grams))
    again = np.ones(len(grams))
    again[firsts] = 0
    covered, top = np.convolve(again, np.ones(length)) > 0, firsts[times.argmax()]
    return (words.lengths[top : top + length].sum() + length - 1) * times.max(), words.lengths[covered].sum()
