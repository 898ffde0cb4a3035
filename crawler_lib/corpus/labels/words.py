"""A text as words, and its n-grams as numbers. In a script without spaces, each character is a word."""

import re
import string
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Hashes = NDArray[np.uint64]

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han
_SPACELESS = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_ONE_SPACELESS = re.compile(f"[{_SPACELESS}]")
_TOKEN = re.compile(f"[{_SPACELESS}]|[^\\s{_SPACELESS}]+")
_PUNCTUATION = string.punctuation + "‘’“”„«»‹›–—…•·¡¿、。，．！？：；「」『』（）【】《》،؛؟।"
SENTENCE_ENDS = tuple(".!?\"'”’»。！？」』؟۔।॥։።។။།")
_OTHER_BYTES = bytes([*range(0xE0), 0xE2])
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def count_words(text: str) -> int:
    return len(_split(text)[0])


def _split(text: str) -> tuple[list[str], int]:
    """The words, and how many are characters of a script without spaces."""
    # Nothing below U+0E00 or among the quotation marks starts with these bytes, and bytes are searched much faster.
    may_be_spaceless = not text.isascii() and text.encode(errors="ignore").translate(None, _OTHER_BYTES)
    spaceless = len(_ONE_SPACELESS.findall(text)) if may_be_spaceless else 0
    tokens = _TOKEN.findall(text.lower()) if spaceless else text.lower().split()
    return list(filter(None, map(str.strip, tokens, repeat(_PUNCTUATION)))), spaceless


class Words:
    def __init__(self, text: str) -> None:
        self.words, spaceless = _split(text)
        self.is_spaceless = 2 * spaceless > len(self.words)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.words), np.int64, len(self.words))

    @cached_property
    def _hashes(self) -> Hashes:
        return np.fromiter(map(xxh3_64_intdigest, map(str.encode, self.words)), np.uint64, len(self.words))

    def __len__(self) -> int:
        return len(self.words)

    def grams(self, longest: int) -> Iterator[Hashes]:
        """The hash at each place of the 1-grams, then of the 2-grams, and so on while the text has any."""
        hashes = self._hashes
        for length in range(1, min(longest, len(self)) + 1):
            yield hashes
            hashes = hashes[:-1] * _MIXER + self._hashes[length:]
