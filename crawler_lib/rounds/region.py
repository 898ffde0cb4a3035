"""A region's driver. It holds no lease and writes no table: it only fetches its slots of the home driver's rounds."""

import time
from collections.abc import Callable

from crawler_lib.errors import InputError
from crawler_lib.logs import logging_at
from crawler_lib.rounds.faults import explaining_faults
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.storage import permit, steps
from crawler_lib.storage.sealing import claimed_slots
from crawler_lib.storage.store import Store
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import workspaces


def serve_region(store: Store, settings: Settings, name: str, idle_s: float, tell: Callable[[str], None]) -> None:
    """Fetch a region's slots of each round, until no round has had any for `idle_s`."""
    if name not in settings.regions:
        known = (
            f"Its regions are {', '.join(settings.regions)}."
            if settings.regions
            else "Add [regions.NAME] to its settings."
        )
        raise InputError(f"The crawl at {store} has no region {name!r}. {known}")
    check_ready_to_fetch(settings)
    from crawler_lib.fetcher.step import run_slots
    from crawler_lib.tables.session import get_session

    with explaining_faults(store), logging_at(settings.log_level):
        spark = get_session(store)
        tell(f"Ready to fetch for the region {name}.")
        give_up_at = time.monotonic() + idle_s
        tried = None
        while time.monotonic() < give_up_at:
            for work in workspaces(store):
                # The permit of a dead driver stays the same, and its slots are not worth a second try.
                value = permit.read(work)
                if value in (None, tried) or not (plan := work.result(steps.PLAN)):
                    continue
                claimed = claimed_slots(work)
                tried = value
                if slots := [one for one in plan.slots if one.region == name and one.slot not in claimed]:
                    tell(f"Round {work.round}: fetching from {sum(one.hosts for one in slots):,} hosts.")
                    run_slots(spark, work, plan, slots, TaskLog(work))
                    give_up_at = time.monotonic() + idle_s
            time.sleep(2 * store.poll_s)
