"""Writes a Spark task's Arrow batches to Parquet files of its own. Each appears whole when the task ends."""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawler_lib.storage.parquet import parquet_writer, row_groups
from crawler_lib.storage.store import Store


def write_batches(
    store: Store, folder: str, partition_by: str | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow`. It lays the folder out as Spark's writer would, and gives the `key` of each file."""
    name, writers = f"{uuid.uuid4().hex}.parquet", dict[str, pq.ParquetWriter]()
    with ExitStack() as files:
        for group in row_groups(batches):
            for place, rows in _partitions(group, partition_by):
                if (key := f"{folder}/{place}{name}") not in writers:
                    draft = files.enter_context(store.writing(key))
                    writers[key] = files.enter_context(parquet_writer(draft, rows.schema))
                writers[key].write_table(rows)
    yield pa.record_batch({"key": pa.array(list(writers), pa.string())})


def _partitions(rows: pa.Table, column: str | None) -> Iterator[tuple[str, pa.Table]]:
    if column is None:
        yield "", rows
        return
    for value in rows[column].unique().to_pylist():
        yield f"{column}={json.dumps(value)}/", rows.filter(pc.field(column) == value).drop_columns(column)
