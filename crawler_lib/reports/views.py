"""The tables and views by name, each as a query that either engine can run."""

from crawler_lib.corpus import history
from crawler_lib.corpus.views import CORPUS, EXCLUSIONS
from crawler_lib.errors import InputError
from crawler_lib.frontier.link_views import ANCHORS, BROKEN_LINKS, IMAGES, LINKS
from crawler_lib.frontier.views import DEAD_LETTERS
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.queries import last_round

VIEWS = {
    "corpus": CORPUS,
    "exclusions": EXCLUSIONS,
    "links": LINKS,
    "anchors": ANCHORS,
    "broken_links": BROKEN_LINKS,
    "dead_letters": DEAD_LETTERS,
    "images": IMAGES,
}
# The view `corpus` is current to the last round, and hides the table, which is as of the last curation.
STORED = [name for name in TABLES if name not in VIEWS]
HISTORY_VIEWS = {"changed_content": history.changed_content, "changed_links": history.changed_links}


def query_for(store: Store, name: str, since: int | None = None, until: int | None = None) -> str:
    """The query for a table or a view, which either engine can run."""
    if name in HISTORY_VIEWS:
        check_rounds(store, since, until)
        return HISTORY_VIEWS[name](since or 0, until)
    if name not in TABLES and name not in VIEWS:
        known = ", ".join([*STORED, *VIEWS, *HISTORY_VIEWS])
        raise InputError(f"There is no table {name!r}. The tables and views are {known}.")
    if (since, until) != (None, None):
        raise InputError("Only changed_content and changed_links take since and until.")
    return VIEWS.get(name, f"select * from ${name}")


def check_rounds(store: Store, since: int | None, until: int | None = None) -> None:
    given = [number for number in (since, until) if number is not None]
    last = finished.round if given and (finished := last_round(store)) else 0
    if not all(type(number) is int and 0 <= number <= last for number in given) or given != sorted(given):
        raise InputError(
            f"Bad rounds {given}. Give numbers from 0 to the crawl's last, {last}, and the earlier as since."
        )
