"""The three MERGEs, each stated once and run by whichever engine suits its size."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from deltalake import DeltaTable, WriterProperties

from crawler_lib.records.arrow import schema_of
from crawler_lib.records.rows import Entry, Host, Text
from crawler_lib.records.work import Change
from crawler_lib.tables.lake import Lake

Assignments = dict[str, str]


class Merge(NamedTuple):
    """In the SQL, `old` is the table and `new` the source."""

    table: str
    source: type
    key: tuple[str, ...]
    insert: Assignments
    updates: tuple[tuple[str | None, Assignments], ...] = ()  # the first whose condition holds is made

    @property
    def same_key(self) -> str:
        return " and ".join(f"old.{name} = new.{name}" for name in self.key)


def _from_source(names: Sequence[str]) -> Assignments:
    return {name: f"new.{name}" for name in names}


_ENTRY, _HOST, _TEXT = (_from_source(schema_of(record).names) for record in (Entry, Host, Text))
_SHORTER_WAY = _from_source(("depth", "status", "reason", "found_via", "found_on")) | {
    "score": "case when old.score < 0 then old.score else new.score end"  # a postponed URL stays so
}
FRONTIER = Merge("frontier", Change, ("key_hi", "key_lo"), _ENTRY, (("new.only_linked", _SHORTER_WAY), (None, _ENTRY)))
HOSTS = Merge("hosts", Host, ("host",), _HOST, ((None, _HOST),))
TEXTS = Merge("texts", Text, ("text_hash",), _TEXT)


def run_merge(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    """`keys` are the source's Parquet files. Only the source of an insert-only merge may repeat a key."""
    if not keys:
        return
    if lake.small_files(merge.table) is not None and sum(map(lake.store.size, keys)) <= lake.small_bytes:
        _in_process(lake, merge, keys)
    else:
        _on_spark(lake, merge, keys)


def _on_spark(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    source = lake.read(merge.source, keys)
    if not merge.updates:
        source = source.dropDuplicates(list(merge.key))
    builder = lake.delta(merge.table).alias("old").merge(source.alias("new"), merge.same_key)
    for condition, assignments in merge.updates:
        builder = builder.whenMatchedUpdate(condition, dict(assignments))
    builder.whenNotMatchedInsert(values=dict(merge.insert)).execute()


def _in_process(lake: Lake, merge: Merge, keys: Sequence[str]) -> None:
    source = ds.dataset(list(map(lake.store.uri, keys)), schema_of(merge.source)).to_table()
    if not merge.updates:
        numbered = source.select(merge.key).append_column("row", pa.array(range(source.num_rows), pa.int64()))
        source = source.take(
            pc.cast(numbered.group_by(list(merge.key)).aggregate([("row", "min")])["row_min"], "int64")
        )
    builder = DeltaTable(lake.store.uri(merge.table)).merge(
        source,
        merge.same_key,
        "new",
        "old",
        writer_properties=WriterProperties(compression="ZSTD", compression_level=1),
    )
    for condition, assignments in merge.updates:
        builder = builder.when_matched_update(assignments, condition)
    builder.when_not_matched_insert(merge.insert).execute()
