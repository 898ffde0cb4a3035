"""Gets the page that `inspect` is to show, from a file or from the web."""

import os
import time

from crawler_lib.errors import CrawlError, InputError
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Header, Page
from crawler_lib.records.vocabulary import Kind, Status, Via
from crawler_lib.reports.probe import probe
from crawler_lib.reports.wording import explain, printable
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.listings import MAX_LISTING_BYTES, kind_by_name, listing_kind
from crawler_lib.web.media import MARKDOWN, MEDIA_TYPES, PLAIN
from crawler_lib.web.transitions import judge
from crawler_lib.web.urls import host_of

NO_URL = "https://example.invalid/"
_FILE_ENDINGS = (".html", ".htm", ".xhtml", ".xml", ".gz", ".txt", ".pdf", ".md")
_TYPES_BY_ENDING = {".txt": PLAIN, ".md": MARKDOWN}  # the others show by their content


def without_url_filters(settings: Settings) -> Settings:
    """The settings with no pattern and all media, since a user who names a page wants to see it."""
    return settings.model_copy(update={"include": (), "exclude": (), "media": tuple(MEDIA_TYPES), "scope": "web"})


def get_page(what: str, url: str | None, settings: Settings, hosts: dict[str, Host]) -> Page:
    """`url` is where a file came from, for its rule and its links. `hosts` is as for `probe`."""
    if os.path.exists(what) or ("/" not in what and what.lower().endswith(_FILE_ENDINGS)) or what[:1] in ("/", "."):
        return _from_file(what, url, settings)
    if url:
        raise InputError(f"--url says where a file came from, and there is no file {without_password(what)!r}.")
    return _from_web(what, settings, hosts)


def _from_file(path: str, url: str | None, settings: Settings) -> Page:
    try:
        with open(path, "rb") as file:
            body = file.read(max(settings.max_page_bytes, MAX_LISTING_BYTES) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a URL, or a saved page.") from None
    kind, address = listing_kind(body) or Kind.PAGE, _forms(url)[0] if url else NO_URL
    if kind == Kind.PAGE and len(body) > settings.max_page_bytes:
        raise InputError(f"{path} is over max_page_bytes ({settings.max_page_bytes:,}), so a crawl would skip it.")
    headers = [
        Header("content-type", name) for ending, name in _TYPES_BY_ENDING.items() if path.lower().endswith(ending)
    ]
    return Page(address, host_of(address), kind, time.time(), 0.0, 0, 0, headers=headers, body=body)


def _from_web(text: str, settings: Settings, hosts: dict[str, Host]) -> Page:
    url, request_url = _forms(text)
    check_ready_to_fetch(settings)
    entry, requests = probe(new_entry(url, request_url, 0, Via.SEED, kind=kind_by_name(url)), settings, hosts)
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
