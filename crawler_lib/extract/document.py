"""A stored page, or a redirect, read into a `Document`."""

import hashlib
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.extract.charset import to_utf8
from crawler_lib.extract.directives import metas_of, refresh_of, refusing_directives, robots_directives
from crawler_lib.extract.links import base_of, find_links, shape_of
from crawler_lib.extract.text import main_text, parser_name, title_of
from crawler_lib.records.rows import Document, Page
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.web.consent import opt_outs
from crawler_lib.web.domains import domain_of
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.traps import gist_of, pattern_of
from crawler_lib.web.urls import normal_forms, normalize_url, url_key

LONGEST_REDIRECTING_REFRESH_S = 10  # a page that stays longer is meant to be read


class Reading(NamedTuple):
    document: Document
    text: str | None = None


def is_readable(page: Page) -> bool:
    return page.kind == "page" and (page.body is not None or page.redirect_to is not None)


def blank_document(page: Page, status: Status, reason: Reason | None = None) -> Document:
    assert page.key_hi is not None and page.key_lo is not None, "a page's row has its URL's key"
    depth, redirects = page.depth or 0, page.redirects or 0
    return Document(page.key_hi, page.key_lo, page.url, page.host, depth, redirects, page.fetched_at, status, reason)


def read_page(page: Page, settings: Settings, with_text: bool = True) -> Reading:
    reading = _read(page, settings, with_text)
    if gone := forgotten(settings.forgotten):
        document = reading.document
        document.links = [link for link in document.links if not gone.covers(link[0])]
        document.canonical = None if gone.covers(document.canonical) else document.canonical
    return reading


def _read(page: Page, settings: Settings, with_text: bool) -> Reading:
    if page.body is None:
        return Reading(_redirect(page, None, str(page.redirect_to), page.url))
    html, charset = to_utf8(page.body, ",".join(value for name, value in page.headers if name == "content-type"))
    tree = LexborHTMLParser(html)
    base, metas = base_of(tree, page.url), metas_of(tree)
    refresh = refresh_of(metas, page.headers)
    later = normal_forms(refresh[1], base) if refresh else None
    if refresh and later and later[0] != normalize_url(page.url) and refresh[0] <= LONGEST_REDIRECTING_REFRESH_S:
        return Reading(_redirect(page, Reason.META_REFRESH, refresh[1], base))

    document = blank_document(page, Status.PARSED)
    document.charset, document.directives = charset, robots_directives(metas, page.headers)
    document.links, document.links_dropped = find_links(tree, base, charset, settings.max_links_per_page)
    if later and all(url != later[0] for url, *_ in document.links):
        document.links.append((later[0], "", False, later[1]))
    if not with_text:
        return Reading(document)

    document.title, document.shape = title_of(tree), shape_of(page.url, document.links)
    document.opt_outs = [*refusing_directives(metas, page.headers), *opt_outs(page.signals, page.headers, metas)]
    if page.redirects and (normal := normalize_url(page.url)) and url_key(normal) != (page.key_hi, page.key_lo):
        document.landed_on = normal
    if canonical := tree.css_first("link[rel~=canonical i][href]"):
        document.canonical = normalize_url(canonical.attrs.get("href") or "", base)
    document.parser, document.pattern = parser_name(settings.extractor), pattern_of(page.url)
    if text := main_text(tree, html, settings.extractor):
        document.text_hash = hashlib.sha256(text.encode()).hexdigest()[:32]
        document.gist = gist_of(text, document.pattern, domain_of(page.host))
    else:
        document.reason = Reason.NO_TEXT
    return Reading(document, text)


def _redirect(page: Page, reason: Reason | None, href: str, base: str) -> Document:
    """A redirect is logged as a document with one link."""
    document = blank_document(page, Status.REDIRECTED, reason)
    if forms := normal_forms(href, base):
        document.redirect_to, document.links = forms[0], [(forms[0], "", False, forms[1])]
    return document
