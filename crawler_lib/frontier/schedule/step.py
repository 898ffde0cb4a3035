"""Readies the frontier for the plan: takes in the side jobs' results, queues what is due again, and makes room."""

import time

from pyspark.sql import functions as F

from crawler_lib.frontier.merge.sources import ChangeStager
from crawler_lib.frontier.pending_work import PendingWork, recrawl_rules
from crawler_lib.frontier.schedule import updates
from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings
from crawler_lib.storage.steps import Scheduled
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import FRONTIER_COLUMNS
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import versions_of


def is_due(pending: PendingWork, settings: Settings) -> bool:
    last = pending.last
    return bool(
        last and (pending.refresh_due or _new_versions(pending.work, last, settings) or _excess(last, settings))
    )


def run_schedule(lake: Lake, work: Workspace, settings: Settings, last: Round) -> Scheduled:
    rows = updates.untouched(lake.snapshot("frontier"))
    new_versions = _new_versions(work, last, settings)
    refresh_at = None
    with lake.tuned_for(0):
        if "ranks" in new_versions:
            rows = updates.with_ranks(rows, lake.snapshot("ranks", new_versions["ranks"]))
        if "duplicates" in new_versions:
            rows = updates.with_duplicates(rows, lake.snapshot("duplicates", new_versions["duplicates"]))
        if settings.recrawl_days:
            rows = updates.with_revisits(rows, settings, time.time())
            refresh_at = rows.agg(F.min("due_epoch_s")).collect()[0][0]
        if settings.max_queued and (excess := _excess(last, settings)):
            rows = updates.with_evictions(rows, excess, settings.max_queued)
        files = lake.stage(rows.where("touched").select(*FRONTIER_COLUMNS), work.key("scheduled"))
    changes = ChangeStager(lake, work, settings, "schedule").from_rows(files)
    return Scheduled(
        changes=changes, adopted=new_versions, recrawl_rules=recrawl_rules(settings), refresh_at=refresh_at
    )


def _new_versions(work: Workspace, last: Round, settings: Settings) -> dict[str, int]:
    """The side jobs' tables that have changed, with their versions. Only a recrawl has a use for the duplicates."""
    versions = versions_of(work.store, ("ranks", "duplicates") if settings.recrawl_days else ("ranks",))
    return {name: version for name, version in versions.items() if version != last.carry.adopted.get(name, 0)}


def _excess(last: Round, settings: Settings) -> int:
    never_fetched = last.totals.get("queued", 0) - last.totals.get("revisits", 0)
    return max(never_fetched - settings.max_queued, 0) if settings.max_queued else 0
