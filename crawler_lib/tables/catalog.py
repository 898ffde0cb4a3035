"""Which tables a crawl has, and how they are created."""

import atexit
import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import pyarrow as pa
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError

from crawler_lib.errors import DamagedError
from crawler_lib.logs import log
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.curation import Duplicate, Label, Mirror, NearPair, Rank, Scores
from crawler_lib.records.hosts import Host
from crawler_lib.records.rounds import Round
from crawler_lib.records.rows import (
    Document,
    Entry,
    ImportedFile,
    Page,
    PendingLink,
    Removal,
    Replacement,
    SeedMetadata,
    SiteFile,
    Text,
)
from crawler_lib.storage.store import Store


class Table(NamedTuple):
    record: type
    indexed: str  # the columns that Delta keeps statistics on
    by_round: bool = False
    # Deletion vectors make an update cost its rows and not its files. Some readers cannot take them, so the
    # tables of users' output go without.
    updated: bool = False
    side_job: str | None = None  # the command that writes it, where the rounds do not

    @property
    def schema(self) -> pa.Schema:
        schema = schema_of(self.record)
        return schema.append(pa.field("round", pa.int64())) if self.by_round else schema


TABLES = {
    "frontier": Table(Entry, "key_hi", updated=True),
    "hosts": Table(Host, "last_round", updated=True),
    "pending": Table(PendingLink, "domain,round", updated=True),
    "pages": Table(Page, "key_hi", by_round=True),
    "documents": Table(Document, "key_hi", by_round=True),
    "texts": Table(Text, "round"),
    "removals": Table(Removal, "round"),
    "replacements": Table(Replacement, "round"),
    "seed_metadata": Table(SeedMetadata, "key_hi"),
    "imports": Table(ImportedFile, "round"),
    "site_files": Table(SiteFile, "round"),
    "rounds": Table(Round, "round"),
    "mirrors": Table(Mirror, "pages"),
    "labels": Table(Label, "labeller", side_job="curate"),
    "scores": Table(Scores, "text_hash", side_job="curate"),
    "near_pairs": Table(NearPair, "similarity", side_job="curate"),
    "ranks": Table(Rank, "key_hi", side_job="rank"),
    "duplicates": Table(Duplicate, "key_hi", side_job="curate"),
}

ROUND_TABLES = tuple(name for name, table in TABLES.items() if not table.side_job and name != "rounds")
# A writer's own clean-up could delete the log of the last finished round while the next is open. Upkeep cleans instead.
KEEP_LOG = {"delta.enableExpiredLogCleanup": "false"}
# How long the log knows when a file left its table. Without that, VACUUM would go by the file's age.
KEEP_TOMBSTONES = {"delta.deletedFileRetentionDuration": "interval 7 days"}
# `deltalake` reads any variable that is named like an option of its S3 client, also without AWS_ before it.
_MISTAKEN_VARIABLES = {
    *("timeout", "connect_timeout", "read_timeout", "token", "session_token", "access_key_id", "secret_access_key"),
    *("region", "default_region", "bucket", "bucket_name", "endpoint", "endpoint_url", "proxy_url", "user_agent"),
}
_HIDING = threading.Lock()
_UNREADABLE_LOG = re.compile(r"json|parquet|contiguous|log segment|metadata|protocol|version", re.IGNORECASE)


def exists(store: Store, name: str) -> bool:
    return any(file.endswith(".json") for file in store.names(f"{name}/_delta_log"))


def latest_version(store: Store, name: str) -> int:
    commits = (file.removesuffix(".json") for file in store.names(f"{name}/_delta_log") if file.endswith(".json"))
    if (latest := max(map(int, filter(str.isdigit, commits)), default=None)) is None:
        raise damaged(store, name, "its log has no commit")
    return latest


def open_delta(store: Store, name: str, version: int | None = None) -> DeltaTable:
    try:
        with _storage_options(store) as options:
            return DeltaTable(store.uri(name), version, storage_options=options)
    except DeltaError as error:
        if not _UNREADABLE_LOG.search(str(error)):
            raise
        raise damaged(store, name, "its log cannot be read") from error


def damaged(store: Store, name: str, fault: str) -> DamagedError:
    """The error for a damaged table, with the command that builds it again if there is one."""
    command = "reparse" if name == "texts" else TABLES[name].side_job
    folders = "labels and near_pairs" if name == "near_pairs" else "that folder"  # only new labels are paired
    rebuild = f", or delete {folders} and run `lakecrawl {command}`" if command else ""
    return DamagedError(
        f"The table {name} is damaged: {fault}. Restore {store.uri(name)} from a copy of the crawl{rebuild}."
    )


def create_missing(store: Store, names: Iterable[str] = TABLES) -> None:
    for name in names:
        if not exists(store, name):
            table = TABLES[name]
            properties = {
                "delta.dataSkippingStatsColumns": table.indexed,
                **KEEP_TOMBSTONES,
                "delta.logRetentionDuration": "interval 1 day",
                "delta.checkpointInterval": "10",
            } | ({"delta.enableDeletionVectors": "true"} if table.updated else {})
            properties |= KEEP_LOG if name in ROUND_TABLES else {}
            partitions = ["round"] if table.by_round else None
            with _storage_options(store) as options, store.syncing(name):
                DeltaTable.create(
                    store.uri(name),
                    table.schema,
                    "ignore",
                    partitions,
                    configuration=properties,
                    storage_options=options,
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


@contextlib.contextmanager
def _storage_options(store: Store) -> Iterator[dict[str, str] | None]:
    """`deltalake`'s options for a store. During the block, it cannot see the variables that it would take for more."""
    options = store.delta_options()
    hidden = {name: value for name, value in os.environ.items() if options and name.lower() in _MISTAKEN_VARIABLES}
    changed: dict[str, str | None] = {**dict.fromkeys(hidden), **store.delta_variables()}
    with _HIDING if changed else contextlib.nullcontext():
        _set_for_libraries(changed)
        try:
            yield options
        finally:
            _set_for_libraries({name: os.environ.get(name) for name in changed})


def _set_for_libraries(variables: dict[str, str | None]) -> None:
    """Set or unset variables for native code. `os.environ` stays as it is."""
    for name, value in variables.items():
        if value is None:
            os.unsetenv(name)
        else:
            os.putenv(name, value)


def _field_paths(fields: Iterable[pa.Field], prefix: str = "") -> set[str]:
    paths = set()
    for one in fields:
        inner = one.type.value_type if pa.types.is_list(one.type) else one.type
        paths |= {path := f"{prefix}.{one.name}", *(_field_paths(inner, path) if pa.types.is_struct(inner) else ())}
    return paths
