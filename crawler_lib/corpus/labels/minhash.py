"""MinHash over word 5-grams. Signatures are stored, so their hash functions are part of the format.

Two texts with a Jaccard similarity J agree in each of the 128 places with chance J, and so share one of the 16 bands
with chance 1 - (1 - J^8)^16. That finds the candidates, and their whole signatures then decide.
"""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from crawler_lib.corpus.labels.words import Words

GRAM = 5
PLACES = 128
BANDS = 16
PLACE_BYTES = 4
SIMILARITY_OF_BANDS = 0.75  # the least that they find well
_GRAMS_AT_ONCE = 256  # their products stay in the processor's cache
_FACTORS = np.array([xxh3_64_intdigest(b"%d" % place) | 1 for place in range(PLACES)], np.uint64)


def signature_of(words: Words) -> bytes | None:
    """The MinHash signature of a text, or None if it has no words. A text of fewer than five words is one gram."""
    if not words:
        return None
    *_, grams = words.grams(GRAM)
    grams = grams ^ (grams >> np.uint64(29))
    parts = (grams[start : start + _GRAMS_AT_ONCE, None] for start in range(0, len(grams), _GRAMS_AT_ONCE))
    least = np.minimum.reduce([(part * _FACTORS).min(axis=0) for part in parts])
    # The top bits of a minimum are mostly zero, so they would agree by chance.
    return bytes((least >> np.uint64(16)).astype("<u4").tobytes())


def bands_of(signature: bytes | None) -> list[int]:
    width = len(signature or b"") // BANDS
    return (
        [xxh3_64_intdigest(signature[n * width : (n + 1) * width], n) >> 1 for n in range(BANDS)] if signature else []
    )


def similarities(these: list[bytes], those: list[bytes]) -> NDArray[np.float64]:
    """The estimated Jaccard similarity of each pair of signatures."""
    left, right = (np.frombuffer(b"".join(side), "<u4").reshape(-1, PLACES) for side in (these, those))
    agreement: NDArray[np.float64] = (left == right).mean(axis=1)
    return agreement
