"""Computes the driver state that is saved in the `rounds` row and read by the next round."""

from collections import Counter
from dataclasses import replace

from crawler_lib.records.rounds import DriverState, Round
from crawler_lib.records.vocabulary import Reason
from crawler_lib.storage import steps
from crawler_lib.storage.steps import Changes
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.queries import data_files, revisit_due_at


def next_driver_state(
    work: Workspace, last: Round | None, merged: list[Changes], totals: Counter[str], requests: int
) -> DriverState:
    opening, scheduled, sealed = work.required(steps.OPEN), work.result(steps.SCHEDULE), work.result(steps.FETCH)
    state = replace(last.carry) if last else DriverState(opening.link_rules)
    state.pages_at_mirrors = work.result(steps.MIRRORS) or state.pages_at_mirrors
    state.erased = opening.forgotten if opening.kind == "forget" else state.erased
    state.bucket = plan.bucket if (plan := work.result(steps.PLAN)) else state.bucket
    if any(changes.pending is not None for changes in merged):
        state.links_pending = bool(data_files(work.store, "pending"))
    state.revisit_at = revisit_due_at(work.store)

    saved = requests or any(changes.outcomes or changes.new_urls for changes in merged)
    if saved or not sealed or sealed.absent_slots or opening.relink_last:
        state.idle_rounds = 0
    elif work.required(steps.PLAN).slots or not scheduled:
        state.idle_rounds += 1

    if relinked := opening.kind == "crawl" and opening.relink:
        state.link_rules, state.relinked_to = opening.link_rules, opening.relink_last or 0
        state.relink_due &= opening.relink_after > 0  # what came up during a pass needs another
    if opening.kind == "import" and any(changes.outcomes for changes in merged):  # its links are still to be judged
        state.relinked_to = state.relinked_to or work.round - 1
        state.link_rules = state.link_rules if state.relinked_to else ""  # which has all rounds judged
    state.compacted_to = work.round if opening.kind == "compact" else state.compacted_to
    seeds_came = bool(last and opening.inbox and last.totals.get(f"rejected:{Reason.OUT_OF_SCOPE}"))
    state.relink_due |= _needs_relink(merged, totals, relinked, seeds_came)

    if scheduled:
        state.adopted = state.adopted | scheduled.adopted
        state.recrawl_rules, state.refresh_at = scheduled.recrawl_rules, scheduled.refresh_at
        state.reschedule_due = False
    if sealed and (sealed.outcomes or requests) and not state.reschedule_due:
        state.reschedule_due = True
        soon = opening.started_at + opening.round_s
        state.refresh_at = min(state.refresh_at or soon, soon)
    return state


def _needs_relink(merged: list[Changes], totals: Counter[str], relinked: bool, seeds_came: bool) -> bool:
    gained = any(changes.new_urls or changes.shortened for changes in merged)
    turned_away = {reason for changes in merged for reason in changes.rejected}
    # A full queue drains by itself. A domain's allowance grows only while the crawl gains something.
    capped = bool(turned_away & {Reason.HOST_QUEUE_FULL, Reason.FRONTIER_FULL}) or (
        Reason.TOO_MANY_SUBDOMAINS in turned_away and (gained or not relinked)
    )
    came_nearer = any(changes.shortened for changes in merged) and totals[f"rejected:{Reason.TOO_DEEP}"] > 0
    return capped or came_nearer or (seeds_came and gained)
