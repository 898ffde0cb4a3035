"""Reads an HTML page: its links, meta tags, fields and main text."""

import codecs

from crawler_lib.decoding import decode_page
from crawler_lib.extract.content import Content
from crawler_lib.extract.directives import Meta, refresh_of, robots_directives
from crawler_lib.extract.html.elements import Elements, has_relation
from crawler_lib.extract.html.facts.page import read_facts
from crawler_lib.extract.html.links import allowed_by, base_of, find_links
from crawler_lib.extract.html.parsing import xhtml_as_html
from crawler_lib.extract.html.related import find_listings, frames_and_translations, with_targets
from crawler_lib.extract.html.scripted import is_empty_shell, script_targets
from crawler_lib.extract.html.selectors import field_values
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import CSS, Parser
from crawler_lib.records.rows import FieldValue, Listed, Page
from crawler_lib.records.vocabulary import Kind
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.rsl import RSL_TYPE, license_rules, license_signal
from crawler_lib.web.session_ids import without_session_ids
from crawler_lib.web.urls import normal_forms, normalize_url, split_origin

FEW_LINKS = 3
LONGEST_REDIRECTING_REFRESH_S = 10  # a page that stays longer is meant to be read


def read_html(page: Page, body: bytes, settings: Settings) -> Content:
    html, charset = decode_page(body, page.content_type, page.url)
    is_as_decoded = charset == "utf-8" and "\ufffd" not in html and not body.startswith(codecs.BOM_UTF8)
    return _read(page, HtmlPage(html, body if is_as_decoded else None), charset, settings)


def read_xhtml(page: Page, body: bytes, settings: Settings) -> Content:
    xhtml, charset = decode_page(body, page.content_type, page.url)
    return _read(page, HtmlPage(xhtml_as_html(xhtml)), charset, settings)


def _read(page: Page, parsed: HtmlPage, charset: str, settings: Settings) -> Content:
    tree = parsed.tree
    elements = parsed.elements
    base = base_of(elements, page.url)
    metas = metas_of(elements)
    url = normalize_url(page.url)
    refresh = refresh_of(metas, page.headers)
    later = normal_forms(refresh[1], base) if refresh else None
    if refresh and later and later[0] != url and refresh[0] <= LONGEST_REDIRECTING_REFRESH_S:
        return Content(redirect=later)

    content, rule = Content(charset=charset, metas=metas), settings.rule_for(url or page.url)
    anchors = allowed_by(rule, tree, elements.anchors) if rule else elements.anchors
    content.links, content.links_dropped = find_links(anchors, base, charset, settings.max_links_per_page)
    unwritten = [later] if later else []
    if len(content.links) <= FEW_LINKS:
        scripted = [forms for href in script_targets(tree) if (forms := normal_forms(href, base)) and forms[0] != url]
        if len(scripted) == 1:
            return Content(redirect=scripted[0])
        unwritten += scripted
    if not (rule and rule.follow):
        content.listings = find_listings(elements, base)
        unwritten += frames_and_translations(elements, base, page.headers, len(content.links))
    content.links = without_session_ids(with_targets(content.links, unwritten, url), page)

    content.title, content.read_with = parsed.title, parsed.read
    for link in elements.links:
        if "href" in link and has_relation(link, "canonical"):
            content.canonical = normalize_url(link["href"] or "", base)
            break
    content.fields = field_values(tree, base, rule.fields) if rule else []
    if rule and "noimageai" not in robots_directives(metas, page.headers):
        content.listings += _images_to_download(content.fields, rule)
    for script in elements.scripts:
        if (script.attributes.get("type") or "").lower() == RSL_TYPE:
            signal = license_signal("script", license_rules(script.text().encode()), split_origin(page.url)[1])
            content.signals += [signal] if signal else []
    parser = Parser.of_settings(settings.extractor, settings.text_format)._replace(keeps_links=settings.keep_links)
    parsed.base = base
    if rule and rule.drop:  # a byline or a footer that is dropped still gives its facts
        content.license_evidence = read_facts(parsed, page.url, page.fetched_at, content)
        parsed.drop(rule.drop)
    if rule and rule.text:
        by_rule = parser._replace(extractor=CSS, selector=rule.text)
        content.parser, content.text, content.kept_share = parsed.read(by_rule)
    if not content.text:  # also where the rule's selector finds nothing
        content.parser, content.text, content.kept_share = parsed.read(parser)
        if content.text and is_empty_shell(tree, parsed.elements.scripts, content.text):
            content.text, content.kept_share = None, None
    if not (rule and rule.drop):
        content.license_evidence = read_facts(parsed, page.url, page.fetched_at, content)
    return content


def _images_to_download(fields: list[FieldValue], rule: SiteRule) -> list[Listed]:
    images = dict.fromkeys(normal_forms(one.value) for one in fields if rule.fields[one.name].download)
    return [Listed(*forms, Kind.IMAGE) for forms in images if forms]


def metas_of(elements: Elements) -> list[Meta]:
    """A page's meta tags. A refresh inside noscript is left out, because it leads to a notice about JavaScript."""
    metas = []
    for tag, attributes in elements.metas:
        if name := attributes.get("name"):
            metas.append(Meta(name.strip().lower(), attributes.get("content") or ""))
        elif (header := attributes.get("http-equiv")) and not (tag.parent and tag.parent.tag == "noscript"):
            metas.append(Meta(f"http-equiv:{header.strip().lower()}", attributes.get("content") or ""))
    return metas
