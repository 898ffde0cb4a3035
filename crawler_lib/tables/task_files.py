"""Has each Spark task write its own Parquet files. Spark's writer renames its files, which on S3 copies them."""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from crawler_lib.storage.parquet import parquet_writer, row_groups
from crawler_lib.storage.store import Store


def write_from_tasks(store: Store, frame: DataFrame, folder: str, partition_by: str | None = None) -> list[str]:
    """Add a frame's rows to a folder, laid out as Spark would. Returns the files of the tasks that counted.

    A file appears whole when its task ends, whatever becomes of the others.
    """
    written = frame.mapInArrow(partial(write_batches, store, folder, partition_by), "key string")
    return [row.key for row in written.collect()]


def write_batches(
    store: Store, folder: str, partition_by: str | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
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
