"""Opens a round, runs the steps of its kind, and commits it."""

import time
from collections.abc import Callable
from dataclasses import replace

from crawler_lib.frontier.pending_work import PendingWork, link_rules
from crawler_lib.frontier.relink import end_of_part
from crawler_lib.frontier.schedule import step as schedule
from crawler_lib.logs import log
from crawler_lib.records.rounds import DriverState, Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.kinds import compact, crawl, forget, import_warcs, reparse
from crawler_lib.rounds.open_round import OpenRound, RoundResult
from crawler_lib.rounds.summary import log_round, summarize
from crawler_lib.settings.model import Settings
from crawler_lib.storage import blocked_round, steps
from crawler_lib.storage.steps import RoundSpec
from crawler_lib.tables.commits import append_round
from crawler_lib.tables.lake import Lake

KINDS: dict[str, Callable[[OpenRound], None]] = {
    "crawl": crawl.run,
    "import": import_warcs.run,
    "reparse": reparse.run,
    "compact": compact.run,
    "forget": forget.run,
}


def open_round(
    lake: Lake, settings: Settings, pending: PendingWork, wanted: RoundSpec
) -> tuple[RoundSpec, RoundResult]:
    """Store what a new round is to do. A round that is open already stays as it is, whatever is `wanted`."""
    work = pending.work
    if work.is_done(steps.OPEN):
        log.info("Round %s was left open. Its finished steps are kept.", work.round)
    spec = work.once(steps.OPEN, lambda: _completed(wanted, lake, settings, pending))
    state = replace(pending.last.carry) if pending.last else DriverState(spec.link_rules)
    state.idle_rounds = 0
    return spec, RoundResult(state)


def finish_round(this: OpenRound, working_since: float) -> Round:
    """`working_since` is when the driver started, or its last round or rest ended, on the monotonic clock."""
    work = this.work
    if blocked_round.decision_on(work) == Decision.RETRY:
        blocked_round.start_retry(work)
    KINDS[this.spec.kind](this)
    finished = summarize(this, time.monotonic() - working_since)
    append_round(work.store, finished)
    if this.result.after_commit:
        this.result.after_commit()
    work.delete()
    log_round(finished)
    return finished


def _completed(wanted: RoundSpec, lake: Lake, settings: Settings, pending: PendingWork) -> RoundSpec:
    return replace(
        wanted,
        started_at=time.time(),
        inbox=pending.inbox,
        relink=pending.relink,
        link_rules=link_rules(settings),
        schedule=schedule.is_due(pending, settings),
        round_s=settings.round_s,
        forgotten=len(settings.forgotten),
        take_pending=pending.take_pending,
        relink_after=pending.relink_after,
        relink_last=end_of_part(lake, pending.relink_after) if pending.relink else None,
    )
