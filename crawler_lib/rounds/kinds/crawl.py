"""A round that fetches: inbox, schedule, plan, fetch, store, parse, stage, check and merge.

A fetch is the one step that is never resumed. What its spool holds is sealed instead.
"""

from dataclasses import replace
from functools import partial

from crawler_lib.fetcher.step import run_fetch, seal_when_quiet
from crawler_lib.frontier.mirrors import step as mirrors
from crawler_lib.frontier.plan.step import make_plan
from crawler_lib.frontier.schedule.step import run_schedule
from crawler_lib.rounds import publish
from crawler_lib.rounds.gate.expectations import load_early
from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.rounds.shared_steps import StoredPages, parse_and_publish, take_inbox
from crawler_lib.storage import steps
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.sealing import claimed_slots, is_whole
from crawler_lib.storage.slot_results import drop_parsed, has_damaged_results
from crawler_lib.storage.spool import SlotProgress
from crawler_lib.storage.steps import Parsed, Plan, Sealed
from crawler_lib.storage.workspace import Workspace


def run(this: OpenRound) -> None:
    take_inbox(this)
    _schedule(this)
    _unseal_if_damaged(this.work)
    has_fetched = claimed_slots(this.work) or this.work.is_done(steps.FETCH)
    plan, sealed = _seal_earlier_fetch(this) if has_fetched else _plan_and_fetch(this)
    this.step(steps.STORE, lambda: publish.store_pages(this.work, sealed.pages))
    if sealed.snapshots or sealed.lost_slots or sealed.absent_slots:
        _publish(this, plan, sealed)
    result = this.result
    result.hosts = sum(slot.hosts for slot in plan.slots)
    result.requests = rows_in(sealed.pages)
    result.ended_by = "outage" if sealed.outage else sealed.ended_by
    result.outage = sealed.outage
    result.answers = sealed.answers
    _update_state(this, plan, sealed)


def _schedule(this: OpenRound) -> None:
    last = this.pending.last
    if not (this.spec.schedule and last):
        return
    scheduled = this.step(steps.SCHEDULE, partial(run_schedule, this.lake, this.work, this.settings, last))
    this.merge(steps.SCHEDULE_MERGE, scheduled.changes)
    this.result.rejected.update(scheduled.changes.rejected)
    state = this.result.state
    state.adopted = state.adopted | scheduled.adopted
    state.recrawl_rules = scheduled.recrawl_rules
    state.refresh_at = scheduled.refresh_at
    state.reschedule_due = False


def _plan_and_fetch(this: OpenRound) -> tuple[Plan, Sealed]:
    def report(progress: SlotProgress) -> None:
        if progress.requests:  # not before, since the tasks need the cores to start
            load_early()
        this.reporter.fetching(progress)

    last = this.pending.last
    if last and mirrors.is_due(last):
        this.step(steps.MIRRORS, lambda: mirrors.find_mirrors(this.lake, this.work, last.totals["pages"]))
    this.work.reset(steps.PLAN)  # the settings may have changed since
    plan = this.step(steps.PLAN, lambda: make_plan(this.lake, this.pending, this.settings))
    return plan, this.step(steps.FETCH, partial(run_fetch, this.lake.spark, this.work, plan, this.stop_reason, report))


def _seal_earlier_fetch(this: OpenRound) -> tuple[Plan, Sealed]:
    work = this.work
    plan = work.required(steps.PLAN)
    sealed = this.step(steps.FETCH, lambda: seal_when_quiet(work, plan, "crash", this.revoked_at))
    if not work.is_done(steps.PUBLISHING) and has_damaged_results(work, sealed.pages):
        for step in (steps.CHECK, steps.STAGE, steps.PARSE):
            work.reset(step)
        drop_parsed(work)
    return plan, sealed


def _unseal_if_damaged(work: Workspace) -> None:
    """Have the spool sealed again if one of its files was damaged while the round was left open."""
    sealed = work.result(steps.FETCH)
    if sealed and not work.is_done(steps.PUBLISHING) and not is_whole(work.store, sealed):
        for step in (steps.CHECK, steps.STAGE, steps.PARSE, steps.STORE, steps.FETCH):
            work.reset(step)


def _publish(this: OpenRound, plan: Plan, sealed: Sealed) -> None:
    pages = StoredPages(
        files={this.work.round: sealed.pages},
        settings=plan.settings,
        stage=lambda stager, parsed: stager.from_fetch(plan, sealed, parsed),
        # The hosts' clocks are merged all the same, because the requests were made.
        stage_discarded=lambda stager: stager.from_fetch(plan, replace(sealed, outcomes=[]), Parsed()),
        sealed=sealed,
    )
    if published := parse_and_publish(this, pages):
        parsed, staged = published
        this.result.counts = parsed.counts
        this.result.rejected.update(parsed.rejected)
        this.result.rejected.update(staged.rejected)


def _update_state(this: OpenRound, plan: Plan, sealed: Sealed) -> None:
    spec = this.spec
    result = this.result
    state = result.state
    state.bucket = plan.bucket
    state.pages_at_mirrors = this.work.result(steps.MIRRORS) or state.pages_at_mirrors
    has_saved = result.requests or any(staged.outcomes or staged.new_urls for staged in result.merged)
    if not (has_saved or sealed.absent_slots or spec.relink_last):
        state.idle_rounds = this.pending.last.carry.idle_rounds if this.pending.last else 0
        if plan.slots or not spec.schedule:
            state.idle_rounds += 1
    if spec.relink:
        result.relinked = True
        state.link_rules = spec.link_rules
        state.relinked_to = spec.relink_last or 0
        state.relink_due = state.relink_due and spec.relink_after > 0  # what came up during a pass needs another
    if (sealed.outcomes or result.requests) and not state.reschedule_due:
        state.reschedule_due = True
        soon = spec.started_at + spec.round_s
        state.refresh_at = min(state.refresh_at or soon, soon)
