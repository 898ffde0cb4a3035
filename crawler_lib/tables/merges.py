"""The writes of staged rows, each stated once and run by whichever engine suits its size."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import WriterProperties, write_deltalake
from pyspark.sql import functions as F

from crawler_lib.records.arrow import conformed, schema_of
from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.storage.parquet import DataFile, describe, keys_of, read_table, rows_in
from crawler_lib.tables.catalog import TABLES, open_delta
from crawler_lib.tables.columns import semi_join, semi_join_prefiltered
from crawler_lib.tables.lake import Lake

MAX_BROADCAST_KEYS = 1_000_000
MAX_BROADCAST_BYTES = 24 << 20  # of whole rows in Parquet, which are ten times that in memory

_ZSTD = WriterProperties(compression="ZSTD", compression_level=1)

Assignments = dict[str, str]


class Merge(NamedTuple):
    """One MERGE, for either engine. In its SQL, `old` is the table and `new` the source."""

    table: str
    source: type
    key: tuple[str, ...]
    insert: Assignments
    updates: tuple[tuple[str | None, Assignments], ...] = ()  # the first whose condition holds is made
    delete: str | None = None  # the condition for deleting a row instead
    is_known: str | None = None  # which source rows can match, where the source says so
    in_one_commit: bool = False  # for a table that others read at any time. It costs a shuffle of the files it touches.
    bucket: Bucket = EVERYTHING  # in which all the source's rows lie, so that the table's other files are skipped

    @property
    def same_key(self) -> str:
        return " and ".join(f"old.{name} = new.{name}" for name in self.key)


def from_source(names: Sequence[str]) -> Assignments:
    return {name: f"new.{name}" for name in names}


def insert_only(table: str, *key: str) -> Merge:
    """A merge that adds the rows whose key the table lacks."""
    return Merge(table, TABLES[table].record, key, from_source(TABLES[table].schema.names))


def upsert(table: str, *key: str) -> Merge:
    """A merge that adds new rows, and replaces those whose key the table has."""
    merge = insert_only(table, *key)
    return merge._replace(updates=((None, merge.insert),))


def run_merge(lake: Lake, merge: Merge, keys: Sequence[str]) -> int:
    """Merge the Parquet files `keys`, and return their row count. Only an insert-only merge may have a key twice."""
    files = describe(lake.store, keys)
    if not rows_in(files):
        return 0
    with lake.store.syncing(merge.table):
        if _is_small(lake, merge.table, files):
            _in_process(lake, merge, keys)
        else:
            _on_spark(lake, merge, files)
    return rows_in(files)


def replace_all(lake: Lake, table: str, keys: Sequence[str]) -> None:
    with lake.store.syncing(table):
        if _is_small(lake, table, describe(lake.store, keys)):
            rows = _read(lake, TABLES[table].schema, keys)
            write_deltalake(open_delta(lake.store, table), rows, mode="overwrite", writer_properties=_ZSTD)
        else:
            lake.read(TABLES[table].record, keys).write.format("delta").mode("overwrite").save(
                lake.store.spark_uri(table)
            )


def delete_rows(lake: Lake, table: str, keys: Sequence[str], column: str) -> None:
    """Delete the rows whose first column is in a `column` of these files. It is a MERGE: a DELETE logs its values."""
    files = describe(lake.store, keys)
    if not rows_in(files):
        return
    key = TABLES[table].schema.field(0)
    same_key = f"old.{key.name} = new.{column}"
    with lake.store.syncing(table):
        if _is_small(lake, table, files):
            rows = _read(lake, pa.schema([key.with_name(column)]), keys)
            delta = open_delta(lake.store, table)
            delta.merge(rows, same_key, "new", "old", writer_properties=_ZSTD).when_matched_delete().execute()
        else:
            source = lake.spark.read.parquet(*map(lake.store.spark_uri, keys))
            lake.delta(table).alias("old").merge(source.alias("new"), same_key).whenMatchedDelete().execute()


def _is_small(lake: Lake, table: str, files: Sequence[DataFile]) -> bool:
    """Whether delta-rs writes these files, which takes the driver up to fifty times their size in memory."""
    return sum(file.size for file in files) <= lake.small_bytes // 4 and lake.small_files(table) is not None


def _read(lake: Lake, schema: pa.Schema, keys: Sequence[str]) -> pa.Table:
    parts = (conformed(read_table(lake.store, key), schema) for key in keys)
    return pa.concat_tables([schema.empty_table(), *parts])


def _on_spark(lake: Lake, merge: Merge, files: Sequence[DataFile]) -> None:
    """Merge as an update and then an append.

    One MERGE that does both is an outer join, and shuffles the whole table.
    """
    source = lake.read(merge.source, keys_of(files))
    key = list(merge.key)
    keys = source.select(key)
    if merge.updates:
        known = source.where(merge.is_known) if merge.is_known else source
        known = F.broadcast(known) if sum(file.size for file in files) <= MAX_BROADCAST_BYTES else known
        condition = f"{merge.bucket.condition('old.domain')} and {merge.same_key}"
        builder = lake.delta(merge.table).alias("old").merge(known.alias("new"), condition)
        builder = builder.whenMatchedDelete(merge.delete) if merge.delete else builder
        for when, assignments in merge.updates:
            builder = builder.whenMatchedUpdate(when, dict(assignments))
        if merge.in_one_commit:
            builder.whenNotMatchedInsert(f"not ({merge.delete or 'false'})", dict(merge.insert)).execute()
            return
        builder.execute()
    else:
        source = source.dropDuplicates(key)
    small = F.broadcast if rows_in(files) <= MAX_BROADCAST_KEYS else lambda frame: frame
    stored = lake.table(merge.table).where(merge.bucket.condition()).select(key)
    present = (semi_join if merge.updates else semi_join_prefiltered)(stored, keys, rows_in(files))
    source = source.alias("new").where(f"not ({merge.delete})") if merge.delete else source
    missing = source.join(small(present), key, "anti").select(*merge.insert)
    missing.write.format("delta").mode("append").save(lake.store.spark_uri(merge.table))


def _in_process(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    source = _read(lake, schema_of(merge.source), keys)
    if not merge.updates:
        numbered = source.select(merge.key).append_column("row", pa.array(range(source.num_rows), pa.int64()))
        source = source.take(
            pc.cast(numbered.group_by(list(merge.key)).aggregate([("row", "min")])["row_min"], "int64")
        )
    builder = open_delta(lake.store, merge.table).merge(source, merge.same_key, "new", "old", writer_properties=_ZSTD)
    builder = builder.when_matched_delete(merge.delete) if merge.delete else builder
    for condition, assignments in merge.updates:
        builder = builder.when_matched_update(assignments, condition)
    builder.when_not_matched_insert(merge.insert, merge.delete and f"not ({merge.delete})").execute()
