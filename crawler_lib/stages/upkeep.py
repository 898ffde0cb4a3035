"""Compacts and vacuums, so that round 200 is as quick as round 10. It runs only between rounds."""

from functools import partial

from crawler_lib.stages.together import together
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.lake import Lake

COMPACT_EVERY = 10
VACUUM_EVERY = 50
_REWRITTEN = ("frontier", "hosts", "texts", "removals", "rounds")


def run_upkeep(lake: Lake, finished_rounds: int) -> None:
    if finished_rounds % COMPACT_EVERY == 0:
        together(*(partial(_compact, lake, name) for name in _REWRITTEN))
    if finished_rounds % VACUUM_EVERY == 0:
        together(*(partial(_vacuum, lake, name) for name in _REWRITTEN))
        for name in ("documents", "mirrors"):
            open_delta(lake.store, name).vacuum(dry_run=False)


def tidy_curation(lake: Lake) -> None:
    """Each curation adds files to two tables, and writes `duplicates` anew."""
    for name in ("labels", "near_pairs"):
        if open_delta(lake.store, name).version() % COMPACT_EVERY == COMPACT_EVERY - 1:
            _compact(lake, name)
            _vacuum(lake, name)
    open_delta(lake.store, "duplicates").vacuum(dry_run=False)


def _compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    if lake.small_files(name) is None:
        lake.delta(name).optimize().executeCompaction()
    else:
        open_delta(lake.store, name).optimize.compact()


def _vacuum(lake: Lake, name: str) -> None:
    if lake.small_files(name) is None:
        lake.delta(name).vacuum()
    else:
        open_delta(lake.store, name).vacuum(dry_run=False)
