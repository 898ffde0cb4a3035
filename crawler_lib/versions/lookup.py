"""`lakecrawl page`: the exact bytes of any version of a page. It needs no Spark."""

from typing import Any

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.records.arrow import from_table
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Source
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows, select
from crawler_lib.tables.sql import literal
from crawler_lib.versions.patches import with_bodies
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.urls import normalize_url, url_key


def page_bytes(store: Store, text: str, round_number: int | None) -> bytes:
    """A URL's body as it was at the end of a round, or its latest. One that had only redirected gives its target's."""
    if not (forms := seed_forms(text)):
        raise InputError(f"{without_password(text)!r} is not an http(s) URL.")
    url = forms[0]
    for _ in range(MAX_HOPS + 1):
        has_key = "key_hi = {} and key_lo = {}".format(*url_key(url))
        columns = '"round", url, body_hash, source, patch_base, redirect_to'
        requests = rows(store, f'select {columns} from $pages where {has_key} order by "round", fetched_at')
        versions = [row for row in requests if row["body_hash"] and row["source"] == Source.WEB]
        by_then = [row for row in requests if round_number is None or row["round"] <= round_number]
        target = next((normalize_url(row["redirect_to"]) for row in reversed(by_then) if row["redirect_to"]), None)
        if not target or (versions and versions[0] in by_then):
            break
        url = target
    if not versions:
        raise InputError(f"The crawl has no body of {forms[0]}. `lakecrawl why` tells what became of it.")
    if not (so_far := [row for row in versions if round_number is None or row["round"] <= round_number]):
        rounds = ", ".join(str(row["round"]) for row in versions[:20])
        raise InputError(
            f"The crawl had no body of {forms[0]} by round {round_number}. It has those of rounds {rounds}."
        )
    chain = [so_far[-1]]
    for row in versions[len(so_far) :]:
        if (row["url"], row["body_hash"]) == (chain[-1]["url"], chain[-1]["patch_base"]):
            chain.append(row)
    *_, page = with_bodies(_stored(store, has_key, row) for row in reversed(chain))
    return page.body or b""


def _stored(store: Store, has_key: str, row: dict[str, Any]) -> Page:
    is_it = f"""("round" = {row["round"]}) and body_hash = {literal(row["body_hash"])} and source = '{Source.WEB}'"""
    return next(from_table(Page, select(store, f"select * from $pages where {has_key} and {is_it} limit 1")))
