"""Finds one URL's row in `frontier`, and one host's in `hosts`."""

from crawler_lib.records.arrow import from_table
from crawler_lib.records.bucket import quoted
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow
from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import select
from crawler_lib.tables.sql import literal
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import host_of, url_key


def has_key(url: str) -> str:
    return "key_hi = {} and key_lo = {}".format(*url_key(url))


def in_frontier(store: Store, url: str) -> str:
    """The condition for a URL in `frontier` or `pending`, whose files can be skipped by their domains."""
    return f"domain = {quoted(stored_domain(store, host_of(url)))} and {has_key(url)}"


def stored_domain(store: Store, host: str) -> str:
    return known.domain if (known := stored_host(store, host)) else domain_of(host, Control(store).suffix_list())


def stored_entry(store: Store, url: str) -> FrontierRow | None:
    return next(
        from_table(FrontierRow, select(store, f"select * from $frontier where {in_frontier(store, url)}")), None
    )


def stored_host(store: Store, name: str) -> Host | None:
    return next(from_table(Host, select(store, f"select * from $hosts where host = {literal(name)}")), None)
