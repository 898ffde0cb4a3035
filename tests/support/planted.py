"""Pairs of texts with a known Jaccard similarity of their word 5-grams."""

import random

_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
VOCABULARY = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in ("", "n", "s")]
HAN = [chr(code) for code in range(0x4E00, 0x5E00)]


def planted_pair(seed, jaccard, length=200, vocabulary=VOCABULARY, space=" "):
    """The second has a run of new words, as long as that similarity allows."""
    chance, grams = random.Random(seed), length - 4
    first = chance.choices(vocabulary, k=length)
    changed = round(grams * (1 - jaccard) / (1 + jaccard)) - 4
    start = chance.randrange(4, length - changed - 4)
    second = first[:start] + chance.choices(vocabulary, k=changed) + first[start + changed :]
    return space.join(first), space.join(second)
