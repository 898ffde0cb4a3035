"""What a reply makes of a queued URL. Redirects have their own rules, in `redirects`."""

from dataclasses import replace
from typing import Any, NamedTuple

from crawler_lib.records.rows import Entry
from crawler_lib.records.vocabulary import Reason, Status, http_reason
from crawler_lib.web.pacing import backoff_s

MAX_ATTEMPTS = 5
TOO_MANY_REQUESTS = http_reason(429)

_FINAL_ERRORS: dict[str, Status] = {
    Reason.ADDRESS_NOT_ALLOWED: Status.BLOCKED,
    Reason.NOT_HTML: Status.SKIPPED,
    Reason.TOO_LARGE: Status.SKIPPED,
    Reason.NOT_A_LISTING: Status.SKIPPED,
    Reason.LOGIN_FAILED: Status.FAILED,
    Reason.BAD_CERTIFICATE: Status.FAILED,
    Reason.NO_SUCH_HOST: Status.FAILED,
}

# Any other failure may pass, and leaves the last good text in the corpus.
_WITHDRAWN = (*map(http_reason, (204, 404, 410)), Reason.ROBOTS_TXT, Reason.NOT_HTML, Reason.NOT_A_LISTING)
_NO_COPY: dict[str, Any] = dict.fromkeys(
    ("read_round", "text_hash", "etag", "last_modified", "body_hash", "terms", "parser", "sketch")
)


class Verdict(NamedTuple):
    """`queued` means a passing failure: the host backs off, and the URL is tried again."""

    status: Status
    reason: str | None = None


def judge(http_status: int | None, error: str | None) -> Verdict:
    if error or http_status is None:
        return Verdict(_FINAL_ERRORS.get(error or "", Status.QUEUED), error)
    if has_page(http_status):
        return Verdict(Status.FETCHED)
    reason = http_reason(http_status)
    if http_status in (404, 410):
        return Verdict(Status.GONE, reason)
    if http_status in (408, 429) or http_status >= 500:
        return Verdict(Status.QUEUED, reason)
    return Verdict(Status.SKIPPED if http_status < 300 else Status.FAILED, reason)


def has_page(http_status: int) -> bool:
    """204 and 205 have no body, and 206 only part of one."""
    return 200 <= http_status <= 203


def without_copy(entry: Entry) -> Entry:
    return replace(entry, **_NO_COPY)


def after(entry: Entry, verdict: Verdict, now: float, tries: int, charged: bool) -> Entry:
    """The entry after its `tries`-th request of a round. `charged`: this round has already cost it an attempt."""
    if verdict.status == Status.REDIRECTED or verdict.reason in _WITHDRAWN:
        entry = replace(without_copy(entry), checked_at=now)
    if verdict.status != Status.QUEUED:
        return replace(entry, status=verdict.status, reason=verdict.reason, next_fetch_at=None)
    attempts = entry.attempts + (not charged and verdict.reason != TOO_MANY_REQUESTS)
    if attempts >= MAX_ATTEMPTS:
        return replace(entry, status=Status.FAILED, reason=verdict.reason, attempts=attempts, next_fetch_at=None)
    due_at = now + backoff_s(max(tries, attempts))
    return replace(entry, status=Status.QUEUED, reason=verdict.reason, attempts=attempts, next_fetch_at=due_at)
