"""What the next round has to know of this one, beyond its counts."""

from collections import Counter
from dataclasses import replace

from crawler_lib.records.rounds import Carry, Round
from crawler_lib.records.vocabulary import Reason
from crawler_lib.stages.changes import Changes
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import revisit_due_at


def carry_on(work: Workspace, last: Round | None, merged: list[Changes], totals: Counter[str], requests: int) -> Carry:
    opening, scheduled, sealed = map(work.result, ("open", "schedule", "fetch"))
    crawled = opening["kind"] == "crawl"
    carry = replace(last.carry) if last else Carry(opening["link_rules"])
    carry.pages_at_mirrors = work.result("mirrors") or carry.pages_at_mirrors
    carry.erased = opening["forgotten"] if opening["kind"] == "forget" else carry.erased
    carry.revisit_at = revisit_due_at(work.store)

    saved = requests or any(changes["outcomes"] or changes["new_urls"] for changes in merged)
    if saved or not crawled or sealed["absent_slots"]:
        carry.idle_rounds = 0
    elif work.result("plan")["slots"] or not scheduled:
        carry.idle_rounds += 1

    if relinked := crawled and opening["relink"]:
        carry.link_rules, carry.relink_due = opening["link_rules"], False
    seeds_came = bool(last and opening["inbox"] and last.totals.get(f"rejected:{Reason.OUT_OF_SCOPE}"))
    carry.relink_due |= _gives_links_another_chance(merged, totals, relinked, seeds_came)

    if scheduled:
        carry.adopted = carry.adopted | scheduled["adopted"]
        carry.recrawl_rules, carry.refresh_at = scheduled["recrawl_rules"], scheduled["refresh_at"]
        carry.reschedule_due = False
    if crawled and (sealed["outcomes"] or requests) and not carry.reschedule_due:
        carry.reschedule_due = True
        soon = opening["started_at"] + opening["round_s"]
        carry.refresh_at = min(carry.refresh_at or soon, soon)
    return carry


def _gives_links_another_chance(merged: list[Changes], totals: Counter[str], relinked: bool, seeds_came: bool) -> bool:
    gained = any(changes["new_urls"] or changes["shortened"] for changes in merged)
    turned_away = {reason for changes in merged for reason in changes["rejected"]}
    # A full queue drains by itself. A domain's allowance grows only while the crawl gains something.
    capped = bool(turned_away & {Reason.HOST_QUEUE_FULL, Reason.FRONTIER_FULL}) or (
        Reason.TOO_MANY_SUBDOMAINS in turned_away and (gained or not relinked)
    )
    came_nearer = any(changes["shortened"] for changes in merged) and totals[f"rejected:{Reason.TOO_DEEP}"] > 0
    return capped or came_nearer or (seeds_came and gained)
