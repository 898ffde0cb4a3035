"""A stored page, listing or redirect, read into a `Document`."""

import hashlib
from typing import NamedTuple

from crawler_lib.extract.change import change_between, change_of_fields, sketch_of
from crawler_lib.extract.content import Content
from crawler_lib.extract.directives import refusing_directives, robots_directives
from crawler_lib.extract.gist import gist_of
from crawler_lib.extract.listing import read_listing
from crawler_lib.extract.media import READERS
from crawler_lib.extract.parsers import Parser
from crawler_lib.records.rows import Document, Page, Prior
from crawler_lib.records.vocabulary import ASSETS, IN_FRONTIER, Kind, Reason, Via
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.aim import is_included
from crawler_lib.web.consent import opt_outs
from crawler_lib.web.domains import domain_of
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.media import HTML, media_type_of
from crawler_lib.web.status import Event, verdict_for
from crawler_lib.web.traps import pattern_of, shape_of
from crawler_lib.web.urls import normal_forms, normalize_url, url_key

CHANGE_OF_A_RELEASE = 0.3  # up to this much is put down to a new version of the extractor


class ParseResult(NamedTuple):
    document: Document
    text: str | None = None  # also None where the document keeps the text that it had


def is_readable(page: Page) -> bool:
    return page.kind in IN_FRONTIER and (page.body is not None or page.redirect_to is not None)


def blank_document(page: Page, outcome: str) -> Document:
    assert page.key_hi is not None and page.key_lo is not None, "a page's row has its URL's key"
    request = (page.key_hi, page.key_lo, page.url, page.host, page.depth or 0, page.redirects or 0, page.fetched_at)
    return Document(*request, *verdict_for(outcome), page.kind, page.rank, page.restricted, seed_key=page.seed_key)


def crashed(page: Page, detail: str) -> ParseResult:
    document = blank_document(page, Reason.PARSER_CRASH)
    document.detail = detail
    return ParseResult(document)


def read_page(page: Page, settings: Settings) -> ParseResult:
    if page.body is None:
        reading = ParseResult(_redirect(page, Event.REDIRECTED, normal_forms(str(page.redirect_to), page.url)))
    elif page.kind == Kind.PAGE:
        reading = _page(page, page.body, settings)
    elif page.kind in ASSETS:
        reading = ParseResult(blank_document(page, Event.PARSED))
        reading.document.media_type = media_type_of(page.body, page.content_type)
    else:
        reading = ParseResult(_listing(page, page.body))
    gone = forgotten(settings.forgotten)
    return ParseResult(gone.without_mentions(reading.document), reading.text) if gone else reading


def _page(page: Page, body: bytes, settings: Settings) -> ParseResult:
    media_type = found if (found := media_type_of(body, page.content_type)) and found in READERS else HTML
    content, url = READERS[media_type](page, body, settings), normalize_url(page.url)
    if content.redirect:
        return ParseResult(_redirect(page, Reason.META_REFRESH, content.redirect))
    was_wanted = page.included or page.depth != 0 or page.found_via == Via.IMPORT
    if not (was_wanted or is_included(settings, url or page.url)):  # a seed is then read only for its links
        content.text, content.kept_share, content.read_with, content.reason = None, None, None, Reason.NOT_INCLUDED
    document = blank_document(page, content.reason or (Event.PARSED if content.text else Reason.NO_TEXT))
    document.charset, document.directives = content.charset, robots_directives(content.metas, page.headers)
    document.links, document.links_dropped, document.listed = content.links, content.links_dropped, content.listings

    document.canonical = content.canonical
    document.fields = content.fields
    document.take_facts(content)
    document.license_evidence = content.license_evidence
    document.media_type = media_type
    document.pattern, document.shape = pattern_of(page.url), shape_of(page.url, document.links)
    refusals = opt_outs([*page.signals, *content.signals], page.headers, content.metas)
    document.opt_outs = [*refusing_directives(content.metas, page.headers), *refusals]
    if page.redirects and url and url_key(url) != (page.key_hi, page.key_lo):
        document.landed_on = url
    return _with_text(document, content, page.prior, settings.rule_for(url or page.url))


def _with_text(document: Document, content: Content, prior: Prior | None, rule: SiteRule | None) -> ParseResult:
    """Add the text's hashes, and the change since the `prior` copy. A text that is that copy's is not given again."""
    field_rules = [(name, one.css, one.attribute, one.image) for name, one in rule.fields.items()] if rule else []
    text, fields = content.text, (repr(field_rules), repr(list(map(tuple, document.fields))))
    document.parser, document.sketch = content.parser, sketch_of(text or "", *fields)
    document.text_hash = hashlib.sha256(text.encode()).hexdigest()[:32] if text else None
    if prior and prior.sketch and (prior.parser == document.parser or not content.read_with):
        if text and document.text_hash == prior.text_hash:
            document.change = change_of_fields(prior.sketch, document.sketch)
            if not document.change:
                return ParseResult(document)
        else:
            document.change = change_between(prior.sketch, document.sketch)
    elif prior and prior.sketch and prior.parser and content.read_with:  # only one extractor's texts can be compared
        parser, comparable, _ = content.read_with(Parser.named(prior.parser))
        change = change_between(prior.sketch, sketch_of(comparable or "", *fields))
        document.change = change if parser == prior.parser or change > CHANGE_OF_A_RELEASE else 0.0
    if text:
        document.gist = gist_of(text, document.url, domain_of(document.host))
    return ParseResult(document, text)


def _listing(page: Page, body: bytes) -> Document:
    document = blank_document(page, Event.PARSED)
    document.listed, document.links_dropped = read_listing(body, page.url)
    document.sketch = sketch_of("\n".join(listed.url for listed in document.listed))
    if page.prior and page.prior.sketch:
        document.change = change_between(page.prior.sketch, document.sketch)
    return document


def _redirect(page: Page, outcome: str, target: tuple[str, str | None] | None) -> Document:
    """A redirect as a document with one link. `target` has that link's normal forms."""
    document = blank_document(page, outcome)
    if page.prior and (page.prior.text_hash or page.body is None):
        document.change = 1.0  # a page with text has moved
    if target:
        document.redirect_to, document.links = target[0], [(target[0], "", False, target[1], None)]
    return document
