"""Records in Parquet files, written and read a row group at a time so that memory stays flat."""

import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from crawler_lib.errors import DamagedError
from crawler_lib.records.arrow import from_table, schema_of, to_table
from crawler_lib.storage.store import Store

R = TypeVar("R")

GROUP_BYTES = 8_000_000
ROW_BYTES = 400  # a guess for rows without a body or a text
_WITH_STATISTICS = ("key_hi", "host", "round")
_WITH_DICTIONARY = ("host", "domain", "status", "reason", "kind", "found_via", "parser", "layer", "source")


class DataFile(NamedTuple):
    key: str
    rows: int
    size: int


class RecordWriter(Generic[R]):
    """Writes records to one Parquet file. The file appears when it is closed, and not at all if it has no rows.

    With a `compressor`, each row group is compressed there, while the caller gathers the next.
    """

    def __init__(self, store: Store, key: str, record: type[R], compressor: Executor | None = None) -> None:
        self._compressor = compressor
        self._compressing: Future[None] | None = None
        self._store = store
        self._key = key
        self._record: type = record
        self._open: tuple[Path, pq.ParquetWriter] | None = None
        self._group: list[R] = []
        self._group_bytes = 0
        self.rows = 0
        self.bytes = 0  # before compression

    def add(self, row: R, payload_bytes: int = 0) -> None:
        self._group.append(row)
        self._group_bytes += ROW_BYTES + payload_bytes
        self.bytes += ROW_BYTES + payload_bytes
        self.rows += 1
        if self._group_bytes >= GROUP_BYTES:
            self._write_group()

    def close(self) -> DataFile | None:
        self._write_group()
        if self._open is None:
            return None
        self._wait()
        draft, writer = self._open
        writer.close()
        size = draft.stat().st_size
        self._store.publish(draft, self._key)
        return DataFile(self._key, self.rows, size)

    def _write_group(self) -> None:
        if not self._group:
            return
        if self._open is None:
            draft = self._store.draft(self._key)
            self._open = draft, parquet_writer(draft, schema_of(self._record))
        rows = to_table(self._record, self._group)
        self._group = []
        self._group_bytes = 0
        self._wait()
        if self._compressor:
            self._compressing = self._compressor.submit(self._open[1].write_table, rows)
        else:
            self._open[1].write_table(rows)

    def _wait(self) -> None:
        if self._compressing:
            self._compressing.result()


def write_records(store: Store, key: str, record: type[R], rows: Iterable[R]) -> DataFile | None:
    writer = RecordWriter(store, key, record)
    for row in rows:
        writer.add(row)
    return writer.close()


def write_table(store: Store, key: str, rows: pa.Table) -> None:
    with store.writing(key) as draft, parquet_writer(draft, rows.schema) as writer:
        writer.write_table(rows)


def row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    group = []
    size = 0
    for batch in batches:
        group.append(batch)
        size = size + batch.nbytes
        if size >= GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group = []
            size = 0
    if group:
        yield pa.Table.from_batches(group)


def read_records(store: Store, key: str, record: type[R], part: int = 0, parts: int = 1) -> Iterator[R]:
    """Stream a file's records. Several readers can share a file, each taking its `part` of the row groups."""
    with _opened(store, key) as source:
        file = pq.ParquetFile(source, pre_buffer=True)
        for group in range(part, file.num_row_groups, parts):
            for batch in file.read_row_group(group, use_threads=False).to_batches(max_chunksize=64):
                yield from from_table(record, batch)


def read_table(store: Store, key: str, columns: list[str] | None = None) -> pa.Table:
    with _opened(store, key) as source:
        return pq.ParquetFile(source, pre_buffer=True).read(columns)


def describe(store: Store, keys: Iterable[str]) -> list[DataFile]:
    return store.each(partial(_describe, store), keys)


def describe_whole(store: Store, keys: Iterable[str]) -> list[DataFile]:
    """Describe those of the files that are there, and not cut short."""

    def one(key: str) -> list[DataFile]:
        with contextlib.suppress(DamagedError, FileNotFoundError):
            return [_describe(store, key)]
        return []

    return list(chain.from_iterable(store.each(one, keys)))


def keys_of(files: Iterable[DataFile]) -> list[str]:
    return [file.key for file in files]


def rows_in(files: Iterable[DataFile]) -> int:
    return sum(file.rows for file in files)


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in _WITH_DICTIONARY if name in schema.names],
        write_statistics=[name for name in _WITH_STATISTICS if name in schema.names],
    )


def _describe(store: Store, key: str) -> DataFile:
    with _opened(store, key) as source:
        return DataFile(key, pq.read_metadata(source).num_rows, source.size())


@contextlib.contextmanager
def _opened(store: Store, key: str) -> Iterator[pa.NativeFile]:
    with store.open(key) as source:
        try:
            yield source
        except pa.ArrowInvalid:
            raise store.damaged(key) from None
