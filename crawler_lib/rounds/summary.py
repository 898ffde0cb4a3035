"""A round's row in `rounds`, from the markers of its steps. It carries the crawl's totals on."""

import time
from collections import Counter

from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.carry import carry_on
from crawler_lib.stages.parse_task import combine
from crawler_lib.storage import holdup
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import data_files, next_due_at

STEPS = (
    "inbox inbox_merge schedule schedule_merge mirrors plan fetch store parse stage check stage_decided merge "
    "erase_survey erase erase_files"
).split()


def summarize(work: Workspace, last: Round | None, cores: int) -> Round:
    opening, inbox, plan, sealed = map(work.result, ("open", "inbox", "plan", "fetch"))
    decision = holdup.decision_on(work)
    discarded = decision == Decision.DISCARD
    parsed = (not discarded and work.result("parse")) or combine([])
    staged = work.result("stage_decided") or (None if discarded else work.result("stage"))
    seconds = {step: round(spent, 3) for step in STEPS if (spent := work.seconds(step))}
    scheduled = (work.result("schedule") or {}).get("changes")
    merged = [changes for changes in (inbox, scheduled, staged) if changes]
    crawled = opening["kind"] == "crawl"
    requests = rows_in(sealed["pages"]) if crawled else 0
    counts = Counter(parsed["counts"] if crawled else {})
    # Links that are judged a second time are not counted a second time.
    judged = [one for one in (parsed, scheduled, staged) if one and crawled]
    rejected = sum((Counter(one["rejected"]) for one in judged), Counter())

    totals = Counter(last.totals if last else {})
    texts_before = totals["texts"]
    for changes in merged:
        totals.update(changes["statuses"])
    totals.update({f"rejected:{why}": count for why, count in rejected.items()})
    totals.update(requests=requests, pages=counts["pages"] - counts["revisited"], changed=counts["changed"])
    totals["revisited"] += counts["revisited"] + counts["unchanged"]
    totals["milliseconds"] += round(1000 * sum(seconds.values()))
    texts = data_files(work.store, "texts")
    totals["texts"], totals["text_bytes"] = rows_in(texts), sum(file.size for file in texts)

    return Round(
        round=work.round,
        kind=opening["kind"],
        started_at=opening["started_at"],
        finished_at=time.time(),
        ended_by=("outage" if sealed["outage"] else sealed["ended_by"]) if crawled else None,
        hosts=sum(slot["hosts"] for slot in plan["slots"]) if crawled else 0,
        requests=requests,
        pages=counts["pages"],
        unchanged=counts["unchanged"],
        changed=counts["changed"],
        new_urls=sum(changes["new_urls"] for changes in merged),
        new_texts=totals["texts"] - texts_before,
        outcomes=(work.result("erase_survey") or {}).get("counts") or (staged["outcomes"] if staged else {}),
        rejected=dict(rejected),
        seconds=seconds,
        totals={name: count for name, count in totals.items() if count},
        next_due_at=next_due_at(work.store),
        outage=sealed["outage"] if crawled else None,
        cores=cores,
        checks=holdup.checks_of(work),
        decision=decision,
        carry=carry_on(work, last, merged, totals, requests),
    )
