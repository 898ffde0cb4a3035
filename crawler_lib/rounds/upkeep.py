"""Compacts and vacuums the crawl's tables between rounds, so that round 200 is as quick as round 10."""

from functools import partial

from crawler_lib.frontier.buckets import sort_frontier
from crawler_lib.logs import log
from crawler_lib.records.rounds import Round
from crawler_lib.tables.catalog import ROUND_TABLES, open_delta
from crawler_lib.tables.jobs import side_jobs_since
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import compact, vacuum
from crawler_lib.tables.page_files import compact_pages
from crawler_lib.tables.parallel import run_in_parallel
from crawler_lib.tables.retention import unmoved_since

COMPACT_EVERY = 10
VACUUM_EVERY = 50
_REWRITTEN = ("hosts", "texts", "removals", "rounds")


def run_upkeep(lake: Lake, last: Round) -> None:
    """It runs before the round after `last`. Deleting comes first, while the tables are as that round recorded."""
    store = lake.store
    bucket = last.carry.bucket
    if last.round % VACUUM_EVERY == 0:
        log.info("Deleting the tables' old files after round %s.", last.round)
        unmoved = unmoved_since(store, last, ROUND_TABLES)  # the others were cleaned by an upkeep that was killed
        for name in () if side_jobs_since(store) else unmoved:
            open_delta(store, name).cleanup_metadata()
        run_in_parallel(*(partial(vacuum, lake, name) for name in (*unmoved, "rounds")))
    if not bucket.is_everything:
        sort_frontier(lake, bucket)
    if last.round % COMPACT_EVERY == 0:
        log.info("Compacting the tables after round %s.", last.round)
        tables = (*_REWRITTEN, "frontier") if bucket.is_everything else _REWRITTEN  # compaction would mix its domains
        run_in_parallel(*(partial(compact, lake, name) for name in tables))
        compact_pages(lake, range(last.round - COMPACT_EVERY + 1, last.round + 1))
        for name in ("pages", "documents"):
            with store.syncing(name):
                open_delta(store, name).create_checkpoint()
