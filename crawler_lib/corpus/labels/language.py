"""A text's language, by py3langid, whose model is part of its package."""

from functools import cache
from typing import Any

SAMPLE_CHARACTERS = 1_500
_TWO_LETTERS = {"kik": "ki"}


def language_of(text: str) -> tuple[str, float]:
    """The ISO 639-1 code, or 639-3 where there is none, and its probability. `zxx` is no language."""
    if len(text) > SAMPLE_CHARACTERS:
        starts = (len(text) * sixth // 6 - SAMPLE_CHARACTERS // 6 for sixth in (1, 3, 5))
        text = " ".join(text[start : start + SAMPLE_CHARACTERS // 3] for start in starts)
    code, chance = _identifier().classify(text)
    return _TWO_LETTERS.get(code, str(code)), round(min(chance, 1.0), 3)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
