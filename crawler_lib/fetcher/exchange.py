"""What goes to a download thread, and what comes back."""

import time
from dataclasses import dataclass, field

from crawler_lib.records.rows import Header


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    timeout_s: float
    kind: str = "page"  # as in `pages`
    cookie: str | None = None


@dataclass(slots=True)
class Reply:
    started_at: float
    ended_at: float = 0.0
    latency_s: float | None = None  # until the headers came
    address: str | None = None
    http_status: int | None = None
    headers: list[Header] = field(default_factory=list)
    body: bytes | None = None
    error: str | None = None
    detail: str | None = None
    outage: bool = False  # the error is provably on our side

    def header(self, name: str) -> str | None:
        return next((value for field_name, value in self.headers if field_name == name), None)


class FetchError(Exception):
    """What the web did wrong. It ends as a row with a reason, and never leaves this package."""

    def __init__(self, reason: str, detail: str | None = None, *, outage: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.detail, self.outage = reason, detail, outage


class SteadyClock:
    """Seconds since the epoch that never jump, so that setting the system's clock cannot rush a host."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def __call__(self) -> float:
        return time.monotonic() + self._offset
