"""A text's language, by py3langid, whose model is part of its package."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from crawler_lib.corpus.labels.lines import Line, LineKind

SAMPLES, SAMPLE_CHARACTERS = 12, 250
LEAST_PROSE = 200  # characters. With less, headings and table rows count too.
OTHER_SCRIPT_SHARE = 0.4  # of the bytes. From here on, words in Latin letters are taken for names and terms.
SURE_OF_DIALECT = 0.999
_TWO_LETTERS = {"kik": "ki"}
_STANDARDS = {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh"}  # the model often takes these for their standard
_ADDRESS = re.compile(r"https?://\S+")
_LATIN = re.compile(r"[\0-\u036f\u1e00-\u206f]+")
_LATIN_WORDS = re.compile(r"[A-Za-z][!-~]*+(?: ++[!-~]++)*+")


def language_of(lines: Sequence[Line]) -> tuple[str, float]:
    """The ISO 639-1 code of a text's prose, or 639-3 where there is none, and its probability. `zxx` is no language."""
    sample = _ADDRESS.sub(" ", _evenly(_prose_of(lines)))
    if len(_LATIN.sub("", sample).encode()) >= OTHER_SCRIPT_SHARE * len(sample.encode()):
        sample = _LATIN_WORDS.sub(" ", sample)
    code, chance = _identifier().classify(sample)
    if not (code in _STANDARDS and chance >= SURE_OF_DIALECT) and (code := _STANDARDS.get(code, code)) in ("ar", "zh"):
        chance = sum(share for one, share in _identifier().rank(sample) if _STANDARDS.get(one, one) == code)
    return _TWO_LETTERS.get(code, str(code)), round(min(chance, 1.0), 3)


def _prose_of(lines: Sequence[Line]) -> str:
    prose = " ".join(line.prose() for line in lines if line.kind == LineKind.PROSE)
    if len(prose) < LEAST_PROSE:
        prose = " ".join(line.prose() for line in lines if line.kind not in (LineKind.CODE, LineKind.BLANK))
    return prose if prose.strip() else " ".join(line.raw for line in lines)


def _evenly(text: str) -> str:
    if len(text) <= SAMPLES * SAMPLE_CHARACTERS:
        return text
    return " ".join(
        text[start : start + SAMPLE_CHARACTERS] for start in (len(text) * n // SAMPLES for n in range(SAMPLES))
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
