"""Tables and views by name, as Spark DataFrames or as SQL."""

from pyspark.sql import DataFrame

from crawler_lib.corpus import history
from crawler_lib.corpus.views import CORPUS, EXCLUSIONS
from crawler_lib.errors import InputError
from crawler_lib.frontier.link_views import ANCHORS, BROKEN_LINKS, LINKS
from crawler_lib.frontier.views import DEAD_LETTERS
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import last_round
from crawler_lib.tables.session import get_session
from crawler_lib.tables.sql import tables_in

VIEWS = {
    "corpus": CORPUS,
    "exclusions": EXCLUSIONS,
    "links": LINKS,
    "anchors": ANCHORS,
    "broken_links": BROKEN_LINKS,
    "dead_letters": DEAD_LETTERS,
}
HISTORY_VIEWS = {"changed_content": history.changed_content, "changed_links": history.changed_links}


def query_for(store: Store, name: str, since: int | None = None, until: int | None = None) -> str:
    """The query for a table or a view, which either engine can run."""
    if name in HISTORY_VIEWS:
        check_rounds(store, since, until)
        return HISTORY_VIEWS[name](since or 0, until)
    if name not in TABLES and name not in VIEWS:
        known = ", ".join([*TABLES, *VIEWS, *HISTORY_VIEWS])
        raise InputError(f"There is no table {name!r}. The tables and views are {known}.")
    if (since, until) != (None, None):
        raise InputError("Only changed_content and changed_links take since and until.")
    return VIEWS.get(name, f"select * from ${name}")


def open_table(store: Store, name: str, since: int | None, until: int | None) -> DataFrame:
    """A table as it is, or a view of the last finished round."""
    query = query_for(store, name, since, until)
    versions = {} if name in TABLES else published(store).versions
    lake = Lake(get_session(store), store)
    if name in TABLES:
        return lake.table(name)
    return lake.query(query, **{one: lake.table(one, versions.get(one)) for one in tables_in(query)})


def check_rounds(store: Store, since: int | None, until: int | None = None) -> None:
    given = [number for number in (since, until) if number is not None]
    last = finished.round if given and (finished := last_round(store)) else 0
    if not all(type(number) is int and 0 <= number <= last for number in given) or given != sorted(given):
        raise InputError(
            f"Bad rounds {given}. Give numbers from 0 to the crawl's last, {last}, and the earlier as since."
        )
