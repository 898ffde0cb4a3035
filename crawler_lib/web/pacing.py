"""How long a host rests between the end of one request and the start of the next."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

MAX_JITTER_S = 0.5
MAX_SLOW_DELAY_S = 30.0
LONGEST_WAIT_S = 365 * 86_400.0  # keeps absurd Crawl-delay and Retry-After values inside a timestamp
FAILURES_TO_PARK = 5
FIRST_PARK_S = 300.0
LONGEST_PARK_S = 86_400.0
# A host that must rest longer than this leaves its round, and a crawl with nothing due sooner is `waiting`.
WORTH_WAITING_S = 60.0


def delay_s(least_s: float, crawl_delay_s: float, latency_s: float | None) -> float:
    """A host's delay: the greatest of the setting, its Crawl-delay, and twice its response time."""
    slowness_s = min(2 * (latency_s or 0), MAX_SLOW_DELAY_S)
    return min(max(least_s, crawl_delay_s, slowness_s), LONGEST_WAIT_S)


def jitter_s(delay: float, chance: float) -> float:
    """A random addition to a delay. `chance` is uniform in [0, 1), and a delay under a second gets less."""
    return chance * min(MAX_JITTER_S, delay / 2)


def smoothed_latency_s(before_s: float | None, sample_s: float) -> float:
    return sample_s if before_s is None else (before_s + sample_s) / 2


def backoff_s(failures: int) -> float:
    """The wait after failures in a row: 1, 2, 4 and then always 8 seconds."""
    return float(2 ** min(failures - 1, 3)) if failures else 0.0


def host_wait_s(failures: int) -> float:
    """A host's wait after failures in a row: the back-off, and from the fifth five minutes, doubling to a day."""
    if failures < FAILURES_TO_PARK:
        return backoff_s(failures)
    return min(FIRST_PARK_S * 2.0 ** min(failures - FAILURES_TO_PARK, 16), LONGEST_PARK_S)


def retry_after_s(value: str | None, now: float, server_date: str | None = None) -> float:
    """The wait that a Retry-After header asks for, or 0 where it is missing or unreadable."""
    if not value:
        return 0.0
    if re.fullmatch(r"\d+(\.\d+)?", value, re.ASCII):
        return min(float(value), LONGEST_WAIT_S)
    until = _http_date(value)
    if until is None:
        return 0.0
    # The server's clock may be behind ours: count from whichever gives the longer wait.
    return min(max(until - min(now, _http_date(server_date) or now), 0.0), LONGEST_WAIT_S)


def _http_date(value: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(value or "")
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
