"""Tables and views by name."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from crawler_lib.errors import InputError
from crawler_lib.frames import corpus, views
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.session import get_session

VIEWS: dict[str, tuple[Callable[..., DataFrame], tuple[str, ...]]] = {
    "corpus": (corpus.corpus, ("documents", "frontier", "labels", "duplicates", "texts")),
    "exclusions": (corpus.exclusions, ("documents", "frontier", "labels", "duplicates")),
    "links": (views.links, ("documents", "frontier")),
    "dead_letters": (views.dead_letters, ("frontier",)),
}


def open_table(store: Store, name: str) -> DataFrame:
    if name not in TABLES and name not in VIEWS:
        raise InputError(f"There is no table {name!r}. The tables and views are {', '.join([*TABLES, *VIEWS])}.")
    lake = Lake(get_session(store), store)
    if name in TABLES:
        return lake.table(name)
    view, sources = VIEWS[name]
    return view(*map(lake.table, sources))
