"""Tables and views by name."""

import logging
from collections.abc import Callable

from pyspark.sql import DataFrame

from crawler_lib.errors import InputError
from crawler_lib.frames import corpus, history, links, views
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import last_round, rows
from crawler_lib.tables.session import get_session

log = logging.getLogger("lakecrawl")

VIEWS: dict[str, tuple[Callable[..., DataFrame], tuple[str, ...]]] = {
    "corpus": (corpus.corpus, ("documents", "frontier", "labels", "duplicates", "ranks", "texts")),
    "exclusions": (corpus.exclusions, ("documents", "frontier", "labels", "duplicates", "ranks")),
    "links": (links.links, ("documents", "frontier")),
    "anchors": (links.anchors, ("documents", "frontier", "duplicates")),
    "broken_links": (links.broken_links, ("documents", "frontier")),
    "changed_content": (history.changed_content, ("documents", "removals", "frontier", "texts")),
    "changed_links": (history.changed_links, ("documents", "removals", "frontier")),
    "dead_letters": (views.dead_letters, ("frontier",)),
}


def open_table(store: Store, name: str, since: int | None, until: int | None) -> DataFrame:
    if name not in TABLES and name not in VIEWS:
        raise InputError(f"There is no table {name!r}. The tables and views are {', '.join([*TABLES, *VIEWS])}.")
    between = {"since": since or 0, "until": until} if name.startswith("changed_") else {}
    if not between and (since, until) != (None, None):
        raise InputError("Only changed_content and changed_links take since and until.")
    check_rounds(store, since, until)
    lake = Lake(get_session(store), store)
    if name in TABLES:
        return lake.table(name)
    view, sources = VIEWS[name]
    return view(*map(lake.table, sources), **between)


def check_rounds(store: Store, since: int | None, until: int | None = None) -> None:
    given = [number for number in (since, until) if number is not None]
    last = finished.round if given and (finished := last_round(store)) else 0
    if not all(type(number) is int and 0 <= number <= last for number in given) or given != sorted(given):
        raise InputError(
            f"Bad rounds {given}. Give numbers from 0 to the crawl's last, {last}, and the earlier as since."
        )
    if since and rows(store, "rounds", f"""select 1 from rounds where kind = 'reparse' and "round" > {since}"""):
        log.warning("What `reparse` did after round %s counts as no change. A full export has its texts.", since)
