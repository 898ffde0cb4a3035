"""What the site rules and the extractor make of one page."""

import os
import time
from collections.abc import Iterator

from crawler_lib.decoding import decode_page
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.extract.html.dropped import marked_lines
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.sandbox import Sandbox
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.records.rows import Document, Page
from crawler_lib.records.vocabulary import Kind, Status, Via
from crawler_lib.reports.probe import probe
from crawler_lib.reports.wording import explain, printable
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.listings import MAX_LISTING_BYTES, kind_by_name, listing_kind
from crawler_lib.web.transitions import judge
from crawler_lib.web.urls import host_of, normalize_url

MOST_LINKS = 20
NO_URL = "https://example.invalid/"
_FILE_ENDINGS = (".html", ".htm", ".xhtml", ".xml", ".gz", ".txt")


def inspect(what: str, url: str | None, settings: Settings, dropped: bool = False) -> str:
    """Describe a page from a URL or a file. `url` is where a file came from, for its rule and its links.

    With `dropped`, all the visible text is shown in place of the main text.
    """
    if os.path.exists(what) or ("/" not in what and what.lower().endswith(_FILE_ENDINGS)) or what[:1] in ("/", "."):
        page = _from_file(what, url, settings)
    elif url:
        raise InputError(f"--url says where a file came from, and there is no file {without_password(what)!r}.")
    else:
        page = _from_web(what, settings)
    rule = settings.rule_for(normalize_url(page.url) or page.url)
    document, text = Sandbox().read(page, settings, settings.parse_timeout_s)
    lines = list(_lines(document, rule, settings))
    if dropped and page.body and document.parser:
        html = HtmlPage(decode_page(page.body, page.content_type, page.url)[0])
        lines += ["\nAll the visible text:", *marked_lines(html, Parser.named(document.parser))]
    elif text:
        lines.append(f"\nText ({len(text):,} characters):\n{text}")
    return printable("\n".join(lines))


def _from_file(path: str, url: str | None, settings: Settings) -> Page:
    try:
        with open(path, "rb") as file:
            body = file.read(max(settings.max_page_bytes, MAX_LISTING_BYTES) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a URL, or a saved page.") from None
    kind, address = listing_kind(body) or Kind.PAGE, _forms(url)[0] if url else NO_URL
    if kind == Kind.PAGE and len(body) > settings.max_page_bytes:
        raise InputError(f"{path} is over max_page_bytes ({settings.max_page_bytes:,}), so a crawl would skip it.")
    return Page(address, host_of(address), kind, time.time(), 0.0, 0, 0, body=body)


def _from_web(text: str, settings: Settings) -> Page:
    url, request_url = _forms(text)
    check_ready_to_fetch(settings)
    entry, requests = probe(new_entry(url, request_url, 0, Via.SEED, kind=kind_by_name(url)), settings)
    if entry.status == Status.FETCHED:
        return requests[-1]
    last = requests[-1] if requests else None
    if entry.reason:
        why = explain(entry.reason) + (f": {last.detail}" if last and last.detail else "")
    elif last and (verdict := judge(last.http_status, last.error)).status == Status.QUEUED:
        why = f"at {last.url}, {explain(str(verdict.reason))}"
    else:
        why = "its host asks for a long wait between requests. Save the page, and inspect the file"
    raise CrawlError(printable(f"{entry.url} gave no page: {why}."))


def _forms(text: str) -> tuple[str, str | None]:
    if not (forms := seed_forms(text)):
        raise InputError(f"{without_password(text)!r} is neither a file nor an http(s) URL.")
    return forms


def _lines(document: Document, rule: SiteRule | None, settings: Settings) -> Iterator[str]:
    no_rule = "none matches" + "; give --url for a file" * (document.url == NO_URL) if settings.rules else None
    unmatched = [name for name in rule.fields if name not in {one.name for one in document.fields}] if rule else []
    in_vain = rule and rule.text and document.parser and not Parser.named(document.parser).selector
    facts = {
        "URL": document.url != NO_URL and document.url,
        "Kind": document.kind != Kind.PAGE and document.kind,
        "Rule": rule.url if rule else no_rule,
        "Outcome": document.reason and explain(document.reason),
        "Title": document.title,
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
    yield from _section(
        "Feeds" if document.kind == Kind.PAGE else "URLs", [one.url for one in document.listed], MOST_LINKS
    )


def _section(name: str, lines: list[str], most: int) -> Iterator[str]:
    if lines:
        yield f"\n{name} ({len(lines):,}{f', the first {most}' * (len(lines) > most)}):"
        yield from (f"  {line}" for line in lines[:most])
