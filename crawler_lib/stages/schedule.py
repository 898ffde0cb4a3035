"""Readies the frontier for the plan: takes in the side jobs' results, queues what is due again, and makes room."""

import time
from typing import TypedDict

from pyspark.sql import functions as F

from crawler_lib.frames import schedule as frames
from crawler_lib.frames.columns import ENTRY_COLUMNS
from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings
from crawler_lib.stages.changes import Changes, Stager
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.outlook import Outlook, recrawl_rules
from crawler_lib.tables.queries import versions_of


class Scheduled(TypedDict):
    changes: Changes
    adopted: dict[str, int]
    recrawl_rules: str
    refresh_at: float | None


def is_due(outlook: Outlook, settings: Settings) -> bool:
    last = outlook.last
    return bool(last and (outlook.refresh_due or _news(outlook.work, last, settings) or _excess(last, settings)))


def run_schedule(lake: Lake, work: Workspace, settings: Settings, last: Round) -> Scheduled:
    rows, news, refresh_at = frames.untouched(lake.snapshot("frontier")), _news(work, last, settings), None
    with lake.tuned_for(0):
        if "ranks" in news:
            rows = frames.with_ranks(rows, lake.snapshot("ranks", news["ranks"]))
        if "duplicates" in news:
            rows = frames.with_duplicates(rows, lake.snapshot("duplicates", news["duplicates"]))
        if settings.recrawl_days:
            rows = frames.with_revisits(rows, settings, time.time())
            refresh_at = rows.agg(F.min("due_epoch_s")).collect()[0][0]
        if settings.max_queued and (excess := _excess(last, settings)):
            rows = frames.with_room(rows, excess, settings.max_queued)
        lake.stage(rows.where("touched").select(*ENTRY_COLUMNS), work.key("scheduled"))
    changes = Stager(lake, work, settings, "schedule").from_rows(work.key("scheduled"))
    return Scheduled(changes=changes, adopted=news, recrawl_rules=recrawl_rules(settings), refresh_at=refresh_at)


def _news(work: Workspace, last: Round, settings: Settings) -> dict[str, int]:
    """The side jobs' tables that have changed, with their versions. Only a recrawl has a use for the duplicates."""
    versions = versions_of(work.store, ("ranks", "duplicates") if settings.recrawl_days else ("ranks",))
    return {name: version for name, version in versions.items() if version > last.carry.adopted.get(name, 0)}


def _excess(last: Round, settings: Settings) -> int:
    never_fetched = last.totals.get("queued", 0) - last.totals.get("revisits", 0)
    return max(never_fetched - settings.max_queued, 0) if settings.max_queued else 0
