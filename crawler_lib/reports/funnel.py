"""From the URLs that a crawl knows to its corpus, with each loss by its reason."""

from collections import Counter
from typing import NamedTuple

from crawler_lib.records.vocabulary import Exclusion, Status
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
    sql = """
        select case when text_hash is null then status else 'parsed' end as status,
               case when text_hash is null then reason end as reason, count(*) as urls
        from frontier where kind = 'page' group by 1, 2 order by 3 desc
    """
    kinds = rows(store, "frontier", sql)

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
    """Of the pages that curation has not seen, only opt-outs, restricted ones and exact copies are known."""
    sql = """
        select coalesce(d.opt_outs[1]['name'], case when d.restricted then 'restricted' end, u.exclusion) as why,
               cardinality(d.opt_outs) > 0 as opts_out,
               count(*) as urls, count(distinct f.text_hash) as texts
        from frontier f
        join documents d on d.key_hi = f.key_hi and d.key_lo = f.key_lo and d."round" = f.read_round
        left join duplicates u on u.key_hi = f.key_hi and u.key_lo = f.key_lo and u.text_hash = f.text_hash
        where f.text_hash is not null
        group by 1, 2
    """
    lost = Counter[str]()
    for kind in rows(store, "frontier documents duplicates", sql):
        if kind["why"] is None:
            lost[explain(Exclusion.SAME_TEXT)] += kind["urls"] - kind["texts"]
        else:
            lost[f"its site opts out ({kind['why']})" if kind["opts_out"] else explain(kind["why"])] += kind["urls"]
    return [Loss(*loss) for loss in lost.most_common()]
