"""Decides a URL's status. `verdict_for` is the only function that does, for Python and Spark alike."""

from enum import StrEnum
from typing import NamedTuple

from crawler_lib.records.vocabulary import UNREADABLE_PDF, Reason, Status


class Event(StrEnum):
    """An outcome that leaves no reason in the URL's row."""

    QUEUED = "queued"
    FETCHED = "fetched"
    PARSED = "parsed"
    REDIRECTED = "redirected"
    ERASED = "erased"


class Verdict(NamedTuple):
    """A status and its reason. `queued` with a reason is a temporary failure, and the URL is tried again."""

    status: Status
    reason: str | None = None


_OUTCOMES: dict[Status, tuple[str, ...]] = {
    Status.QUEUED: (
        *(Event.QUEUED, Reason.TIMEOUT, Reason.DNS_FAILURE, Reason.UNREACHABLE, Reason.CONNECTION_FAILED),
        *(Reason.TLS_FAILURE, Reason.BAD_RESPONSE, Reason.TRUNCATED, Reason.OUTDATED),
    ),
    Status.FETCHED: (Event.FETCHED,),
    Status.PARSED: (Event.PARSED, Reason.NO_TEXT),
    Status.REDIRECTED: (Event.REDIRECTED, Reason.MOVED_PERMANENTLY, Reason.MOVED_TEMPORARILY, Reason.META_REFRESH),
    Status.BLOCKED: (Reason.ROBOTS_TXT, Reason.OPTED_OUT, Reason.ADDRESS_NOT_ALLOWED),
    Status.SKIPPED: (
        *(Reason.NOT_HTML, Reason.NOT_A_LISTING, Reason.TOO_LARGE, Reason.TOO_MANY_FEEDS, Reason.ENDS_SESSION),
        *(Reason.DENIED, Reason.OUT_OF_SCOPE, Reason.TOO_DEEP, Reason.HOST_PAGE_LIMIT, Reason.MIRROR),
        *(Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.NOT_AN_IMAGE, *UNREADABLE_PDF),
        *(Reason.FORGOTTEN, Reason.BARREN_PATTERN, Reason.BARREN_HOST, Reason.IGNORED_PARAMETER),
    ),
    Status.FAILED: (
        *(Reason.NO_SUCH_HOST, Reason.BAD_CERTIFICATE, Reason.LOGIN_FAILED, Reason.BAD_REDIRECT),
        *(Reason.REDIRECT_LOOP, Reason.TOO_MANY_REDIRECTS, Reason.PARSER_TIMEOUT, Reason.PARSER_CRASH),
    ),
    Status.DELETED: (Event.ERASED, Reason.FRONTIER_FULL),
}
TEMPORARY = _OUTCOMES[Status.QUEUED]
_STATUS_OF = {outcome: status for status, outcomes in _OUTCOMES.items() for outcome in outcomes}


def verdict_for(outcome: str, *, last_try: bool = False, guessed: bool = False) -> Verdict:
    """The status and reason of a URL after an outcome: an `Event`, a `Reason`, or `http_` and a code.

    A temporary failure is final on the `last_try`. A `guessed` URL never fails, because nobody said that it exists.
    """
    status = _STATUS_OF.get(outcome) or _http_status(int(outcome.removeprefix("http_")))
    if status == Status.QUEUED and last_try:
        status = Status.FAILED
    if status == Status.FAILED and guessed:
        status = Status.SKIPPED
    return Verdict(status, None if isinstance(outcome, Event) else outcome)


def _http_status(code: int) -> Status:
    if code in (404, 410):
        return Status.GONE
    if code in (408, 429) or code >= 500:
        return Status.QUEUED
    return Status.SKIPPED if code < 300 else Status.FAILED
