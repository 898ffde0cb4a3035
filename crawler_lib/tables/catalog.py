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

import pyarrow as pa
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError

from crawler_lib.errors import DamagedError
from crawler_lib.logs import log
from crawler_lib.records.curation import Mirror
from crawler_lib.records.hosts import Host
from crawler_lib.records.rounds import Round
from crawler_lib.records.rows import (
    Document,
    FrontierRow,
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
from crawler_lib.tables.declarations import ERASED_BY_THE_MERGE, HOLDS_NOTHING, Holds, Table
from crawler_lib.tables.jobs import JOBS

_URL = Holds(urls=("url",))
_IN_PAGES = Holds(scrubbed=("url", "redirect_to", "headers.list.element.value"))
_IN_DOCUMENTS = Holds(
    scrubbed=("url", "canonical", "links.list.element.url", "listed.list.element.url", "fields.list.element.value")
)
_OWN_TABLES = {
    "frontier": Table(FrontierRow, "key_hi", ERASED_BY_THE_MERGE, deletion_vectors=True),
    "hosts": Table(Host, "last_round", ERASED_BY_THE_MERGE, deletion_vectors=True),
    "pending": Table(PendingLink, "domain,round", ERASED_BY_THE_MERGE, deletion_vectors=True),
    "pages": Table(Page, "key_hi", _IN_PAGES, by_round=True),
    "documents": Table(Document, "key_hi", _IN_DOCUMENTS, by_round=True),
    "texts": Table(Text, "round", Holds(text=True)),
    "removals": Table(Removal, "round", _URL),
    "replacements": Table(Replacement, "round", _URL),
    "seed_metadata": Table(SeedMetadata, "key_hi", _URL),
    "imports": Table(ImportedFile, "round", HOLDS_NOTHING),
    "site_files": Table(SiteFile, "round", Holds(urls=("url", "redirect_to"))),
    "rounds": Table(Round, "round", HOLDS_NOTHING),
    "mirrors": Table(Mirror, "pages", Holds(hosts=("host", "original"))),
}
TABLES = _OWN_TABLES | {name: table for job in JOBS for name, table in job.tables.items()}
ROUND_TABLES = tuple(name for name in _OWN_TABLES if name != "rounds")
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
    latest = max(map(int, filter(str.isdigit, commits)), default=None)
    if latest is None:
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
    command = "reparse" if name == "texts" else next((job.name for job in JOBS if name in job.tables), None)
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
            } | ({"delta.enableDeletionVectors": "true"} if table.deletion_vectors else {})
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
