"""Decides whether the stored copy of a page is still current.

It does if the body is the same, and so are its *terms*: all that the site says of the page outside the body. A new
opt-out in robots.txt or in a header has to reach the corpus even though the page has not changed.
"""

import re

from crawler_lib.records.rows import FrontierRow, Header, Page, Prior, Signal
from crawler_lib.records.vocabulary import Via
from crawler_lib.web.consent import CONTENT_SIGNAL, CONTENT_USAGE, MAX_EVIDENCE, TDM
from crawler_lib.web.urls import normalize_url, url_key

NOT_MODIFIED = 304
RESTRICTED = "restricted"
LONGEST_VALIDATOR = 256
MOST_NOT_MODIFIED = 3  # in a row. A 304 need not have the page's headers, so it can hide a new opt-out.
_HEADERS = ("x-robots-tag", TDM, CONTENT_SIGNAL, CONTENT_USAGE)


def conditions(entry: FrontierRow) -> list[Header]:
    """The headers of a conditional GET. After a redirect they would be about another resource."""
    if entry.body_hash is None or entry.final_url or (entry.not_modified or 0) >= MOST_NOT_MODIFIED:
        return []
    validators = (("If-None-Match", entry.etag), ("If-Modified-Since", entry.last_modified))
    return [Header(name, value) for name, value in validators if value]


def validator(entry: FrontierRow, value: str | None) -> str | None:
    """An ETag or a Last-Modified, if it is of the entry's own URL and fit to be sent back."""
    own = not entry.final_url or url_key(normalize_url(entry.final_url) or "") == entry.key
    return value if own and value and len(value) <= LONGEST_VALIDATOR and value.isprintable() else None


def terms_of(page: Page) -> str | None:
    lines = [f"{source} {name}: {value}" for name, source, value in page.signals]
    if page.restricted:
        lines.append(RESTRICTED)
    lines += [f"header {name}: {value[:MAX_EVIDENCE]}" for name, value in page.headers if name in _HEADERS]
    return "\n".join(sorted(lines)) or None


def stored_signals(entry: FrontierRow) -> list[Signal]:
    """What the site's files and licences said of the stored copy."""
    parts = (re.fullmatch(r"(.+?) (\S+): (.*)", line) for line in (entry.terms or "").splitlines())
    return [Signal(one[2], one[1], one[3]) for one in parts if one and (one[1] != "header" or one[2] not in _HEADERS)]


def stored_headers(entry: FrontierRow) -> list[Header]:
    """The headers of the stored copy that bear on consent."""
    parts = (re.fullmatch(r"header (\S+): (.*)", line) for line in (entry.terms or "").splitlines())
    return [Header(one[1], one[2]) for one in parts if one and one[1] in _HEADERS]


def is_restricted(entry: FrontierRow) -> bool:
    return RESTRICTED in (entry.terms or "").splitlines()


def note_move(entry: FrontierRow, page: Page) -> None:
    """Mark a redirect that takes the place of a stored text, or that is a further hop of such a move."""
    is_further_hop = entry.found_via == Via.REDIRECT and entry.is_revisit and entry.checked_at is None
    if entry.text_hash or is_further_hop:
        page.prior = Prior(entry.text_hash, entry.parser, entry.sketch)


def note_new_copy(entry: FrontierRow, page: Page) -> None:
    """Make a page's body the entry's copy, and give the page what its parser needs to know of the one before."""
    if entry.changed_at:
        page.prior = Prior(entry.text_hash, entry.parser, entry.sketch)
    if entry.sketch is None:
        entry.checked_at = entry.changed_at = page.fetched_at
    entry.kind = page.kind
    entry.body_hash = page.body_hash
    entry.terms = terms_of(page)
    entry.has_site_files = None


def is_unchanged(entry: FrontierRow, page: Page) -> bool:
    if page.http_status != NOT_MODIFIED:
        return page.body_hash == entry.body_hash and terms_of(page) == entry.terms
    old, new = (set((terms or "").splitlines()) for terms in (entry.terms, terms_of(page)))
    return new <= old and all(line.startswith("header ") for line in old - new)  # a 304 need not repeat headers
