"""Joins the small files of `pages`, in tasks that read and write them without the JVM."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from itertools import chain

from crawler_lib.records.arrow import conformed, schema_of
from crawler_lib.records.rows import Page
from crawler_lib.storage.parquet import DataFile, describe, parquet_writer, read_table, row_groups
from crawler_lib.storage.store import Store
from crawler_lib.tables.commits import swap_files
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files

SMALL_BYTES = 2 << 20  # joining costs CPU by the byte, so it pays only for small files
LEAST_FILES = 8
JOINED_BYTES = 128 << 20


def compact_pages(lake: Lake, rounds: Collection[int]) -> None:
    """Join the small files of each of these rounds. The old ones stay for their readers, until VACUUM."""
    store = lake.store
    small = defaultdict[str, list[DataFile]](list)
    for file in data_files(store, "pages", rounds):
        if file.size < SMALL_BYTES:
            small[file.key.rpartition("/")[0]].append(file)
    if groups := [group for files in small.values() if len(files) >= LEAST_FILES for group in _groups(files)]:
        joined = lake.spark.sparkContext.parallelize(groups, len(groups)).map(partial(_join, store)).collect()
        swap_files(store, "pages", list(chain(*groups)), joined)


def _groups(files: list[DataFile]) -> list[list[DataFile]]:
    count = sum(file.size for file in files) // JOINED_BYTES + 1
    return [files[number::count] for number in range(count)]


def _join(store: Store, files: list[DataFile]) -> DataFile:
    key = f"{files[0].key.rpartition('/')[0]}/{uuid.uuid4().hex}.parquet"
    schema = schema_of(Page)
    batches = (batch for file in files for batch in conformed(read_table(store, file.key), schema).to_batches())
    with store.writing(key) as draft, parquet_writer(draft, schema) as writer:
        for rows in row_groups(batches):
            writer.write_table(rows)
    return describe(store, [key])[0]
