"""Builds a round's row in `rounds` from the results of its steps, and logs it."""

import time
from collections import Counter

from crawler_lib.logs import log
from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Reason
from crawler_lib.rounds.open_round import OpenRound, RoundResult
from crawler_lib.storage import blocked_round, steps
from crawler_lib.storage.parquet import DataFile, rows_in
from crawler_lib.tables.catalog import ROUND_TABLES
from crawler_lib.tables.queries import data_files, next_due_at, revisit_due_at, versions_of


def summarize(this: OpenRound, driver_s: float) -> Round:
    """`driver_s` is all the time that this driver has spent on the round, start-up and upkeep included."""
    work = this.work
    result = this.result
    last = this.pending.last
    untimed = (steps.OPEN.name, steps.PUBLISHING.name)
    seconds = {name: round(spent, 3) for name, spent in work.seconds().items() if name not in untimed}
    seconds["overhead"] = round(max(driver_s - sum(seconds.values()), 0), 3)
    totals = _totals(last, result, sum(seconds.values()), data_files(work.store, "texts"))
    _update_state(this, totals)
    return Round(
        round=work.round,
        kind=this.spec.kind,
        started_at=this.spec.started_at,
        finished_at=time.time(),
        ended_by=result.ended_by,
        hosts=result.hosts,
        requests=result.requests,
        pages=result.counts.pages,
        unchanged=result.counts.unchanged,
        changed=result.counts.changed,
        new_urls=sum(staged.new_urls for staged in result.merged),
        new_texts=totals["texts"] - (last.totals.get("texts", 0) if last else 0),
        outcomes=result.outcomes,
        rejected=dict(result.rejected),
        seconds=seconds,
        totals={name: count for name, count in totals.items() if count},
        next_due_at=next_due_at(work.store),
        outage=result.outage,
        cores=this.lake.cores,
        checks=blocked_round.checks_of(work),
        decision=blocked_round.decision_on(work),
        carry=result.state,
        versions=versions_of(work.store, ROUND_TABLES),
    )


def _totals(last: Round | None, result: RoundResult, seconds: float, texts: list[DataFile]) -> Counter[str]:
    counts = result.counts
    totals = Counter(last.totals if last else {})
    for staged in result.merged:
        totals.update(staged.statuses)
    totals.update({f"rejected:{why}": count for why, count in result.rejected.items()})
    totals.update({f"answers:{status}": count for status, count in result.answers.items()})
    totals.update(
        requests=result.requests,
        pages=counts.pages - counts.revisited,
        changed=counts.changed,
        visible=counts.visible,
        kept_thousandths=counts.kept_thousandths,
        revisited=counts.revisited + counts.unchanged,
        milliseconds=round(1000 * seconds),
    )
    totals["texts"] = rows_in(texts)
    totals["text_bytes"] = sum(file.size for file in texts)
    return totals


def _update_state(this: OpenRound, totals: Counter[str]) -> None:
    """Set the parts of the driver's state that any merge can change."""
    store = this.work.store
    state = this.result.state
    if any(staged.pending is not None for staged in this.result.merged):
        state.links_pending = bool(data_files(store, "pending"))
    state.revisit_at = revisit_due_at(store)
    state.relink_due = state.relink_due or _needs_relink(this, totals)


def _needs_relink(this: OpenRound, totals: Counter[str]) -> bool:
    """Whether links that were turned away might now be queued."""
    merged = this.result.merged
    last = this.pending.last
    gained = any(staged.new_urls or staged.shortened for staged in merged)
    turned_away = {reason for staged in merged for reason in staged.rejected}
    # A full queue drains by itself. A domain's allowance grows only while the crawl gains something.
    queue_was_full = bool(turned_away & {Reason.HOST_QUEUE_FULL, Reason.FRONTIER_FULL})
    domain_was_full = Reason.TOO_MANY_SUBDOMAINS in turned_away and (gained or not this.result.relinked)
    came_nearer = any(staged.shortened for staged in merged) and totals[f"rejected:{Reason.TOO_DEEP}"] > 0
    scope_grew = bool(gained and this.spec.inbox and last and last.totals.get(f"rejected:{Reason.OUT_OF_SCOPE}"))
    return queue_was_full or domain_was_full or came_nearer or scope_grew


def log_round(finished: Round) -> None:
    counts = (finished.requests, finished.pages, finished.new_texts, finished.new_urls)
    log.info("Round %s is published: %s requests, %s pages, %s new texts, %s new URLs.", finished.round, *counts)
    if finished.rejected:
        reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(finished.rejected).most_common())
        log.info("Links of round %s that were not queued: %s.", finished.round, reasons)
