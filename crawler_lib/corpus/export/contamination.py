"""Finds a benchmark's items in texts, by the hashes of windows of their letters. It runs on executors."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawler_lib.corpus.export.benchmark_files import Item, letters_of

FOUND = "text_hash string, source string, item string, similarity double"
WINDOW = 32  # letters, and a power of two
MOST_WINDOWS = 16  # of an item
LEAST_SHARE = 0.75  # of them, so that a page may have changed a word of a long item
_FILTER_BITS = 24
_FACTOR = 0x9E3779B97F4A7C15


class ItemIndex:
    def __init__(self, items: Sequence[Item]) -> None:
        self._names = [(item.source, item.start) for item in items]
        windows = [_spread(_window_hashes(item.letters)) for item in items]
        self._sizes = np.array([len(own) for own in windows])
        hashes = np.concatenate(windows)
        order = hashes.argsort()
        self._hashes = hashes[order]
        self._owners = np.repeat(np.arange(len(items)), self._sizes)[order]
        self._may_have = np.zeros(1 << _FILTER_BITS, np.bool_)
        self._may_have[hashes >> np.uint64(64 - _FILTER_BITS)] = True

    def found_in(self, text: str) -> list[tuple[str, str, float]]:
        """The source and the start of each item that the text holds, with the share of it that is there."""
        hashes = _window_hashes(letters_of(text))
        hashes = np.unique(hashes[self._may_have[hashes >> np.uint64(64 - _FILTER_BITS)]])
        firsts = self._hashes.searchsorted(hashes, "left")
        lasts = self._hashes.searchsorted(hashes, "right")
        owners = [self._owners[first:last] for first, last in zip(firsts, lasts, strict=True) if last > first]
        if not owners:
            return []
        items, counts = np.unique(np.concatenate(owners), return_counts=True)
        shares = zip(items.tolist(), (counts / self._sizes[items]).tolist(), strict=True)
        return [(*self._names[item], share) for item, share in shares if share >= LEAST_SHARE]


def find_items(index: ItemIndex, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow` on `text_hash` and `text`. It gives rows of `FOUND`."""
    for batch in batches:
        texts = zip(batch["text_hash"].to_pylist(), batch["text"].to_pylist(), strict=True)
        if found := [(text_hash, *one) for text_hash, text in texts for one in index.found_in(text)]:
            yield pa.record_batch(
                list(map(list, zip(*found, strict=True))), ["text_hash", "source", "item", "similarity"]
            )


def _window_hashes(letters: str) -> NDArray[np.uint64]:
    """The hash of the window at each place. Each pass doubles its width."""
    hashes = np.frombuffer(letters.encode("utf-32-le", "ignore"), np.uint32).astype(np.uint64)
    width = 1
    while width < WINDOW:
        hashes = hashes[:-width] * np.uint64(_FACTOR) + hashes[width:]
        hashes ^= hashes >> np.uint64(31)
        width *= 2
    return hashes * np.uint64(_FACTOR)


def _spread(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Windows that cover an item from its start to its end, or a sample of them."""
    count = min(-(-(len(hashes) + WINDOW - 1) // WINDOW), MOST_WINDOWS)
    return np.unique(hashes[np.linspace(0, len(hashes) - 1, count).astype(int)])
