"""Builds a round's row in `rounds` from the results of its steps, and logs it."""

import time
from collections import Counter

from crawler_lib.logs import log
from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.driver_state import next_driver_state
from crawler_lib.storage import blocked_round, steps
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.steps import Parsed
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.catalog import ROUND_TABLES
from crawler_lib.tables.queries import data_files, next_due_at, versions_of


def summarize(work: Workspace, last: Round | None, cores: int, driver_s: float) -> Round:
    """`driver_s` is all the time that this driver has spent on the round, start-up and upkeep included."""
    opening, decision = work.required(steps.OPEN), blocked_round.decision_on(work)
    plan, sealed, erasable = work.result(steps.PLAN), work.result(steps.FETCH), work.result(steps.ERASE_SURVEY)
    discarded, crawled = decision == Decision.DISCARD, opening.kind == "crawl"
    has_new_pages = opening.kind in ("crawl", "import") and not discarded
    parsed = (work.result(steps.PARSE) if has_new_pages else None) or Parsed()
    compacted = sum((Counter(one.removed) for one in work.result(steps.COMPACT) or ()), Counter[str]())
    staged = work.result(steps.STAGE_DECIDED) or (None if discarded else work.result(steps.STAGE))
    scheduled = result.changes if (result := work.result(steps.SCHEDULE)) else None
    merged = [changes for changes in (work.result(steps.INBOX), scheduled, staged) if changes]
    seconds = {step.name: round(spent, 3) for step in steps.TIMED if (spent := work.seconds(step))}
    seconds["overhead"] = round(max(driver_s - sum(seconds.values()), 0), 3)
    requests, counts = rows_in(sealed.pages) if sealed else 0, parsed.counts
    # Links that are judged a second time are not counted a second time.
    judged = [one.rejected for one in (parsed, scheduled, staged) if one and crawled]
    rejected = sum(map(Counter, judged), Counter[str]())

    totals = Counter(last.totals if last else {})
    texts_before = totals["texts"]
    for changes in merged:
        totals.update(changes.statuses)
    totals.update({f"rejected:{why}": count for why, count in rejected.items()})
    totals.update(requests=requests, pages=counts.pages - counts.revisited, changed=counts.changed)
    totals.update(visible=counts.visible, kept_thousandths=counts.kept_thousandths)
    totals["revisited"] += counts.revisited + counts.unchanged
    totals["milliseconds"] += round(1000 * sum(seconds.values()))
    texts = data_files(work.store, "texts")
    totals["texts"], totals["text_bytes"] = rows_in(texts), sum(file.size for file in texts)

    return Round(
        round=work.round,
        kind=opening.kind,
        started_at=opening.started_at,
        finished_at=time.time(),
        ended_by=("outage" if sealed.outage else sealed.ended_by) if sealed else None,
        hosts=sum(slot.hosts for slot in plan.slots) if plan else 0,
        requests=requests,
        pages=counts.pages,
        unchanged=counts.unchanged,
        changed=counts.changed,
        new_urls=sum(changes.new_urls for changes in merged),
        new_texts=totals["texts"] - texts_before,
        outcomes=erasable.counts if erasable else staged.outcomes if staged else dict(compacted),
        rejected=dict(rejected),
        seconds=seconds,
        totals={name: count for name, count in totals.items() if count},
        next_due_at=next_due_at(work.store),
        outage=sealed.outage if sealed else None,
        cores=cores,
        checks=blocked_round.checks_of(work),
        decision=decision,
        carry=next_driver_state(work, last, merged, totals, requests),
        versions=versions_of(work.store, ROUND_TABLES),
    )


def log_round(finished: Round) -> None:
    counts = (finished.requests, finished.pages, finished.new_texts, finished.new_urls)
    log.info("Round %s is published: %s requests, %s pages, %s new texts, %s new URLs.", finished.round, *counts)
    if finished.rejected:
        reasons = ", ".join(f"{count} {reason}" for reason, count in Counter(finished.rejected).most_common())
        log.info("Links of round %s that were not queued: %s.", finished.round, reasons)
