"""Runs the fetch tasks, keeps their permit alive, and seals what they leave."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial

from crawler_lib.fetcher.slot import Terms
from crawler_lib.settings.model import Settings
from crawler_lib.stages.fetch_task import SlotWork, fetch_slots
from crawler_lib.stages.plan import Plan
from crawler_lib.storage import permit
from crawler_lib.storage.spool import Sealed, SlotProgress, read_progress, seal, unfinished_slots
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake

TAIL_S = 10.0


class TailWatch:
    """Ends a round that half of its hosts have left: a new plan has work for them, if the frontier has any."""

    def __init__(self, hosts: int, started_at: float) -> None:
        self._hosts, self._started_at = hosts, started_at
        self._since: float | None = None

    def is_too_long(self, busy_hosts: int, now: float) -> bool:
        if 2 * busy_hosts > self._hosts:
            self._since = None
            return False
        self._since = now if self._since is None else self._since
        return now - self._since > max(TAIL_S, (self._since - self._started_at) / 10)


def run_fetch(
    lake: Lake,
    work: Workspace,
    plan: Plan,
    pages_left: int | None,
    stop_reason: Callable[[], str | None],
    on_progress: Callable[[SlotProgress], None],
) -> Sealed:
    slots = share_out(plan, work.round, pages_left)
    if (reason := stop_reason()) or not slots:
        return seal(work, reason or "done", 0)
    tasks = partial(fetch_slots, work, Settings.model_validate(plan["settings"]))
    rdd = lake.spark.sparkContext.parallelize(slots, len(slots)).mapPartitions(tasks)
    permit.renew(work)
    with ThreadPoolExecutor(1) as background:
        job = background.submit(rdd.collect)
        try:
            ended_by = _supervise(job, work, plan, stop_reason, on_progress)
        finally:
            permit.revoke(work)
    if tracebacks := job.result():
        raise RuntimeError(f"A fetch task failed:\n{tracebacks[0]}")
    on_progress(_total(read_progress(work)))
    return seal_when_quiet(work, ended_by, time.time())


def seal_when_quiet(work: Workspace, ended_by: str, revoked_at: float) -> Sealed:
    """A slot that has not finished may still be running somewhere, and gets the time to notice and to flush."""
    quiet_at = revoked_at + permit.QUIET_AFTER_S
    while unfinished_slots(work) and time.time() < quiet_at:
        time.sleep(work.store.poll_s)
    return seal(work, ended_by, quiet_at)


def share_out(plan: Plan, round_number: int, pages_left: int | None) -> list[SlotWork]:
    """Splits what is left of the page target by the slots' hosts, so that it is never overshot."""
    hosts_left, slots = sum(slot["hosts"] for slot in plan["slots"]), []
    for slot in plan["slots"]:
        share = None
        if pages_left is not None:
            share = -(-max(pages_left, 0) * slot["hosts"] // hosts_left)
            pages_left, hosts_left = pages_left - share, hosts_left - slot["hosts"]
        if share != 0:
            slots.append((slot["slot"], slot["files"], Terms(round_number, plan["seconds"], share, len(plan["slots"]))))
    return slots


def _supervise(
    job: Future[list[str]],
    work: Workspace,
    plan: Plan,
    stop_reason: Callable[[], str | None],
    on_progress: Callable[[SlotProgress], None],
) -> str:
    """Returns what ended the fetch."""
    planned = {slot["slot"]: slot["hosts"] for slot in plan["slots"]}
    tail = TailWatch(sum(planned.values()), time.monotonic())
    while not wait([job], work.store.poll_s).done:
        permit.renew(work)
        slots = read_progress(work)
        total = _total(slots)
        on_progress(total)
        not_started = sum(hosts for slot, hosts in planned.items() if slot not in slots)
        if reason := stop_reason() or (total.outage and "outage"):
            return reason
        if total.requests and tail.is_too_long(total.busy_hosts + not_started, time.monotonic()):
            return "long_tail"
    return "done"


def _total(slots: dict[int, SlotProgress]) -> SlotProgress:
    return SlotProgress(
        requests=sum(slot.requests for slot in slots.values()),
        pages=sum(slot.pages for slot in slots.values()),
        busy_hosts=sum(slot.busy_hosts for slot in slots.values()),
        outage=next((slot.outage for slot in slots.values() if slot.outage), None),
    )
