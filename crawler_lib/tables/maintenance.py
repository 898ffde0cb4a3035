"""Compacts and vacuums one table, on the engine that suits its size."""

import math
import time

from crawler_lib.storage import lease
from crawler_lib.tables.catalog import TABLES, open_delta
from crawler_lib.tables.lake import Lake

KEEP_HOURS = 6  # that a file stays after it has left its table, for a notebook that still reads it


def compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    with lake.store.syncing(name):
        if lake.small_files(name) is None:
            lake.delta(name).optimize().executeCompaction()
        else:
            open_delta(lake.store, name).optimize.compact()


def vacuum(lake: Lake, name: str) -> None:
    """Delete the files that left the table hours before any running side job began, and those of failed writes."""
    since = lease.side_jobs_since(lake.store)
    hours = KEEP_HOURS + (math.ceil((time.time() - since) / 3600) if since else 0)
    # Only a full vacuum finds files that the log has forgotten, and `deltalake`'s would take deletion vectors too.
    if TABLES[name].updated and any(file.endswith(".bin") or "." not in file for file in _beside_log(lake, name)):
        lake.delta(name).vacuum(hours)
    else:
        is_full = name != "pages"  # which is too large to list, and whose failed writes each round deletes itself
        open_delta(lake.store, name).vacuum(hours, dry_run=False, enforce_retention_duration=False, full=is_full)


def _beside_log(lake: Lake, name: str) -> list[str]:
    return [file for file in lake.store.names(name) if file != "_delta_log"]
