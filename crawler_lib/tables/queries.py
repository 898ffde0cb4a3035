"""Small queries, which `deltalake` answers without a JVM."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, QueryBuilder

from crawler_lib.records.arrow import from_table
from crawler_lib.records.rounds import Round
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.sql import for_deltalake, tables_in


def select(store: Store, query: str, versions: Mapping[str, int] | None = None) -> pa.Table:
    """Run a query in the SQL of `tables.sql`. A table or a column that the crawl lacks yet reads as empty.

    A table that `versions` does not name is read as it is now.
    """
    return pa.table(_execute(store, query, versions or {}).read_all())


def batches(store: Store, query: str) -> Iterator[pa.RecordBatch]:
    """Stream a result of any size."""
    return map(pa.record_batch, _execute(store, query, {}))


def _execute(store: Store, query: str, versions: Mapping[str, int]) -> Any:
    builder = QueryBuilder()
    for name in tables_in(query):
        register(builder, store, name, versions.get(name))
    return builder.execute(for_deltalake(query))


def register(builder: QueryBuilder, store: Store, name: str, version: int | None = None, prefix: str = "") -> None:
    """Make a table known to a builder, with today's columns."""
    table = catalog.open_delta(store, name, version) if catalog.exists(store, name) else catalog.empty_table(name)
    stored = {column.name for column in table.schema().fields}
    alias = prefix + name
    wanted = catalog.TABLES[name].schema.names
    if stored.issuperset(wanted):
        builder.register(alias, table)
        return
    # The join with an empty table gives the missing columns their types.
    builder.register(f"old_{alias}", table).register(f"new_{alias}", catalog.empty_table(name))
    columns = ", ".join(f'{"o" if column in stored else "n"}."{column}"' for column in wanted)
    builder.execute(f"create view {alias} as select {columns} from old_{alias} o left join new_{alias} n on false")


def rows(store: Store, query: str, versions: Mapping[str, int] | None = None) -> list[dict[str, Any]]:
    return list(select(store, query, versions).to_pylist())


def last_round(store: Store) -> Round | None:
    return next(from_table(Round, select(store, 'select * from $rounds order by "round" desc limit 1')), None)


def rounds_of_imports(store: Store) -> list[int]:
    return [row["round"] for row in rows(store, 'select distinct "round" from $imports')]


def next_due_at(store: Store) -> float | None:
    return _first_due(store, "true")


def revisit_due_at(store: Store) -> float | None:
    """When a host with queued revisits is next due, or None if there is none.

    It may first need another host's robots.txt.
    """
    if _first_due(store, "revisits > 0") is None:
        return None
    return _first_due(store, "revisits > 0 or cardinality(errands) > 0")


def _first_due(store: Store, condition: str) -> float | None:
    due_at = rows(store, f"select min(due_at) as due_at from $hosts where {condition}")[0]["due_at"]
    return due_at.timestamp() if due_at else None


def data_files(
    store: Store, table: str, rounds: Collection[int] | None = None, version: int | None = None
) -> list[DataFile]:
    """A table's current files, or those of some rounds of a table that is partitioned so."""
    actions = add_actions(catalog.open_delta(store, table, version))
    if rounds is not None and actions.num_rows:
        actions = actions.filter(pc.field("partition.round").isin(list(rounds)))
    files = actions.select(["path", "num_records", "size_bytes"]).to_pylist()
    return [DataFile(f"{table}/{file['path']}", file["num_records"], file["size_bytes"]) for file in files]


def add_actions(delta: DeltaTable) -> pa.Table:
    """A row for each of a table's files, with columns such as `partition.round` and `min.domain`.

    `deltalake`'s own flattening raises where only some of the files have a deletion vector.
    """
    return pa.table(delta.get_add_actions(flatten=False)).flatten()


def versions_of(store: Store, tables: Iterable[str]) -> dict[str, int]:
    tables = list(tables)
    return dict(zip(tables, store.each(partial(catalog.latest_version, store), tables), strict=True))


def plain_files(store: Store, table: str, most_bytes: int, version: int | None = None) -> list[str] | None:
    """The files of a table, if they are few bytes and all their rows count: none has a deletion vector."""
    delta = catalog.open_delta(store, table, version)
    sizes = add_actions(delta).select(["path", "size_bytes"])
    if (pc.sum(sizes["size_bytes"]).as_py() or 0) >= most_bytes or pa.table(delta.deletion_vectors()).num_rows:
        return None
    return [f"{table}/{path}" for path in sizes["path"].to_pylist()]
