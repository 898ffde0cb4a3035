"""Small questions, answered without a JVM."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import QueryBuilder

from crawler_lib.records.arrow import from_table
from crawler_lib.records.rounds import Round
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog


def select(store: Store, tables: str, sql: str) -> pa.Table:
    """Runs SQL over the tables, named with spaces between. The result is empty if no driver has created them yet."""
    query = _query(store, tables)
    return pa.table(query.execute(sql).read_all() if query else {})


def batches(store: Store, tables: str, sql: str) -> Iterator[pa.RecordBatch]:
    """For a result of any size."""
    query = _query(store, tables)
    return map(pa.record_batch, query.execute(sql) if query else ())


def _query(store: Store, tables: str) -> QueryBuilder | None:
    query = QueryBuilder()
    for table in tables.split():
        if not catalog.exists(store, table):
            return None
        query.register(table, catalog.open_delta(store, table))
    return query


def rows(store: Store, tables: str, sql: str) -> list[dict[str, Any]]:
    return list(select(store, tables, sql).to_pylist())


def literal(text: str) -> str:
    """Text for SQL, in hex so that no character of it is ever syntax."""
    return f"cast(X'{text.encode('utf-8', 'replace').hex()}' as varchar)"


def last_round(store: Store) -> Round | None:
    return next(from_table(Round, select(store, "rounds", 'select * from rounds order by "round" desc limit 1')), None)


def next_due_at(store: Store) -> float | None:
    return _first_due(store, "true")


def revisit_due_at(store: Store) -> float | None:
    """None where no revisit is queued. One may be waiting for an errand at another host."""
    if _first_due(store, "revisits > 0") is None:
        return None
    return _first_due(store, "revisits > 0 or cardinality(errands) > 0")


def _first_due(store: Store, condition: str) -> float | None:
    due_at = rows(store, "hosts", f"select min(due_at) as due_at from hosts where {condition}")[0]["due_at"]
    return due_at.timestamp() if due_at else None


def data_files(store: Store, table: str, round_number: int | None = None) -> list[DataFile]:
    """A table's current files, or those of one round of a table that is partitioned so."""
    actions = pa.table(catalog.open_delta(store, table).get_add_actions(flatten=True))
    if round_number is not None and actions.num_rows:
        actions = actions.filter(pc.field("partition.round") == round_number)
    files = actions.select(["path", "num_records", "size_bytes"]).to_pylist()
    return [DataFile(f"{table}/{file['path']}", file["num_records"], file["size_bytes"]) for file in files]


def versions_of(store: Store, tables: Iterable[str]) -> dict[str, int]:
    return {table: catalog.open_delta(store, table).version() for table in tables}


def plain_files(store: Store, table: str, most_bytes: int, version: int | None = None) -> list[str] | None:
    """The files of a table, if they are few bytes and all their rows count: none has a deletion vector."""
    delta = catalog.open_delta(store, table, version)
    sizes = pa.table(delta.get_add_actions(flatten=True)).select(["path", "size_bytes"])
    if (pc.sum(sizes["size_bytes"]).as_py() or 0) >= most_bytes or pa.table(delta.deletion_vectors()).num_rows:
        return None
    return [f"{table}/{path}" for path in sizes["path"].to_pylist()]
