"""Dead letters, and other URLs by the reason that ended them."""

import difflib
import re
from dataclasses import dataclass

from crawler_lib.errors import InputError
from crawler_lib.records.rows import REVISITABLE
from crawler_lib.records.vocabulary import Reason
from crawler_lib.storage.inbox import RefreshRequest, RetryRequest
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import literal, rows


@dataclass(frozen=True)
class FailureGroup:
    reason: str
    host: str
    urls: int
    example: str


def failure_groups(store: Store, request: RetryRequest, limit: int) -> list[FailureGroup]:
    sql = (
        f"select reason, host, count(*) as urls, min(url) as example from frontier where {_condition(request)} "
        f"group by reason, host order by urls desc, reason, host limit {max(int(limit), 0)}"
    )
    return [FailureGroup(**row) for row in rows(store, "frontier", sql)]


def count_retryable(store: Store, request: RetryRequest) -> int:
    return _count(store, _condition(request))


def count_refreshable(store: Store, request: RefreshRequest) -> int:
    keys = [f"key_hi in ({', '.join(map(str, request.keys))})"] if request.keys else []
    host = [f"host = {literal(request.host)}"] if request.host else []
    return _count(store, " and ".join([REVISITABLE, *keys, *host]))


def _count(store: Store, condition: str) -> int:
    counted = rows(store, "frontier", f"select count(*) as urls from frontier where {condition}")
    return int(counted[0]["urls"]) if counted else 0


def _condition(request: RetryRequest) -> str:
    reason, host = request
    if reason is not None and reason not in list(Reason) and not re.fullmatch(r"http_\d{3}", reason):
        close = difflib.get_close_matches(reason, [str(known) for known in Reason], n=1)
        hint = f"Did you mean {close[0]}?" if close else "Reasons look like timeout or http_503."
        raise InputError(f"There is no reason {reason!r}. {hint}")
    ended_so = "status = 'failed'" if reason is None else f"status != 'queued' and reason = {literal(reason)}"
    return ended_so if host is None else f"{ended_so} and host = {literal(host)}"
