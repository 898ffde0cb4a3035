"""Applies a reply to a queued URL's row. Redirects have their own rules, in `redirects`.

This is plain Python, since a fetch task needs it between two requests.
"""

from dataclasses import replace
from typing import Any

from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Reason, Status, http_reason
from crawler_lib.web.pacing import backoff_s
from crawler_lib.web.status import Event, Verdict, verdict_for

MAX_ATTEMPTS = 5
TOO_MANY_REQUESTS = http_reason(429)


REFUSALS_TO_WITHDRAW = 2  # one may be a firewall's whim
GONE_CODES = (404, 410, 451)
# Any other failure may pass, and leaves the last good text in the corpus.
_WITHDRAWN = (
    *map(http_reason, (204, *GONE_CODES)),
    *(Reason.ROBOTS_TXT, Reason.OPTED_OUT, Reason.OUTDATED, Reason.NOT_HTML, Reason.NOT_A_LISTING),
)
_NO_COPY: dict[str, Any] = dict.fromkeys(
    ("read_round", "text_hash", "etag", "last_modified", "body_hash", "terms", "parser", "sketch", "has_site_files")
)


def judge(http_status: int | None, error: str | None) -> Verdict:
    """The verdict on a reply that is not a redirect."""
    if error or http_status is None:
        return verdict_for(error or Event.QUEUED)
    return verdict_for(Event.FETCHED if has_page(http_status) else http_reason(http_status))


def with_verdict(entry: FrontierRow, verdict: Verdict, next_fetch_at: float | None = None) -> FrontierRow:
    return replace(entry, status=verdict.status, reason=verdict.reason, next_fetch_at=next_fetch_at)


def has_page(http_status: int) -> bool:
    """Whether a status code comes with a whole body. 204 and 205 have none, and 206 only a part."""
    return 200 <= http_status <= 203


def without_copy(entry: FrontierRow) -> FrontierRow:
    return replace(entry, **_NO_COPY)


def apply_fetch_result(entry: FrontierRow, verdict: Verdict, now: float, tries: int, charged: bool) -> FrontierRow:
    """The entry after its `tries`-th request of a round. `charged`: this round has already cost it an attempt."""
    is_refusal = verdict.status == Status.FAILED and str(verdict.reason).startswith("http_4")
    if is_refusal:
        entry = replace(entry, refusals=(entry.refusals or 0) + 1)
    elif entry.refusals and verdict.status != Status.QUEUED:
        entry = replace(entry, refusals=None)
    keeps_refusing = is_refusal and (entry.refusals or 0) >= REFUSALS_TO_WITHDRAW
    if verdict.status == Status.REDIRECTED or verdict.reason in _WITHDRAWN or keeps_refusing:
        entry = replace(without_copy(entry), checked_at=now)
    if verdict.status != Status.QUEUED:
        return with_verdict(entry, verdict)
    entry = replace(entry, attempts=entry.attempts + (not charged and verdict.reason != TOO_MANY_REQUESTS))
    if entry.attempts >= MAX_ATTEMPTS:
        return with_verdict(entry, verdict_for(str(verdict.reason), last_try=True))
    return with_verdict(entry, verdict, now + backoff_s(max(tries, entry.attempts)))
