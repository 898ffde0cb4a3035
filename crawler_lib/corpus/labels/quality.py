"""The quality and repetition rules of Gopher and FineWeb, with the thresholds that datatrove ships for them.

A rule that counts on words of some length is kept to scripts with spaces, and one about English to English.
"""

import re
from collections.abc import Iterator

import numpy as np

from crawler_lib.corpus.labels.words import Hashes, Words

_STOP_WORDS = frozenset("the be to of and that have with".split())
_BULLETS = ("•", "-", "*", "·", "‣", "◦")
_STOPS = tuple(".!?\"'”’»。！？」』؟۔।॥։።។။།")
_WITHOUT_STOPS = ("th", "lo")
_TOP_GRAMS = {2: 0.20, 3: 0.18, 4: 0.16}
_REPEATED_GRAMS = {5: 0.15, 6: 0.14, 7: 0.13, 8: 0.12, 9: 0.11, 10: 0.10}
_LETTER = re.compile(r"[^\W\d_]")


def quality_failures(text: str, words: Words, language: str) -> list[str]:
    """The names of all the rules that a text fails."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not (words and lines):
        return ["gopher_too_few_words"]
    verdicts = (
        *_gopher(text, lines, words, language),
        *_repetition(text, lines, words),
        *_fineweb(lines, words, language),
    )
    return [name for name, failed in verdicts if failed]


def _gopher(text: str, lines: list[str], words: Words, language: str) -> Iterator[tuple[str, bool]]:
    count = len(words)
    yield "gopher_too_few_words", count < 50
    yield "gopher_too_many_words", count > 100_000
    yield "gopher_hashes", text.count("#") > 0.1 * count
    yield "gopher_ellipses", text.count("...") + text.count("…") > 0.1 * count
    yield "gopher_bullet_lines", sum(line.startswith(_BULLETS) for line in lines) > 0.9 * len(lines)
    yield "gopher_ellipsis_lines", sum(line.endswith(("...", "…")) for line in lines) > 0.3 * len(lines)
    if not words.is_spaceless:
        lettered = sum(word.isalpha() or _LETTER.search(word) is not None for word in words.words)
        yield "gopher_few_letters", lettered < 0.8 * count
    if language == "en":
        yield "gopher_word_length", not 3 <= words.lengths.mean() <= 10
        yield "gopher_stop_words", len(_STOP_WORDS.intersection(words.words)) < 2


def _repetition(text: str, lines: list[str], words: Words) -> Iterator[tuple[str, bool]]:
    paragraphs = [part for part in map(str.strip, text.split("\n\n")) if part]
    for name, parts in (("line", lines), ("paragraph", paragraphs)):
        yield f"gopher_repeated_{name}s", len(parts) - len(set(parts)) > 0.3 * len(parts)
        yield f"gopher_repeated_{name}_characters", _repeated_share(parts) > 0.2
    if words.is_spaceless:
        return
    for length, grams in enumerate(words.grams(max(_REPEATED_GRAMS)), 1):
        if length == 1:
            continue
        top, repeated = _gram_shares(words, grams, length)
        if not repeated:  # nor does any longer one repeat
            return
        if length in _TOP_GRAMS:
            yield f"gopher_top_{length}_gram", top > _TOP_GRAMS[length]
        else:
            yield f"gopher_repeated_{length}_grams", repeated > _REPEATED_GRAMS[length]


def _fineweb(lines: list[str], words: Words, language: str) -> Iterator[tuple[str, bool]]:
    if language not in _WITHOUT_STOPS:
        yield "fineweb_line_punctuation", sum(line.endswith(_STOPS) for line in lines) <= 0.12 * len(lines)
    if not words.is_spaceless:
        yield "fineweb_short_lines", sum(len(line) <= 30 for line in lines) >= 0.67 * len(lines)
    yield "fineweb_repeated_line_characters", _repeated_share(lines) >= 0.01
    yield "fineweb_list", len(lines) - 1 > 0.3 * len(words)


def _repeated_share(parts: list[str]) -> float:
    return 1 - sum(map(len, set(parts))) / sum(map(len, parts))


def _gram_shares(words: Words, grams: Hashes, length: int) -> tuple[float, float]:
    """The share of the characters in the commonest gram, and in any gram after its first time."""
    _, firsts, times = np.unique(grams, return_index=True, return_counts=True)
    again = np.ones(len(grams))
    again[firsts] = 0
    covered = np.convolve(again, np.ones(length)) > 0
    top, total = firsts[times.argmax()], words.lengths.sum()
    return words.lengths[top : top + length].sum() * times.max() / total, words.lengths[covered].sum() / total
