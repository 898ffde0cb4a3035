"""Compacts and vacuums the crawl's tables between rounds, so that round 200 is as quick as round 10."""

from functools import partial

from crawler_lib.logs import log
from crawler_lib.tables.catalog import ROUND_TABLES, open_delta
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import compact, vacuum
from crawler_lib.tables.parallel import run_in_parallel

COMPACT_EVERY = 10
VACUUM_EVERY = 50
_REWRITTEN = ("frontier", "hosts", "texts", "removals", "rounds")


def run_upkeep(lake: Lake, finished_rounds: int) -> None:
    """Deleting comes first, while the tables still have the versions that the round recorded."""
    if finished_rounds % VACUUM_EVERY == 0:
        log.info("Deleting the tables' old files after round %s.", finished_rounds)
        for name in ROUND_TABLES:
            open_delta(lake.store, name).cleanup_metadata()
        run_in_parallel(*(partial(vacuum, lake, name) for name in (*_REWRITTEN, "documents", "mirrors")))
    if finished_rounds % COMPACT_EVERY == 0:
        log.info("Compacting the tables after round %s.", finished_rounds)
        run_in_parallel(*(partial(compact, lake, name) for name in _REWRITTEN))
