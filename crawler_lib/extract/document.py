"""A stored page, listing or redirect, read into a `Document`."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.extract.change import change_between, sketch_of
from crawler_lib.extract.charset import to_utf8
from crawler_lib.extract.directives import metas_of, refresh_of, refusing_directives, robots_directives
from crawler_lib.extract.links import base_of, find_feeds, find_links, shape_of
from crawler_lib.extract.listing import read_listing
from crawler_lib.extract.selected import field_values
from crawler_lib.extract.text import BY_SELECTOR, main_text, parser_name, title_of
from crawler_lib.records.rows import Document, Page, Prior
from crawler_lib.records.vocabulary import IN_FRONTIER, Kind, Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.consent import opt_outs
from crawler_lib.web.domains import domain_of
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.traps import gist_of, pattern_of
from crawler_lib.web.urls import normal_forms, normalize_url, url_key

LONGEST_REDIRECTING_REFRESH_S = 10  # a page that stays longer is meant to be read
CHANGE_OF_A_RELEASE = 0.3  # up to this much is put down to a new version of the extractor


class Reading(NamedTuple):
    document: Document
    text: str | None = None  # also None where the document keeps the text that it had


def is_readable(page: Page) -> bool:
    return page.kind in IN_FRONTIER and (page.body is not None or page.redirect_to is not None)


def blank_document(page: Page, status: Status, reason: Reason | None = None) -> Document:
    assert page.key_hi is not None and page.key_lo is not None, "a page's row has its URL's key"
    request = (page.key_hi, page.key_lo, page.url, page.host, page.depth or 0, page.redirects or 0, page.fetched_at)
    return Document(*request, status, reason, page.kind, page.rank, page.restricted)


def read_page(page: Page, settings: Settings, with_text: bool = True) -> Reading:
    if page.body is None:
        reading = Reading(_redirect(page, None, str(page.redirect_to), page.url))
    elif page.kind == Kind.PAGE:
        reading = _html(page, page.body, settings, with_text)
    else:
        reading = Reading(_listing(page, page.body))
    gone = forgotten(settings.forgotten)
    return Reading(gone.without_mentions(reading.document), reading.text) if gone else reading


def _html(page: Page, body: bytes, settings: Settings, with_text: bool) -> Reading:
    html, charset = to_utf8(body, ",".join(value for name, value in page.headers if name == "content-type"))
    tree = LexborHTMLParser(html)
    base, metas = base_of(tree, page.url), metas_of(tree)
    refresh = refresh_of(metas, page.headers)
    later = normal_forms(refresh[1], base) if refresh else None
    if refresh and later and later[0] != normalize_url(page.url) and refresh[0] <= LONGEST_REDIRECTING_REFRESH_S:
        return Reading(_redirect(page, Reason.META_REFRESH, refresh[1], base))

    document = blank_document(page, Status.PARSED)
    rule = settings.rule_for(normalize_url(page.url) or page.url) if settings.rules else None
    document.charset, document.directives = charset, robots_directives(metas, page.headers)
    document.links, document.links_dropped = find_links(tree, base, charset, settings.max_links_per_page, rule)
    document.listed = [] if rule and rule.follow else find_feeds(tree, base)
    if later and all(url != later[0] for url, *_ in document.links):
        document.links.append((later[0], "", False, later[1], None))
    if not with_text:
        return Reading(document)

    document.title, document.shape = title_of(tree), shape_of(page.url, document.links)
    document.opt_outs = [*refusing_directives(metas, page.headers), *opt_outs(page.signals, page.headers, metas)]
    if page.redirects and (normal := normalize_url(page.url)) and url_key(normal) != (page.key_hi, page.key_lo):
        document.landed_on = normal
    if canonical := tree.css_first("link[rel~=canonical i][href]"):
        document.canonical = normalize_url(canonical.attrs.get("href") or "", base)
    document.pattern, document.fields = pattern_of(page.url), field_values(tree, base, rule.fields) if rule else []
    return _with_text(document, page.prior, rule, settings.extractor, lambda by: main_text(tree, html, by))


def _with_text(
    document: Document, prior: Prior | None, rule: SiteRule | None, extractor: str, extract: Callable[[str], str | None]
) -> Reading:
    """Where a rule's selector finds nothing, the extractor stands in."""
    if rule and rule.text and (text := extract(BY_SELECTOR + rule.text)):
        extractor = BY_SELECTOR + rule.text
    else:
        text = extract(extractor)
    field_rules = [(name, one.css, one.attribute, one.image) for name, one in rule.fields.items()] if rule else []
    fields = (repr(field_rules), repr(list(map(tuple, document.fields))))
    document.parser, document.sketch = parser_name(extractor), sketch_of(text or "", *fields)
    if prior and prior.sketch and prior.parser == document.parser:
        document.change = change_between(prior.sketch, document.sketch)
        if not document.change and text and prior.text_hash:
            document.text_hash = prior.text_hash
            return Reading(document)
    elif prior and prior.sketch and prior.parser:  # only texts of one extractor can be compared
        earlier = prior.parser.rpartition("/")[0]
        change = change_between(prior.sketch, sketch_of(extract(earlier) or "", *fields))
        document.change = change if parser_name(earlier) == prior.parser or change > CHANGE_OF_A_RELEASE else 0.0
    if text:
        document.text_hash = hashlib.sha256(text.encode()).hexdigest()[:32]
        document.gist = gist_of(text, str(document.pattern), domain_of(document.host))
    else:
        document.reason = Reason.NO_TEXT
    return Reading(document, text)


def _listing(page: Page, body: bytes) -> Document:
    document = blank_document(page, Status.PARSED)
    document.listed, document.links_dropped = read_listing(body, page.url)
    document.sketch = sketch_of("\n".join(listed.url for listed in document.listed))
    if page.prior and page.prior.sketch:
        document.change = change_between(page.prior.sketch, document.sketch)
    return document


def _redirect(page: Page, reason: Reason | None, href: str, base: str) -> Document:
    """A redirect is logged as a document with one link."""
    document = blank_document(page, Status.REDIRECTED, reason)
    if forms := normal_forms(href, base):
        document.redirect_to, document.links = forms[0], [(forms[0], "", False, forms[1], None)]
    return document
