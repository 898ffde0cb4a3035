"""Explains why a URL is not in the frontier."""

import time
from collections.abc import Iterator

import pyarrow.compute as pc

from crawler_lib.frontier.inbox import Inbox, is_seeds
from crawler_lib.frontier.pending_work import pending_work
from crawler_lib.records.arrow import from_table
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Document
from crawler_lib.records.vocabulary import Kind, Reason
from crawler_lib.reports.limits import first_recent_round
from crawler_lib.reports.lookup import in_frontier, stored_domain, stored_host
from crawler_lib.reports.wording import explain
from crawler_lib.settings.model import Settings
from crawler_lib.settings.patterns import first_match
from crawler_lib.storage.parquet import read_table
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows, select
from crawler_lib.tables.sql import literal
from crawler_lib.web.aim import pattern_refusal
from crawler_lib.web.discovery import Discovery
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.scope import is_host_in_scope, is_page_in_scope
from crawler_lib.web.traps import trap_in
from crawler_lib.web.urls import host_of, url_key

MOST_SOURCES = 5
MOST_FOLDERS = 10


def never_queued(store: Store, settings: Settings, url: str) -> Iterator[str]:
    for key in filter(is_seeds, Inbox(store).pending()):
        if read_table(store, key, ["key_hi"]).filter(pc.field("key_hi") == url_key(url)[0]).num_rows:
            yield "It is a seed in the inbox, and the next round queues it."
            return
    for link in rows(store, f"select found_on from $pending where {in_frontier(store, url)} order by depth limit 1"):
        yield f"It was found on {link['found_on']}, and is judged when its bucket of the frontier has its turn."
        return
    sources = list(_sources(store, url, first := first_recent_round(store)))
    yield "It was never queued."
    yield from (f"It is linked from {source.url}, at depth {source.depth}." for source in sources)
    refusals = [Discovery(settings).refusal(source) for source in sources]
    host = stored_host(store, host_of(url))
    reason = trap_in(url, settings.max_url_length) or pattern_refusal(settings, url, Kind.PAGE, 1)
    reason = reason or _out_of_scope(store, settings, url, host)
    if reason := reason or (refusals[0] if refusals and all(refusals) else None):
        yield f"The rule that stops it: {explain(reason)}."
        yield from aim_details(settings, reason, url, host)
    elif sources and pending_work(store, settings, time.time()).relink:
        yield "The next `lakecrawl run` judges that link."
    elif sources:
        capped = Reason.HOST_QUEUE_FULL if host else Reason.TOO_MANY_SUBDOMAINS
        made_room = f", or {explain(Reason.FRONTIER_FULL)}" * bool(settings.max_queued)
        yield f"Unless the round that found it is still open, {explain(capped)}{made_room}."
    if not sources:
        since = f" since round {first}" if first > 1 else ""
        yield f"No page that the crawl has parsed{since} links to it. To crawl it anyway, add it with `lakecrawl seed`."


def aim_details(settings: Settings, reason: str | None, url: str, host: Host | None) -> Iterator[str]:
    """The patterns or the folders that have turned a URL away."""
    if reason == Reason.EXCLUDED and (pattern := first_match(settings.exclude, url)):
        yield f"The pattern: --exclude {pattern}"
    elif reason == Reason.NOT_INCLUDED and settings.include:
        yield f"The patterns: {' '.join(f'--include {pattern}' for pattern in settings.include)}"
    elif reason == Reason.OUT_OF_SCOPE and settings.scope == "path" and host and host.folders:
        yield f"The folders of its host's seeds: {', '.join(f'{one}/' for one in sorted(host.folders)[:MOST_FOLDERS])}"


def _sources(store: Store, url: str, first_round: int) -> Iterator[Document]:
    """The shallowest documents that link to a URL, under either scheme."""
    twins = ", ".join(literal(f"{scheme}://{url.partition('://')[2]}") for scheme in ("http", "https"))
    columns = "key_hi, key_lo, url, host, depth, redirects, fetched_at, status, directives"
    recent = f'$documents where "round" >= {first_round}'
    naming = (
        f"select {columns} from (select {columns}, unnest({name}) as link from {recent}) where link['url'] in ({twins})"
        for name in ("links", "listed")
    )
    latest = "row_number() over (partition by key_hi order by fetched_at desc) = 1"
    sql = (
        f"select * from ({' union all '.join(naming)}) qualify {latest} "
        f"order by depth, redirects >= {MAX_HOPS}, url limit {MOST_SOURCES}"
    )
    return from_table(Document, select(store, sql))


def _out_of_scope(store: Store, settings: Settings, url: str, host: Host | None) -> Reason | None:
    domain = literal(stored_domain(store, host_of(url)))
    is_host_in = is_host_in_scope(
        settings.scope,
        host_has_seed=bool(host and host.seeded),
        domain_has_seed=bool(rows(store, f"select host from $hosts where seeded and domain = {domain} limit 1")),
    )
    folders = (host and host.folders) or ()
    return None if is_host_in and is_page_in_scope(settings.scope, url, set(folders)) else Reason.OUT_OF_SCOPE
