"""What the site rules and the extractor make of one page."""

from collections.abc import Iterator

from crawler_lib.decoding import decode_page
from crawler_lib.extract.html.dropped import marked_lines
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.sandbox import Sandbox
from crawler_lib.records.rows import Document
from crawler_lib.records.vocabulary import Kind
from crawler_lib.reports.one_page import NO_URL, get_page, without_url_filters
from crawler_lib.reports.wording import explain, printable
from crawler_lib.settings.model import Settings
from crawler_lib.settings.patterns import first_match
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.media import HTML, XHTML
from crawler_lib.web.urls import normalize_url

MOST_LINKS = 20


def inspect(what: str, url: str | None, settings: Settings, dropped: bool = False) -> str:
    """Describe a page from a URL or a file. `url` is where a file came from, for its rule and its links.

    With `dropped`, all the visible text is shown in place of the main text.
    """
    page = get_page(what, url, without_url_filters(settings), {})
    rule = settings.rule_for(normalize_url(page.url) or page.url)
    document, text = Sandbox().read(page, without_url_filters(settings), settings.parse_timeout_s)
    lines = list(_lines(document, rule, settings))
    if dropped and page.body and document.parser and document.media_type in (HTML, XHTML):
        html = HtmlPage(decode_page(page.body, page.content_type, page.url)[0])
        if rule and rule.drop:
            html.drop(rule.drop)
        lines += ["\nAll the visible text:", *marked_lines(html, Parser.named(document.parser))]
    elif text:
        lines.append(f"\nText ({len(text):,} characters):\n{text}")
    return printable("\n".join(lines))


def _lines(document: Document, rule: SiteRule | None, settings: Settings) -> Iterator[str]:
    no_rule = "none matches" + "; give --url for a file" * (document.url == NO_URL) if settings.rules else None
    unmatched = [name for name in rule.fields if name not in {one.name for one in document.fields}] if rule else []
    in_vain = rule and rule.text and document.parser and not Parser.named(document.parser).selector
    facts = {
        "URL": document.url != NO_URL and document.url,
        "Kind": document.kind != Kind.PAGE and document.kind,
        "Rule": rule.url if rule else no_rule,
        "Patterns": document.url != NO_URL
        and _verdict_of_patterns(normalize_url(document.url) or document.url, settings),
        "Type": document.media_type != HTML and document.media_type,
        "Outcome": document.reason and explain(document.reason),
        "Title": document.title,
        "Headline": document.headline != document.title and document.headline,
        "Author": document.author,
        "Published": document.published_on,
        "Licence": document.license and f"{document.license}, by {document.license_evidence}",
        "Charset": document.charset,
        "Extractor": document.parser and document.parser + ", since the rule's selector found no text" * bool(in_vain),
        "Kept": document.kept_share is not None and f"{document.kept_share:.0%} of the visible text",
        "Canonical": document.canonical,
        "Directives": ", ".join(document.directives),
        "Opt-outs": ", ".join(f"{signal.name} in {signal.source}" for signal in document.opt_outs),
        "Restricted": document.restricted and "exports leave it out, unless given --keep restricted",
        "No match": ", ".join(unmatched),
    }
    yield from (f"{name + ':':<12}{value}" for name, value in facts.items() if value)
    fields = [f"{one.name}: {one.value}" + f"  (alt: {one.alt})" * bool(one.alt) for one in document.fields]
    links = [f"{link[0]}  {link[1]}".rstrip() for link in document.links]
    yield from _section("Fields", fields, len(fields))
    yield from _section("Links", links, MOST_LINKS)
    listed = [one.url for one in document.listed if one.kind != Kind.IMAGE]
    yield from _section("Feeds" if document.kind == Kind.PAGE else "URLs", listed, MOST_LINKS)
    yield from _section("Downloads", [one.url for one in document.listed if one.kind == Kind.IMAGE], MOST_LINKS)


def _verdict_of_patterns(url: str, settings: Settings) -> str | None:
    if pattern := first_match(settings.exclude, url):
        return f"excluded by {pattern}"
    if pattern := first_match(settings.include, url):
        return f"included by {pattern}"
    return "no --include matches" if settings.include else "no --exclude matches" if settings.exclude else None


def _section(name: str, lines: list[str], most: int) -> Iterator[str]:
    if lines:
        yield f"\n{name} ({len(lines):,}{f', the first {most}' * (len(lines) > most)}):"
        yield from (f"  {line}" for line in lines[:most])
