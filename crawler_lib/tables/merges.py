"""The three MERGEs, each stated once and run by whichever engine suits its size."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import WriterProperties
from pyspark.sql import functions as F

from crawler_lib.records.arrow import schema_of
from crawler_lib.records.rows import Entry, Host, Text
from crawler_lib.records.work import Change
from crawler_lib.storage.parquet import describe, read_table, rows_in
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.lake import Lake

MAX_BROADCAST_ROWS = 500_000

Assignments = dict[str, str]


class Merge(NamedTuple):
    """In the SQL, `old` is the table and `new` the source."""

    table: str
    source: type
    key: tuple[str, ...]
    insert: Assignments
    updates: tuple[tuple[str | None, Assignments], ...] = ()  # the first whose condition holds is made
    is_known: str | None = None  # which source rows can match, where the source says so

    @property
    def same_key(self) -> str:
        return " and ".join(f"old.{name} = new.{name}" for name in self.key)


def _from_source(names: Sequence[str]) -> Assignments:
    return {name: f"new.{name}" for name in names}


_ENTRY, _HOST, _TEXT = (_from_source(schema_of(record).names) for record in (Entry, Host, Text))
_SHORTER_WAY = _from_source(("depth", "status", "reason", "found_via", "found_on")) | {
    "score": "case when old.score < 0 then old.score else new.score end"  # a postponed URL stays so
}
_UPDATES = (("new.only_linked", _SHORTER_WAY), (None, _ENTRY))
FRONTIER = Merge("frontier", Change, ("key_hi", "key_lo"), _ENTRY, _UPDATES, "old_status is not null")
HOSTS = Merge("hosts", Host, ("host",), _HOST, ((None, _HOST),))
TEXTS = Merge("texts", Text, ("text_hash",), _TEXT)


def run_merge(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    """`keys` are the source's Parquet files. Only the source of an insert-only merge may repeat a key."""
    if not keys:
        return
    files = describe(lake.store, keys)
    if lake.small_files(merge.table) is not None and sum(file.size for file in files) <= lake.small_bytes:
        _in_process(lake, merge, keys)
    else:
        _on_spark(lake, merge, keys, rows_in(files))


def _on_spark(lake: Lake, merge: Merge, keys: Sequence[str], rows: int) -> None:
    """One MERGE that also inserts is an outer join, and would shuffle the whole table. These two only scan it."""
    source, key = lake.read(merge.source, keys), list(merge.key)
    small = F.broadcast if rows <= MAX_BROADCAST_ROWS else lambda frame: frame
    if merge.updates:
        known = source.where(merge.is_known) if merge.is_known else source
        builder = lake.delta(merge.table).alias("old").merge(small(known).alias("new"), merge.same_key)
        for condition, assignments in merge.updates:
            builder = builder.whenMatchedUpdate(condition, dict(assignments))
        builder.execute()
    else:
        source = source.dropDuplicates(key)
    present = lake.table(merge.table).select(key).join(small(lake.read(merge.source, keys).select(key)), key, "semi")
    missing = source.join(small(present), key, "anti").select(*merge.insert)
    missing.write.format("delta").mode("append").save(lake.store.spark_uri(merge.table))


def _in_process(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    source = pa.concat_tables(read_table(lake.store, key).cast(schema_of(merge.source)) for key in keys)
    if not merge.updates:
        numbered = source.select(merge.key).append_column("row", pa.array(range(source.num_rows), pa.int64()))
        source = source.take(
            pc.cast(numbered.group_by(list(merge.key)).aggregate([("row", "min")])["row_min"], "int64")
        )
    builder = open_delta(lake.store, merge.table).merge(
        source,
        merge.same_key,
        "new",
        "old",
        writer_properties=WriterProperties(compression="ZSTD", compression_level=1),
    )
    for condition, assignments in merge.updates:
        builder = builder.when_matched_update(assignments, condition)
    builder.when_not_matched_insert(merge.insert).execute()
