"""Compacts and vacuums one table, on the engine that suits its size."""

from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.lake import Lake


def compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    if lake.small_files(name) is None:
        lake.delta(name).optimize().executeCompaction()
    else:
        open_delta(lake.store, name).optimize.compact()


def vacuum(lake: Lake, name: str) -> None:
    if lake.small_files(name) is None:
        lake.delta(name).vacuum()
    else:
        open_delta(lake.store, name).vacuum(dry_run=False)
