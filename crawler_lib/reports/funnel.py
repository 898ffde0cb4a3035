"""From the URLs that a crawl knows to its corpus, with each loss by its reason."""

from typing import NamedTuple

from crawler_lib.records.vocabulary import Status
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
    kinds = rows(
        store, "frontier", "select status, reason, count(*) as urls from frontier group by 1, 2 order by 3 desc"
    )

    def lost(*statuses: Status) -> list[Loss]:
        return [
            Loss(explain(one["reason"]), one["urls"]) for one in kinds if one["status"] in statuses and one["reason"]
        ]

    queued = sum(one["urls"] for one in kinds if one["status"] == Status.QUEUED)
    steps = {
        "Known URLs": [Loss("still queued", queued), *lost(Status.BLOCKED)],
        "Tried": lost(Status.REDIRECTED, Status.GONE, Status.SKIPPED, Status.FAILED),
        "Parsed pages": lost(Status.PARSED),
        "Pages with text": _left_out(store) if kinds else [],
        "Corpus": [],
    }
    levels, count = [], sum(one["urls"] for one in kinds)
    for name, losses in steps.items():
        levels.append(Level(name, count, [loss for loss in losses if loss.urls]))
        count -= sum(loss.urls for loss in losses)
    return levels


def _left_out(store: Store) -> list[Loss]:
    sql = "select count(text_hash) - count(distinct text_hash) as urls from frontier where status = 'parsed'"
    return [Loss("another URL has the same text", rows(store, "frontier", sql)[0]["urls"])]
