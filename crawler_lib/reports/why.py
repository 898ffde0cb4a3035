"""`lakecrawl why`: explains what became of a URL."""

import time
from collections.abc import Iterator

from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.records.arrow import from_table
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.records.vocabulary import Kind, Reason, Source, Status, Via
from crawler_lib.reports.estimate import explain_estimate
from crawler_lib.reports.exclusion import corpus_status
from crawler_lib.reports.limits import first_recent_round, is_large
from crawler_lib.reports.lookup import has_key, stored_entry, stored_host
from crawler_lib.reports.never_queued import aim_details, never_queued
from crawler_lib.reports.wording import explain, moment, printable
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows, select
from crawler_lib.tables.sql import literal
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.robots import Robots
from crawler_lib.web.urls import normalize_url, split_origin

MOST_REQUESTS = 30
MOST_SEEDS = 20
_FOUND: dict[str, str] = {
    Via.SEED: "It is a seed",
    Via.CRAWL: "It is a seed from an earlier crawl",
    Via.LINK: "It was linked from",
    Via.REDIRECT: "A redirect led to it from",
    Via.SITEMAP: "It is in the sitemap",
    Via.FEED: "It is in the feed",
    Via.ROBOTS: "It is named by",
    Via.FIELD: "It is an image of",
    Via.IMPORT: "It was imported from a WARC file",
    Via.GUESS: "It is the usual place of a sitemap",
}


def explain_url(store: Store, settings: Settings, text: str) -> str:
    if not (forms := seed_forms(text)):
        return printable(f"{without_password(text)!r} is not an http(s) URL, so it is never crawled.")
    url, entry = forms[0], stored_entry(store, forms[0])
    if forgotten(settings.forgotten).covers(url):
        return f"It is not kept: {explain(Reason.FORGOTTEN)}."
    lines = [f"Normal form: {entry.url if entry else url}"]
    lines += _known(store, settings, entry) if entry else never_queued(store, settings, url)
    if settings.focus and (entry is None or entry.status == Status.QUEUED):
        lines += explain_estimate(store, url)
    return printable("\n".join(lines))


def explain_seeds(store: Store) -> list[str]:
    """A line for each of the first seeds, for a crawl that gave no text."""
    seeds = select(store, f"select * from $frontier where depth = 0 order by url limit {MOST_SEEDS}")
    return [
        printable(f"{seed.url}: {_describe_status(seed, stored_host(store, seed.host))}")
        for seed in from_table(FrontierRow, seeds)
    ]


def _known(store: Store, settings: Settings, entry: FrontierRow) -> Iterator[str]:
    host = stored_host(store, entry.host)
    yield f"{_FOUND[entry.found_via]} {entry.found_on or ''}".strip() + f", at depth {entry.depth}."
    columns = "url, host, kind, fetched_at, elapsed_s, http_status, error, detail, redirect_to, source"
    first = first_recent_round(store)
    rounds = f'("round" >= {first} or "round" in ({entry.fetch_round or 0}, {entry.read_round or 0}))'
    sql = f"select {columns} from $pages where {rounds} and {has_key(entry.url)} order by fetched_at desc"
    requests = list(from_table(Page, select(store, f"{sql} limit {MOST_REQUESTS}")))
    heading = f"Its last request, and those since round {first}:" if first > 1 else "Requests:"
    yield heading if requests else "It has not been requested."
    for page in reversed(requests):
        parts = (page.http_status, page.error, page.detail, page.source == Source.STORE and "unchanged")
        answer = ", ".join(str(part) for part in parts if part)
        yield f"  {moment(page.fetched_at)}  {page.url}  {answer}"
    yield f"Now: {_describe_status(entry, host)}."
    yield from _schedule(store, entry)
    yield from aim_details(settings, entry.reason, normalize_url(entry.final_url or "") or entry.url, host)
    if entry.reason == Reason.NOT_INCLUDED and entry.depth == 0:
        yield "As a seed it is read for its links, but its text is not kept."
    origin, target = split_origin(entry.final_url or entry.request_url or entry.url)
    if entry.reason == Reason.ROBOTS_TXT and host:
        rules = next((copy.rules for copy in host.robots if copy.origin == origin), "")
        if rule := Robots(rules).deciding_rule(target):
            yield f"The rule in {origin}/robots.txt: {rule.line}"
    if entry.reason == Reason.MIRROR:
        for row in rows(store, f"select * from $mirrors where host = {literal(entry.host)}"):
            yield f"By their {row['seen_by']}, {row['pages']:,} pages of its host are those of {row['original']}."
    if not is_large(store):
        yield from corpus_status(store, entry)
    elif entry.text_hash:
        yield "The crawl is too large to look its text up here. Query the views `corpus` and `exclusions` on Spark."


def _schedule(store: Store, entry: FrontierRow) -> Iterator[str]:
    if entry.text_hash and entry.status != Status.PARSED:
        yield f"Its text of round {entry.read_round} stands meanwhile."
    for row in () if is_large(store) else rows(store, f"select * from $ranks where {has_key(entry.url)}"):
        own = f"Its rank is {row['rank']:.3g}, where the average is 1, from {row['inlinks']:,} links."
        yield f"Its links count for {row['counts_for']}" if row["counts_for"] else own
    if entry.change_rate is not None and entry.changed_at:
        yield f"It changes about {entry.change_rate:.2g} times a day, and is the same since {moment(entry.changed_at)}."
        yield f"It is in the {entry.layer} layer."


def _describe_status(entry: FrontierRow, host: Host | None) -> str:
    via = f", by way of {entry.final_url}" if entry.final_url else ""
    if entry.status == Status.REDIRECTED:
        return f"redirected to {entry.final_url}: {explain(str(entry.reason))}"
    if entry.status != Status.QUEUED:
        gave = f", and its text is {entry.text_hash} in `texts`" if entry.kind == Kind.PAGE else f" as a {entry.kind}"
        why = f": {explain(entry.reason)}" if entry.reason else gave
        return f"{entry.status}{via}{why}"
    due_at = max((host.due_at if host else 0) or 0, entry.next_fetch_at or 0)
    words = f"queued, and due {'now' if due_at <= time.time() else moment(due_at)}"
    if entry.reason:
        words += f"; at its last request {explain(entry.reason)}"
    if host and host.last_error:
        what = "" if entry.reason or host.robots else ", asked for robots.txt,"
        times = "once" if host.failures == 1 else f"{host.failures} times in a row"
        words += f"; its host{what} has failed {times}: {explain(host.last_error)}"
    elif host and (host.delay_s or 0) > 5:
        words += f"; its host gets one request in {host.delay_s:.0f} s"
    return words
