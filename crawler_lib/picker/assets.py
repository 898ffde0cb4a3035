"""Fetches a page's styles and images in the background, by the crawler's client and so under all its rules."""

import threading
from collections import Counter
from dataclasses import dataclass, replace

from crawler_lib.decoding import decode_page
from crawler_lib.picker.shown_page import clean_css
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.records.vocabulary import Kind, Status, Via
from crawler_lib.reports.one_page import get_page
from crawler_lib.reports.probe import probe
from crawler_lib.settings.model import Settings
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.media import CSS, media_type_of
from crawler_lib.web.pacing import FAILURES_TO_PARK
from crawler_lib.web.transitions import TOO_MANY_REQUESTS
from crawler_lib.web.urls import normal_forms

MOST = {Kind.STYLE: 15, Kind.IMAGE: 40}  # for one page


class Web:
    """Makes one request at a time, and keeps the hosts' clocks and robots.txt between them."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._hosts, self._lock = settings, dict[str, Host](), threading.Lock()
        self._assets: dict[str, Page | None] = {}
        self._failures = Counter[str]()  # of each host's assets, in a row

    def page(self, what: str, url: str | None) -> Page:
        with self._lock:
            self._failures.clear()
            return get_page(what, url, self._settings, self._hosts)

    def asset(self, url: str, kind: Kind) -> Page | None:
        with self._lock:
            if url not in self._assets and (forms := normal_forms(url)):
                self._assets[url] = self._fetch(new_entry(*forms, 1, Via.FIELD, kind=kind))
            return self._assets.get(url)

    def _fetch(self, entry: FrontierRow) -> Page | None:
        """An asset gets one try. Those that fail end their host's assets, and do not park it for its pages."""
        if self._failures[entry.host] >= FAILURES_TO_PARK:
            return None
        before = {name: host.failures for name, host in self._hosts.items()}
        last, requests = probe(replace(entry, attempts=1), self._settings, self._hosts)
        self._failures[entry.host] = self._failures[entry.host] + 1 if last.status == Status.QUEUED else 0
        if last.reason != TOO_MANY_REQUESTS:
            for name, host in self._hosts.items():
                host.failures = min(host.failures, before.get(name, 0))
        return requests[-1] if last.status == Status.FETCHED else None


@dataclass
class Asset:
    url: str
    kind: Kind
    imported_by: int | None = None
    is_done: bool = False
    media_type: str | None = None
    body: bytes | None = None  # None if it is left out


class Assets:
    """Those of one page. Without a `web`, all are left out."""

    def __init__(self, web: Web | None) -> None:
        self._web, self._is_stopped = web, False
        self.all: list[Asset] = []

    def register(self, url: str, kind: Kind, imported_by: int | None = None) -> int | None:
        known = next((number for number, asset in enumerate(self.all) if asset.url == url), None)
        if known is not None or not self._web or sum(asset.kind == kind for asset in self.all) >= MOST[kind]:
            return known
        self.all.append(Asset(url, kind, imported_by))
        return len(self.all) - 1

    def start(self) -> None:
        self._is_stopped = False
        threading.Thread(target=self._fetch_all, daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True

    def _fetch_all(self) -> None:
        while self._web and not self._is_stopped and (left := [one for one in self.all if not one.is_done]):
            asset = min(left, key=lambda one: one.kind != Kind.STYLE)
            if (page := self._web.asset(asset.url, asset.kind)) and page.body is not None:
                self._take(asset, page, page.body)
            asset.is_done = True

    def _take(self, asset: Asset, page: Page, body: bytes) -> None:
        if asset.kind == Kind.IMAGE:
            asset.media_type, asset.body = media_type_of(body, page.content_type), body
            return
        css, imports = clean_css(decode_page(body, page.content_type, page.url).text, page.url)
        asset.media_type, asset.body = f"{CSS}; charset=utf-8", css.encode()
        for url in imports:
            self.register(url, Kind.STYLE, self.all.index(asset))
