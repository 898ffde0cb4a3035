"""Dead letters, and other URLs by the reason that ended them."""

from dataclasses import dataclass

from crawler_lib.frontier.inbox import RetryRequest
from crawler_lib.frontier.requeue import retry_condition
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows


@dataclass(frozen=True)
class FailureGroup:
    reason: str
    host: str
    urls: int
    example: str


def failure_groups(store: Store, request: RetryRequest, limit: int, frontier: str = "$frontier") -> list[FailureGroup]:
    sql = (
        f"select reason, host, count(*) as urls, min(url) as example from {frontier} where {retry_condition(request)} "
        f"group by reason, host order by urls desc, reason, host limit {max(int(limit), 0)}"
    )
    return [FailureGroup(**row) for row in rows(store, sql)]
