"""A crawl's state and counts, from the last row of `rounds` and the driver's live status."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from crawler_lib.focus.lesson import wanted_by_round
from crawler_lib.frontier.inbox import is_seeds
from crawler_lib.frontier.pending_work import PendingWork, pending_work
from crawler_lib.records.vocabulary import Status
from crawler_lib.settings.model import Settings
from crawler_lib.storage import blocked_round, lease, steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.parquet import describe_whole, rows_in
from crawler_lib.storage.store import Store

STATES = ("running", "finished", "waiting", "paused", "stopped", "blocked")


@dataclass(frozen=True)
class CrawlStatus:
    """What `lakecrawl status` shows. docs/commands.md describes the fields."""

    state: str
    detail: str
    rounds: int
    stage: str | None
    urls: dict[str, int]
    requests: int
    pages: int
    texts: int
    pages_per_s: float
    hosts: int
    rejected: dict[str, int]
    next_due_at: str | None
    text_bytes: int
    average_pages_per_s: float
    checks: list[dict[str, Any]]
    revisited: int
    changed: int
    listings: int
    images: int
    skipped_pdfs: int
    answers: dict[str, int]
    last_progress_at: str | None
    wanted_by_round: list[dict[str, int]]


def read_status(store: Store, settings: Settings) -> CrawlStatus:
    control, running = Control(store), lease.is_held(store)
    pending = pending_work(store, settings, now := time.time())
    last, live = pending.last, control.status() if running else {}
    if live.get("round") != pending.work.round:
        live = {}
    totals = last.totals if last else {}
    moved = _from_inbox(store, pending)
    urls = {str(one): totals.get(one, 0) + moved.get(one, 0) for one in Status if one != Status.DELETED}
    # These two are derived from the open round, and cost the frontier no write.
    urls["fetched"], urls["fetching"] = live.get("fetched", 0), live.get("hosts", 0)
    urls["queued"] = max(urls["queued"] - urls["fetched"] - urls["fetching"], 0)
    state, detail = _state(pending, running, control.is_paused())
    due_at = None if pending.wait_s is None else now + pending.wait_s
    pages = totals.get("pages", 0) + urls["fetched"]
    seconds = totals.get("milliseconds", 0) / 1000 + live.get("round_s", 0)
    checks = blocked_round.checks_of(pending.work) or (last.checks if last else [])
    return CrawlStatus(
        state=state,
        detail=detail,
        rounds=last.round if last else 0,
        stage=live.get("stage"),
        urls=urls,
        requests=totals.get("requests", 0),
        pages=pages,
        texts=totals.get("texts", 0),
        pages_per_s=round(live.get("pages_per_s", 0.0), 1),
        hosts=live.get("hosts", 0),
        rejected={name.partition(":")[2]: count for name, count in totals.items() if name.startswith("rejected:")},
        next_due_at=_as_text(due_at),
        text_bytes=totals.get("text_bytes", 0),
        average_pages_per_s=round(pages / seconds, 2) if seconds else 0.0,
        checks=[check._asdict() for check in checks],
        revisited=totals.get("revisited", 0),
        changed=totals.get("changed", 0),
        listings=totals.get("listings", 0),
        images=totals.get("images", 0),
        skipped_pdfs=totals.get("skipped_pdfs", 0),
        answers={name.partition(":")[2]: count for name, count in totals.items() if name.startswith("answers:")},
        last_progress_at=_as_text(live.get("moved_at") or (last.finished_at if last else None)),
        wanted_by_round=wanted_by_round(store, settings.focus),
    )


def _as_text(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def _from_inbox(store: Store, pending: PendingWork) -> dict[str, int]:
    """How seeds and retries move the counts of the last round. Those that wait count as new, though some may not be."""
    taken, waiting = pending.work.result(steps.INBOX), set(filter(is_seeds, pending.inbox))
    if taken and (opening := pending.work.result(steps.OPEN)):
        waiting -= set(opening.inbox)
    moved = Counter(taken.statuses if taken else {})
    moved[Status.QUEUED] += rows_in(describe_whole(store, waiting))  # the driver may just have taken some
    return moved


def _state(pending: PendingWork, running: bool, paused: bool) -> tuple[str, str]:
    if running:
        return ("paused", "the driver is saving its round") if paused else ("running", f"round {pending.work.round}")
    why_blocked, unfinished = blocked_round.why_blocked(pending.work), _unfinished(pending)
    if paused:
        return "paused", "; ".join(filter(None, ("no request is made until it is resumed", why_blocked or unfinished)))
    if why_blocked:
        return "blocked", why_blocked
    if unfinished:
        return "stopped", unfinished
    if pending.has_work or pending.last is None:
        return "stopped", "there is work to do, and no driver is running"
    if pending.due_in_s is not None:
        return "waiting", "the queued URLs are on hosts that failed, asked for a long delay, or whose region is down"
    if pending.refresh_in_s is not None:
        return "waiting", "no URL is due for another visit yet"
    return "finished", "the page target is reached" if pending.pages_left == 0 else "no URL is left"


def _unfinished(pending: PendingWork) -> str | None:
    if pending.forget:
        return "an erasure is not finished, and the next run or `lakecrawl forget` finishes it"
    if pending.work.is_done(steps.OPEN):
        return f"round {pending.work.round} is still open, and the next run finishes it"
    return None
