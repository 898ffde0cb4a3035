"""Reads and writes a Spark task's Arrow batches as Parquet files. A file appears whole when its task ends."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawler_lib.records.arrow import conformed, to_table
from crawler_lib.storage.parquet import DataFile, parquet_writer, read_table, row_groups
from crawler_lib.storage.store import Store

WRITTEN = "key string, rows long, size long"  # a `DataFile`


def write_batches(
    store: Store, folder: str, partition_by: str | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow`. It lays the folder out as Spark's writer would, and gives a row of `WRITTEN` for each file."""
    name = f"{uuid.uuid4().hex}.parquet"
    drafts: dict[str, Path] = {}
    writers: dict[str, pq.ParquetWriter] = {}
    counts = Counter[str]()
    with ExitStack() as publishing:
        for group in row_groups(batches):
            for place, rows in _partitions(group, partition_by):
                key = f"{folder}/{place}{name}"
                if key not in writers:
                    drafts[key] = publishing.enter_context(store.writing(key))
                    writers[key] = publishing.enter_context(parquet_writer(drafts[key], rows.schema))
                writers[key].write_table(rows)
                counts[key] += rows.num_rows
        for writer in writers.values():
            writer.close()
        files = [DataFile(key, counts[key], draft.stat().st_size) for key, draft in drafts.items()]
    yield from to_table(DataFile, files).to_batches()


def read_batches(
    store: Store, keys: Sequence[str], schema: pa.Schema, numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow` on the numbers of small files among `keys`."""
    own_keys = [keys[number] for batch in numbers for number in batch["id"].to_pylist()]
    for table in store.each(lambda key: read_table(store, key, schema.names), own_keys):
        yield from conformed(table, schema).to_batches()


def _partitions(rows: pa.Table, column: str | None) -> Iterator[tuple[str, pa.Table]]:
    if column is None:
        yield "", rows
        return
    for value in rows[column].unique().to_pylist():
        yield f"{column}={json.dumps(value)}/", rows.filter(pc.field(column) == value).drop_columns(column)
