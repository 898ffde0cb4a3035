"""Runs the fetch tasks, keeps their permit alive, and seals what they leave."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from threading import Thread

from pyspark.sql import SparkSession

from crawler_lib.errors import CrawlError
from crawler_lib.fetcher.monitors import LongTailMonitor, RegionMonitor
from crawler_lib.fetcher.slot import SlotLimits
from crawler_lib.fetcher.task import fetch_slots, load_fetcher
from crawler_lib.logs import log
from crawler_lib.settings.access import keyring_of
from crawler_lib.storage import permit
from crawler_lib.storage.sealing import decline, read_progress, seal, unfinished_slots
from crawler_lib.storage.spool import SlotProgress
from crawler_lib.storage.steps import Plan, Sealed, SlotPlan
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace

_ENDINGS = {
    "done": "the hosts have no more work, or the time or the page target is reached",
    "long_tail": "half of the hosts have been out of work for a while",
    "pause": "the crawl is paused",
    "interrupt": "the driver was interrupted",
    "outage": "our own network is down",
    "lost_worker": "a task or its executor died",
    "crash": "its driver died",
    **{command: f"`{command}` found it open" for command in ("reparse", "forget", "import", "compact")},
}


@cache
def start_workers(spark: SparkSession, slots: int) -> None:
    """Have the Python workers start and import the fetcher in the background, while the first round is planned."""

    def run() -> None:
        with suppress(Exception):  # the fetch meets the same fault, and reports it
            spark.sparkContext.parallelize([], slots).foreachPartition(load_fetcher)

    Thread(target=run, daemon=True).start()


def run_fetch(
    spark: SparkSession,
    work: Workspace,
    plan: Plan,
    stop_reason: Callable[[], str | None],
    on_progress: Callable[[SlotProgress], None],
) -> Sealed:
    if (reason := stop_reason()) or not plan.slots:
        return _logged(work, seal(work, reason or "done", 0))
    task_log = TaskLog(work)

    def report(progress: SlotProgress) -> None:
        task_log.relay()
        on_progress(progress)

    with ThreadPoolExecutor(1) as background, permit.PermitKeeper(work, stop_reason) as keeper:
        job = background.submit(run_slots, spark, work, plan, [one for one in plan.slots if not one.region], task_log)
        ended_by = _supervise(job, work, plan, keeper, report)
    job.result()
    report(_total(read_progress(work)))
    return seal_when_quiet(work, plan, keeper.stopped_by or ended_by, time.time())


def run_slots(spark: SparkSession, work: Workspace, plan: Plan, slots: Sequence[SlotPlan], task_log: TaskLog) -> None:
    """Run one Spark task for each slot.

    Secrets go from this process's environment to the tasks, and are written nowhere.
    """
    if not slots:
        return
    settings, count = plan.settings, len(plan.slots)
    tasks = [(one.slot, one.files, SlotLimits(work.round, plan.seconds, one.max_pages, count)) for one in slots]
    fetch = partial(fetch_slots, task_log, work, settings, keyring_of(settings.access, settings.proxy, os.environ))
    if tracebacks := spark.sparkContext.parallelize(tasks, len(tasks)).mapPartitions(fetch).collect():
        raise RuntimeError(f"A fetch task failed:\n{tracebacks[0]}")


def seal_when_quiet(work: Workspace, plan: Plan, ended_by: str, revoked_at: float) -> Sealed:
    """Seal the fetch once every slot has finished, or has had time to notice the revoked permit and to flush."""
    quiet_at, regional = revoked_at + permit.QUIET_AFTER_S, _regional(plan)
    for slot in regional:
        decline(work, slot)
    while unfinished_slots(work) and time.time() < quiet_at:
        time.sleep(work.store.poll_s)
    return _logged(work, seal(work, ended_by, quiet_at, regional))


def _logged(work: Workspace, sealed: Sealed) -> Sealed:
    log.info(
        "The fetch of round %s ended: %s (%s).", work.round, sealed.outage or _ENDINGS[sealed.ended_by], sealed.ended_by
    )
    if sealed.lost_slots:
        log.info(
            "Slots %s did not finish. What they flushed is kept, and their other URLs stay queued.", sealed.lost_slots
        )
    if sealed.absent_slots:
        log.info("Slots %s belong to a region or a machine that is down. Their URLs stay queued.", sealed.absent_slots)
    return sealed


def _supervise(
    job: Future[None],
    work: Workspace,
    plan: Plan,
    keeper: permit.PermitKeeper,
    on_progress: Callable[[SlotProgress], None],
) -> str:
    """Report progress until the fetch should end. Returns why it ended."""
    planned = {slot.slot: min(slot.hosts, plan.settings.hosts_per_slot) for slot in plan.slots}
    regional, slots = _regional(plan), dict[int, SlotProgress]()
    tail, regions = LongTailMonitor(sum(planned.values()), time.monotonic()), RegionMonitor(regional, time.monotonic())
    awaited, read_at = set(regional), 0.0
    while not wait([job], work.store.poll_s).done or (awaited and not job.exception()):
        if keeper.stopped_by:
            return keeper.stopped_by
        if job.done():
            time.sleep(work.store.poll_s)
        if (now := time.monotonic()) < read_at:
            continue
        read_at = now + work.store.report_s
        with suppress(OSError, CrawlError):  # if that lasts, the permit goes stale
            slots = read_progress(work, slots)
        lost = regions.given_up(slots, now)
        awaited = {slot for slot in regional if slot not in lost and not (slot in slots and slots[slot].finished)}
        on_progress(total := _total(slots))
        if 2 * sum(bool(one.outage) for slot, one in slots.items() if slot not in regional) > len(planned) - len(
            regional
        ):
            return "outage"
        busy = sum(slots[slot].busy_hosts if slot in slots else n for slot, n in planned.items() if slot not in lost)
        if total.requests and tail.is_too_long(busy, now):
            return "long_tail"
    return "done"


def _regional(plan: Plan) -> list[int]:
    return [slot.slot for slot in plan.slots if slot.region]


def _total(slots: dict[int, SlotProgress]) -> SlotProgress:
    return SlotProgress(
        requests=sum(slot.requests for slot in slots.values()),
        pages=sum(slot.pages for slot in slots.values()),
        busy_hosts=sum(slot.busy_hosts for slot in slots.values()),
    )
