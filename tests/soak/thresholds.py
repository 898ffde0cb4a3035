"""The sizes at which the crawler takes another path, all forced low, so that a small crawl takes those of a large."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from tests.support.frames import tiny_queries

LOW = {
    "tables.lake.SMALL_BYTES": 0,
    "tables.columns.MAX_BROADCAST_ROWS": -1,
    "tables.merges.MAX_BROADCAST_KEYS": -1,
    "tables.merges.MAX_BROADCAST_BYTES": -1,
    "tables.page_files.LEAST_FILES": 2,
    "tables.retention.KEEP_HOURS": 0,
    "rounds.upkeep.COMPACT_EVERY": 3,
    "rounds.upkeep.VACUUM_EVERY": 4,
    "rounds.driver.REPARSE_PAGES_PER_CORE": 10,
    "corpus.curate.COMPACT_EVERY": 2,
    "frontier.buckets.CHOICE": 1,
    "frontier.buckets.MOST_LAYERS": 2,
    "frontier.relink.PAGES_PER_CORE": 10,
    "frontier.merge.step.LEAST_ROWS_PER_TASK": 5,
}
LOW_SETTINGS = {"buckets_from_urls": 0, "hosts_per_slot": 1}


@contextmanager
def forced_low():
    with ExitStack() as stack:
        for name, value in LOW.items():
            stack.enter_context(patch(f"crawler_lib.{name}", value))
        stack.enter_context(tiny_queries())
        yield
