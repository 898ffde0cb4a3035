"""How long a file stays after it has left its table, and deleting it then. It needs no Spark."""

import math
import time
from collections.abc import Iterable

from crawler_lib.records.rounds import Round
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.jobs import side_jobs_since
from crawler_lib.tables.queries import versions_of

KEEP_HOURS = 6  # for a query or a notebook that still reads the file


def hours_to_keep(store: Store) -> int:
    """They count back from the start of the oldest side job that still runs."""
    since = side_jobs_since(store)
    return KEEP_HOURS + (math.ceil((time.time() - since) / 3600) if since else 0)


def unmoved_since(store: Store, last: Round, tables: Iterable[str]) -> list[str]:
    """The tables that have had no commit since a round. Cleaning any other could take the version that it names."""
    recorded = last.versions or {}
    return [name for name, version in versions_of(store, tables).items() if recorded.get(name, version) == version]


def vacuum_plain_table(store: Store, name: str) -> None:
    """Vacuum a table that has no deletion vector."""
    is_full = name != "pages"  # which is too large to list, and whose failed writes each round deletes itself
    open_delta(store, name).vacuum(hours_to_keep(store), dry_run=False, enforce_retention_duration=False, full=is_full)
