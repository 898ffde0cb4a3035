"""Compacts and vacuums one table, on the engine that suits its size."""

from crawler_lib.tables.catalog import TABLES, open_delta
from crawler_lib.tables.lake import Lake


def compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    with lake.store.syncing(name):
        if lake.small_files(name) is None:
            lake.delta(name).optimize().executeCompaction()
        else:
            open_delta(lake.store, name).optimize.compact()


def vacuum(lake: Lake, name: str) -> None:
    """Delete the files that left the table over an hour ago, and those of failed writes."""
    # Only a full vacuum finds files that the log has forgotten, and `deltalake`'s would take deletion vectors too.
    if TABLES[name].updated and any(file.endswith(".bin") or "." not in file for file in _beside_log(lake, name)):
        lake.delta(name).vacuum()
    else:
        open_delta(lake.store, name).vacuum(dry_run=False, full=True)


def _beside_log(lake: Lake, name: str) -> list[str]:
    return [file for file in lake.store.names(name) if file != "_delta_log"]
