"""From the URLs that a crawl knows to its corpus, with each loss by its reason."""

from typing import NamedTuple

from crawler_lib.corpus.views import EXCLUSIONS
from crawler_lib.records.vocabulary import Status
from crawler_lib.reports.limits import first_rows, is_large
from crawler_lib.reports.wording import explain
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows


class Loss(NamedTuple):
    words: str
    urls: int


class Level(NamedTuple):
    name: str
    urls: int
    losses: list[Loss]  # on the way to the next level


def funnel(store: Store) -> list[Level]:
    # A page that has a text counts as parsed, also while it waits for another visit or fails one.
    sql = f"""
        select case when text_hash is null then status else 'parsed' end as status,
               case when text_hash is null then reason end as reason, count(*) as urls
        from {first_rows("frontier")} where kind = 'page' group by 1, 2 order by 3 desc
    """
    kinds = rows(store, sql)

    def lost(*statuses: Status) -> list[Loss]:
        return [
            Loss(explain(one["reason"]), one["urls"]) for one in kinds if one["status"] in statuses and one["reason"]
        ]

    queued = sum(one["urls"] for one in kinds if one["status"] == Status.QUEUED)
    steps = {
        "Known URLs": [Loss("still queued", queued), *lost(Status.BLOCKED)],
        "Tried": lost(Status.REDIRECTED, Status.GONE, Status.SKIPPED, Status.FAILED),
        "Parsed pages": lost(Status.PARSED),
        "Pages with text": [],
    }
    if not is_large(store):
        steps |= {"Pages with text": _left_out(store) if kinds else [], "Corpus": []}
    levels, count = [], sum(one["urls"] for one in kinds)
    for name, losses in steps.items():
        levels.append(Level(name, count, [loss for loss in losses if loss.urls]))
        count -= sum(loss.urls for loss in losses)
    return levels


def _left_out(store: Store) -> list[Loss]:
    signal = "case when exclusion = 'opt_out' then opt_outs[1]['name'] end"
    sql = f"""
        select exclusion, {signal} as signal, count(*) as urls from ({EXCLUSIONS}) e group by 1, 2 order by 3 desc, 1, 2
    """
    return [
        Loss(f"its site opts out ({row['signal']})" if row["signal"] else explain(row["exclusion"]), row["urls"])
        for row in rows(store, sql)
    ]
