"""Which tables a crawl has, and how they are created."""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pyarrow as pa
from deltalake import DeltaTable, Schema

from crawler_lib.logs import log
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.curation import Duplicate, Label, Mirror, NearPair, Rank
from crawler_lib.records.rounds import Round
from crawler_lib.records.rows import Document, Entry, Host, Page, Removal, Replacement, Text
from crawler_lib.storage.store import Store


class Table(NamedTuple):
    record: type
    indexed: str  # the columns that Delta keeps statistics on
    by_round: bool = False
    # Deletion vectors make an update cost its rows and not its files. Some readers cannot take them, so the
    # tables of users' output go without.
    updated: bool = False

    @property
    def schema(self) -> pa.Schema:
        schema = schema_of(self.record)
        return schema.append(pa.field("round", pa.int64())) if self.by_round else schema


TABLES = {
    "frontier": Table(Entry, "key_hi", updated=True),
    "hosts": Table(Host, "last_round", updated=True),
    "pages": Table(Page, "key_hi", by_round=True),
    "documents": Table(Document, "key_hi", by_round=True),
    "texts": Table(Text, "round"),
    "removals": Table(Removal, "round"),
    "replacements": Table(Replacement, "round"),
    "rounds": Table(Round, "round"),
    "mirrors": Table(Mirror, "pages"),
    "labels": Table(Label, "labeller"),
    "near_pairs": Table(NearPair, "similarity"),
    "ranks": Table(Rank, "key_hi"),
    "duplicates": Table(Duplicate, "key_hi"),
}


def exists(store: Store, name: str) -> bool:
    return any(file.endswith(".json") for file in store.names(f"{name}/_delta_log"))


def open_delta(store: Store, name: str, version: int | None = None) -> DeltaTable:
    return DeltaTable(store.uri(name), version, storage_options=store.delta_options())


def create_missing(store: Store) -> None:
    for name, table in TABLES.items():
        if not exists(store, name):
            properties = {
                "delta.dataSkippingStatsColumns": table.indexed,
                "delta.deletedFileRetentionDuration": "interval 1 hour",
                "delta.logRetentionDuration": "interval 1 day",
                "delta.checkpointInterval": "10",
            } | ({"delta.enableDeletionVectors": "true"} if table.updated else {})
            partitions = ["round"] if table.by_round else None
            DeltaTable.create(
                store.uri(name),
                table.schema,
                "ignore",
                partitions,
                configuration=properties,
                storage_options=store.delta_options(),
            )


@cache
def empty_table(name: str) -> DeltaTable:
    """A table with today's columns and no rows, in a temporary folder that lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="lakecrawl-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return DeltaTable.create(folder, TABLES[name].schema)


def add_missing_columns(store: Store) -> None:
    """Give each table the columns and nested fields of its record. No data file is rewritten: old rows have null."""
    for name, table in TABLES.items():
        delta = open_delta(store, name)
        if not _field_paths(table.schema) <= _field_paths(pa.schema(delta.schema().to_arrow())):
            log.info("Adding columns to the table %s.", name)
            delta.alter.add_columns(Schema.from_arrow(table.schema).fields)


@cache
def columns_digest() -> str:
    """A hash of all the tables' columns. `format.json` keeps it, so that they are compared with one read."""
    paths = sorted(path for name, table in TABLES.items() for path in _field_paths(table.schema, name))
    return hashlib.sha256("\n".join(paths).encode()).hexdigest()[:16]


def _field_paths(fields: Iterable[pa.Field], prefix: str = "") -> set[str]:
    paths = set()
    for one in fields:
        inner = one.type.value_type if pa.types.is_list(one.type) else one.type
        paths |= {path := f"{prefix}.{one.name}", *(_field_paths(inner, path) if pa.types.is_struct(inner) else ())}
    return paths
