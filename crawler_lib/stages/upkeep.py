"""Compacts and vacuums, so that round 200 is as quick as round 10. It runs only between rounds."""

from functools import partial

from deltalake import DeltaTable

from crawler_lib.stages.together import together
from crawler_lib.tables.lake import Lake

COMPACT_EVERY = 10
VACUUM_EVERY = 50
_MERGED = ("frontier", "hosts", "texts")


def run_upkeep(lake: Lake, finished_rounds: int) -> None:
    if finished_rounds % COMPACT_EVERY == 0:
        together(*(partial(_compact, lake, name) for name in _MERGED))
        DeltaTable(lake.store.uri("rounds")).optimize.compact()
    if finished_rounds % VACUUM_EVERY == 0:
        together(*(lake.delta(name).vacuum for name in _MERGED))
        for name in ("rounds", "documents"):
            DeltaTable(lake.store.uri(name)).vacuum(dry_run=False)


def _compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    lake.delta(name).optimize().executeCompaction()
