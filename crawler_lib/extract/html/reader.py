"""Reads an HTML page: its links, meta tags, fields and main text."""

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.decoding import decode_page
from crawler_lib.extract.content import Content
from crawler_lib.extract.directives import Meta, refresh_of
from crawler_lib.extract.html.links import base_of, find_feeds, find_links
from crawler_lib.extract.html.selectors import field_values
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import CSS, Parser
from crawler_lib.records.rows import Page
from crawler_lib.settings.model import Settings
from crawler_lib.web.urls import normal_forms, normalize_url

LONGEST_REDIRECTING_REFRESH_S = 10  # a page that stays longer is meant to be read


def read_html(page: Page, body: bytes, settings: Settings, with_text: bool) -> Content:
    html, charset = decode_page(body, page.content_type, page.url)
    parsed = HtmlPage(html)
    tree = parsed.tree
    base, metas, url = base_of(tree, page.url), metas_of(tree), normalize_url(page.url)
    refresh = refresh_of(metas, page.headers)
    later = normal_forms(refresh[1], base) if refresh else None
    if refresh and later and later[0] != url and refresh[0] <= LONGEST_REDIRECTING_REFRESH_S:
        return Content(redirect=later)

    content, rule = Content(charset=charset, metas=metas), settings.rule_for(url or page.url)
    content.links, content.links_dropped = find_links(tree, base, charset, settings.max_links_per_page, rule)
    content.feeds = [] if rule and rule.follow else find_feeds(tree, base)
    if later and all(target != later[0] for target, *_ in content.links):
        content.links.append((later[0], "", False, later[1], None))
    if not with_text:
        return content

    content.title, content.read_with = parsed.title, parsed.read
    if canonical := tree.css_first("link[rel~=canonical i][href]"):
        content.canonical = normalize_url(canonical.attrs.get("href") or "", base)
    content.fields = field_values(tree, base, rule.fields) if rule else []
    parser = Parser.of_settings(settings.extractor, settings.text_format)
    if rule and rule.text:
        content.parser, content.text, content.kept_share = parsed.read(Parser(CSS, parser.markdown, rule.text))
    if not content.text:  # also where the rule's selector finds nothing
        content.parser, content.text, content.kept_share = parsed.read(parser)
    return content


def metas_of(tree: LexborHTMLParser) -> list[Meta]:
    """A page's meta tags. A refresh inside noscript is left out, because it leads to a notice about JavaScript."""
    metas = []
    for tag in tree.tags("meta"):
        attributes = tag.attributes
        if name := attributes.get("name"):
            metas.append(Meta(name.strip().lower(), attributes.get("content") or ""))
        elif (header := attributes.get("http-equiv")) and not (tag.parent and tag.parent.tag == "noscript"):
            metas.append(Meta(f"http-equiv:{header.strip().lower()}", attributes.get("content") or ""))
    return metas
