"""The request that goes to a download thread, and the reply that comes back."""

import time
from dataclasses import dataclass, field, replace

from crawler_lib.records.rows import Header
from crawler_lib.records.vocabulary import Kind, Reason
from crawler_lib.web.redirects import REDIRECTS, location_of


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    timeout_s: float
    kind: str = Kind.PAGE
    # These two can hold secrets.
    headers: tuple[Header, ...] = field(default=(), repr=False)
    form: bytes | None = field(default=None, repr=False)  # makes it a POST
    any_kind: bool = False  # a page may turn out to be a listing, and a listing a page
    issuers: str = field(default="", repr=False)  # as PEM


@dataclass(slots=True)
class Reply:
    started_at: float
    ended_at: float = 0.0
    latency_s: float | None = None  # until the headers came
    address: str | None = None
    http_status: int | None = None
    headers: list[Header] = field(default_factory=list)
    body: bytes | None = None
    kind: str | None = None  # as its content shows
    media_type: str | None = None  # of a page
    error: str | None = None
    detail: str | None = None
    outage: bool = False  # the error is provably on our side
    refused_by_proxy: bool = False
    issuer_url: str | None = None  # of a certificate that could not be verified for want of its issuer

    def header(self, name: str) -> str | None:
        return next((value for field_name, value in self.headers if field_name == name), None)

    def crashed(self, traceback: str) -> "Reply":
        """This reply without what could not be read. It keeps the headers that pace its host."""
        pacing = [header for header in self.headers if header.name in ("retry-after", "date")]
        return replace(self, headers=pacing, body=None, issuer_url=None, error=Reason.PARSER_CRASH, detail=traceback)

    def location(self, url: str) -> str | None:
        """Where this reply to `url` redirects, if it does."""
        return location_of(self.header("location"), url) if self.http_status in REDIRECTS else None


class FetchError(Exception):
    """A failure of the network or the site. It becomes a row with a reason, and never leaves the fetcher."""

    def __init__(self, reason: str, detail: str | None = None, *, outage: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.detail, self.outage = reason, detail, outage


class ProxyRefusalError(FetchError):
    """The proxy will not connect us to this host or port. It is our outage if it does so for all."""


class SteadyClock:
    """Seconds since the epoch that never jump, so that setting the system's clock cannot rush a host."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def __call__(self) -> float:
        return time.monotonic() + self._offset
