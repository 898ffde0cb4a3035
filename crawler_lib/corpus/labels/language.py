"""A text's language, by py3langid, whose model is part of its package."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from crawler_lib.corpus.labels.lines import Line, LineKind

SAMPLES = 12
SAMPLE_CHARACTERS = 250
LEAST_PROSE = 200  # characters. With less, headings and table rows count too.
PARTS = 6  # that are judged by themselves, to find other languages
LEAST_PART_CHARACTERS = 300
SURE_OF_A_PART = 0.9
SURE_OF_DIALECT = 0.999
LEAST_KANA_SHARE = 0.015
UNKNOWN = "und"
_TWO_LETTERS = {"kik": "ki"}
_STANDARDS = {"ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh"}  # the model often takes these for their standard
_KNOWN_SCRIPTS = {
    *"LATIN CYRILLIC GREEK ARABIC HEBREW DEVANAGARI BENGALI GURMUKHI GUJARATI ORIYA TAMIL TELUGU KANNADA".split(),
    *"MALAYALAM SINHALA THAI LAO TIBETAN MYANMAR GEORGIAN ARMENIAN ETHIOPIC KHMER HANGUL CJK HIRAGANA KATAKANA".split(),
    *"HALFWIDTH FULLWIDTH MATHEMATICAL".split(),
}
_ADDRESS = re.compile(r"https?://\S+")
_NOT_LATIN = re.compile(r"[^\0-\u036f\u1e00-\u2bff\U0001f000-\U0001faff]")
_LATIN_RUN = re.compile(r"[A-Za-z][!-~\u00c0-\u024f]*+(?: ++[!-~\u00c0-\u024f]++)*+")
_LATIN_WORD = re.compile(r"[A-Za-z\u00c0-\u024f]{2,}")
LEAST_WORDS_OF_A_PHRASE = 4  # fewer Latin words amid another script are a name or a term
LEAST_SHARE_BESIDE_NAMES = 0.25
_DENSE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # such a character says as much as three letters
_HIRAGANA = re.compile(r"[\u3041-\u3096]")


def language_of(lines: Sequence[Line]) -> tuple[str, float]:
    """The code of the main language of a text's prose, and its probability times its share of that prose.

    Codes are ISO 639-1, or 639-3 where there is none. `zxx` is no language, and `und` one in an unknown script.
    """
    sample = _ADDRESS.sub(" ", _evenly(_prose_of(lines)))
    sample, share = _main_script(sample)
    if sum(map(str.isupper, sample[::5])) > sum(map(str.islower, sample[::5])):  # the model knows few capitals
        sample = sample.lower()
    if _is_in_unknown_script(sample):
        return UNKNOWN, 0.0
    code, score = _main_language(sample)
    return _TWO_LETTERS.get(code, code), round(min(score, 1.0) * share, 3)


def _main_script(sample: str) -> tuple[str, float]:
    """Of the Latin phrases and the rest, the larger part and its share."""
    other_size = len(_NOT_LATIN.findall(sample)) + 2 * len(_DENSE.findall(sample))
    if not other_size:
        return sample, 1.0
    runs = _LATIN_RUN.findall(sample)
    phrases = " ".join(run for run in runs if len(_LATIN_WORD.findall(run)) >= LEAST_WORDS_OF_A_PHRASE)
    latin_size = sum(map(len, _LATIN_WORD.findall(phrases)))
    with_names = sum(map(len, _LATIN_WORD.findall(sample)))
    if other_size >= max(latin_size, LEAST_SHARE_BESIDE_NAMES * with_names):
        return _LATIN_RUN.sub(" ", sample), other_size / (other_size + latin_size)
    return _NOT_LATIN.sub(" ", sample), with_names / (other_size + with_names)


def _is_in_unknown_script(sample: str) -> bool:
    if sample.isascii():
        return False
    letters = Counter(filter(str.isalpha, sample[::7]))
    known = sum(times for one, times in letters.items() if unicodedata.name(one, "?").split()[0] in _KNOWN_SCRIPTS)
    return 2 * known < letters.total()


def _classified(sample: str) -> tuple[str, float]:
    code, chance = _identifier().classify(sample)
    if not (code in _STANDARDS and chance >= SURE_OF_DIALECT):
        code = _STANDARDS.get(code, code)
    if code in ("ar", "zh"):
        chances = dict(_identifier().rank(sample))
        chance = sum(share for one, share in chances.items() if _STANDARDS.get(one, one) == code)
        kana = len(_HIRAGANA.findall(sample))
        if code == "zh" and kana > 2 and kana >= LEAST_KANA_SHARE * len(_DENSE.findall(sample)):
            return "ja", chance + chances["ja"]
    return str(code), chance


def _main_language(sample: str) -> tuple[str, float]:
    """Its probability is lessened by the share of the sample's parts that are surely in another language."""
    count = max(min(len(sample) // LEAST_PART_CHARACTERS, PARTS), 1)
    ends = [len(sample) * number // count for number in range(count + 1)]
    verdicts = [_classified(sample[start:end]) for start, end in pairwise(ends)]
    code, chance = max(verdicts, key=lambda verdict: verdict[1])
    if count == 1 or (chance >= SURE_OF_A_PART and all(found == code for found, _ in verdicts)):
        return code, chance
    code, chance = _classified(sample)
    own = (_STANDARDS.get(code, code), "zxx")
    others = sum(_STANDARDS.get(found, found) not in own and sureness >= SURE_OF_A_PART for found, sureness in verdicts)
    return code, chance * (1 - others / count)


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
