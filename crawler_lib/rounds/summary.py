"""A round's row in `rounds`, from the markers of its steps. It carries the crawl's totals on."""

import time
from collections import Counter

from crawler_lib.records.rows import Round
from crawler_lib.records.vocabulary import Decision, Reason
from crawler_lib.stages.parse_task import combine
from crawler_lib.storage import holdup
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import data_files, next_due_at

STEPS = (
    "inbox",
    "inbox_merge",
    "mirrors",
    "plan",
    "fetch",
    "store",
    "parse",
    "stage",
    "check",
    "stage_decided",
    "merge",
)


def summarize(work: Workspace, last: Round | None, cores: int) -> Round:
    opening, inbox, plan, sealed = map(work.result, ("open", "inbox", "plan", "fetch"))
    decision = holdup.decision_on(work)
    discarded = decision == Decision.DISCARD
    parsed = (not discarded and work.result("parse")) or combine([])
    staged = work.result("stage_decided") or (None if discarded else work.result("stage"))
    seconds = {step: round(spent, 3) for step in STEPS if (spent := work.seconds(step))}
    merged = [changes for changes in (inbox, staged) if changes]
    crawled = opening["kind"] == "crawl"
    requests = rows_in(sealed["pages"]) if crawled else 0
    pages = parsed["pages"] if crawled else 0
    # Links that are judged a second time are not counted a second time.
    rejected = Counter(parsed["rejected"]) + Counter(staged["rejected"] if staged else {}) if crawled else Counter()

    totals = Counter(last.totals if last else {})
    texts_before = totals["texts"]
    for changes in merged:
        totals.update(changes["statuses"])
    totals.update({"requests": requests, "pages": pages} | {f"rejected:{why}": n for why, n in rejected.items()})
    totals["pages_at_mirrors"] = work.result("mirrors") or totals["pages_at_mirrors"]
    if opening["kind"] == "forget":
        totals["erased"] = opening["forgotten"]
    is_idle = crawled and not (requests or any(changes["outcomes"] or changes["new_urls"] for changes in merged))
    totals["idle_rounds"] = totals["idle_rounds"] + 1 if is_idle else 0
    totals["milliseconds"] += round(1000 * sum(seconds.values()))
    texts = data_files(work.store, "texts")
    totals["texts"], totals["text_bytes"] = rows_in(texts), sum(file.size for file in texts)

    relinked = crawled and opening["relink"]
    gained = any(changes["new_urls"] or changes["shortened"] for changes in merged)
    turned_away = {reason for changes in merged for reason in changes["rejected"]}
    # A full queue drains by itself. A domain's allowance grows only while the crawl gains something.
    capped = Reason.HOST_QUEUE_FULL in turned_away or (
        Reason.TOO_MANY_SUBDOMAINS in turned_away and (gained or not relinked)
    )
    came_nearer = any(changes["shortened"] for changes in merged) and totals[f"rejected:{Reason.TOO_DEEP}"] > 0
    scope_grew = bool(last and opening["inbox"] and gained and last.totals.get(f"rejected:{Reason.OUT_OF_SCOPE}"))
    return Round(
        round=work.round,
        kind=opening["kind"],
        started_at=opening["started_at"],
        finished_at=time.time(),
        ended_by=("outage" if sealed["outage"] else sealed["ended_by"]) if crawled else None,
        hosts=sum(slot["hosts"] for slot in plan["slots"]) if crawled else 0,
        requests=requests,
        pages=pages,
        new_urls=sum(changes["new_urls"] for changes in merged),
        new_texts=totals["texts"] - texts_before,
        outcomes=(work.result("erase_survey") or {}).get("counts") or (staged["outcomes"] if staged else {}),
        rejected=dict(rejected),
        seconds=seconds,
        totals={name: count for name, count in totals.items() if count},
        next_due_at=next_due_at(work.store),
        link_rules=opening["link_rules"] if relinked or last is None else last.link_rules,
        relink_due=capped or came_nearer or scope_grew or bool(last and last.relink_due and not relinked),
        outage=sealed["outage"] if crawled else None,
        cores=cores,
        checks=holdup.checks_of(work),
        decision=decision,
    )
