"""Brings rows with bodies together by a key, through sorted files in the store, so that they stay out of the JVM."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawler_lib.records.arrow import from_table
from crawler_lib.storage.parquet import RecordWriter
from crawler_lib.storage.store import Store

R = TypeVar("R")
SORTED_BYTES = 256 << 20  # that a task holds
SMALLER_GROUPS = 8  # than other files have, since a reader wants few rows of each file
KeyRange = tuple[int, int]  # the first and the last


def write_sorted(store: Store, folder: str, record: type[R], rows: Iterable[tuple[R, int]]) -> Iterator[str]:
    """Write rows, given with their sizes, to files that are each sorted by `key_hi`. Yields their keys."""

    def flush() -> str:
        writer = RecordWriter(store, key := f"{folder}/{uuid.uuid4().hex}.parquet", record)
        for row, size in sorted(held, key=lambda one: one[0].key_hi):
            writer.add(row, SMALLER_GROUPS * size)
        writer.close()
        return key

    held, held_bytes = list[tuple[Any, int]](), 0
    for one in rows:
        held.append(one)
        if (held_bytes := held_bytes + one[1] + 1_000) >= SORTED_BYTES:
            yield flush()
            held, held_bytes = [], 0
    if held:
        yield flush()


def key_ranges(count: int) -> list[KeyRange]:
    """Equal shares of all keys, which are hashes."""
    starts = [(part << 64) // count - (1 << 63) for part in range(count + 1)]
    return [(starts[part], starts[part + 1] - 1) for part in range(count)]


def read_range(store: Store, keys: Sequence[str], record: type[R], wanted: KeyRange) -> Iterator[R]:
    """The rows of the files that lie in a range, found by the statistics of their row groups."""
    first, last = wanted
    for key in keys:
        with store.open(key) as source:
            file = pq.ParquetFile(source, pre_buffer=True)
            column = file.schema.names.index("key_hi")
            for group in range(file.num_row_groups):
                statistics = file.metadata.row_group(group).column(column).statistics
                if statistics.min <= last and statistics.max >= first:
                    rows = file.read_row_group(group, use_threads=False)
                    yield from from_table(
                        record, rows.filter((pc.field("key_hi") >= first) & (pc.field("key_hi") <= last))
                    )
