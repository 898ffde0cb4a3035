"""How much of a large crawl `why` and `report` read. They run in one process, with no Spark."""

from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.queries import data_files, rows

MOST_URLS = 20_000_000
RECENT_PAGES = 1_000_000


def counted_urls(store: Store) -> int | None:
    """How many of the frontier's rows are read, or None if all are."""
    return MOST_URLS if is_large(store) else None


def is_large(store: Store) -> bool:
    """Whether the frontier is too large to be read whole, and with it the tables that have a row for each page."""
    return catalog.exists(store, "frontier") and rows_in(data_files(store, "frontier")) > MOST_URLS


def first_rows(table: str) -> str:
    """A table for a `from` clause: whole, unless it is large."""
    return f"(select * from ${table} limit {MOST_URLS}) {table}"


def first_recent_round(store: Store) -> int:
    """The first of the latest rounds that hold `RECENT_PAGES`, or 0 if it takes them all."""
    later = 'select "round", sum(pages) over (order by "round" desc) as pages from $rounds'
    return rows(store, f'select max("round") as first from ({later}) r where pages >= {RECENT_PAGES}')[0]["first"] or 0
