"""The hosts that answer with errors or not at all, and the URLs that wait for them."""

from collections import defaultdict
from typing import Any

from crawler_lib.records.vocabulary import Reason
from crawler_lib.reports.limits import first_recent_round
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal
from crawler_lib.web.status import TEMPORARY

_PASSING_ERRORS = ", ".join(f"'{reason}'" for reason in Reason if reason in TEMPORARY)


def failing_hosts(store: Store, most: int) -> list[dict[str, Any]]:
    """Each with its `errors` of the latest rounds by reason, its `queued` URLs, and its `next_allowed_at`."""
    errors = f"""
        select host, coalesce(error, concat('http_', cast(http_status as string))) as reason, count(*) as requests
        from $pages
        where "round" >= {first_recent_round(store)}
              and (error in ({_PASSING_ERRORS}) or http_status in (408, 429) or http_status >= 500)
        group by 1, 2
    """
    hosts = rows(
        store,
        f"""
        select h.host, queued, next_allowed_at, last_error, coalesce(requests, 0) as requests,
               count(*) over () as of_all
        from $hosts h
        left join (select host, sum(requests) as requests from ({errors}) e group by 1) e on h.host = e.host
        where requests > 0 or (last_error is not null and queued > 0)
        order by last_error is null, queued desc, 5 desc, 1 limit {most}
        """,
    )
    by_host = defaultdict[str, dict[str, int]](dict)
    names = ", ".join(literal(one["host"]) for one in hosts)
    for row in rows(store, f"select * from ({errors}) e where host in ({names}) order by 3 desc") if hosts else ():
        by_host[row["host"]][row["reason"]] = row["requests"]
    return [one | {"errors": by_host[one["host"]]} for one in hosts]
