"""A round that failed a check stays open and unpublished, until an operator decides what becomes of it."""

from crawler_lib.records.rounds import Check
from crawler_lib.records.vocabulary import OWN_NETWORK, Decision
from crawler_lib.storage import steps
from crawler_lib.storage.slot_results import drop_parsed
from crawler_lib.storage.workspace import Workspace

_DECISION = "decision.json"


def checks_of(work: Workspace) -> list[Check]:
    return work.result(steps.CHECK) or []


def broken_invariants(work: Workspace) -> list[str]:
    return [check.name for check in checks_of(work) if check.blocks and not check.passed]


def is_only_an_outage(work: Workspace) -> bool:
    return broken_invariants(work) == [OWN_NETWORK]


def why_blocked(work: Workspace) -> str | None:
    broken = broken_invariants(work)
    if not broken or decision_on(work):
        return None
    if is_only_an_outage(work):
        return str(work.required(steps.FETCH).outage)
    return f"round {work.round} failed the check{'s' if len(broken) > 1 else ''} {', '.join(broken)}"


def decision_on(work: Workspace) -> Decision | None:
    word = work.store.get(work.key(_DECISION))
    return Decision(word) if word else None


def decide(work: Workspace, decision: Decision) -> None:
    """Record the operator's decision.

    After an outage, `retry` is stored as `accept`, because the fetched pages are good and the rest are still queued.
    """
    keeps = decision == Decision.RETRY and is_only_an_outage(work)
    work.store.put(work.key(_DECISION), Decision.ACCEPT if keeps else decision)


def start_retry(work: Workspace) -> None:
    """Drop the results of the steps after `store`, so that they run again."""
    for step in (steps.CHECK, steps.STAGE, steps.PARSE):
        work.reset(step)
    drop_parsed(work)
    work.store.delete(work.key(_DECISION))
