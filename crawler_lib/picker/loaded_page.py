"""A page as the crawler parses it, and its copy for the browser."""

import secrets
from pathlib import Path

from crawler_lib.decoding import decode_page
from crawler_lib.errors import InputError
from crawler_lib.extract.html.links import base_of
from crawler_lib.extract.html.parsing import xhtml_as_html
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.picker.assets import Assets, Web
from crawler_lib.picker.shown_page import elements_of, shown_html
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Kind
from crawler_lib.reports.one_page import NO_URL
from crawler_lib.web.media import HTML, XHTML, media_type_of
from crawler_lib.web.urls import normalize_url

STATIC = Path(__file__).with_name("static")


class LoadedPage:
    def __init__(self, page: Page, web: Web | None) -> None:
        body = page.body or b""
        media_type = media_type_of(body, page.content_type) or HTML
        if page.kind != Kind.PAGE or media_type not in (HTML, XHTML):
            raise InputError(
                "Rules are for HTML pages, and that is none. `inspect` without --pick shows what it gives."
            )
        html = decode_page(body, page.content_type, page.url).text
        self.page, self.parsed = page, HtmlPage(xhtml_as_html(html) if media_type == XHTML else html)
        self.url = None if page.url == NO_URL else normalize_url(page.url)
        self.base, self.elements = base_of(self.parsed.elements, page.url), elements_of(self.parsed.tree)
        self.number_of = {node.mem_id: number for number, node in enumerate(self.elements)}
        self.assets, self.key = Assets(web), secrets.token_urlsafe(16)
        self.shown = shown_html(self.parsed.html, self.base, self.assets.register, (STATIC / "page.css").read_text())

    @property
    def view(self) -> str:
        """The path that the browser shows it by."""
        return f"/view/{self.key}/"

    def patterns(self) -> list[str]:
        """Those that a rule for this page may have: for its section, and for itself."""
        if not self.url:
            return [""]
        parts = self.url.partition("://")[2].partition("?")[0].rstrip("/").split("/")
        has_section = len(parts) > 2 and not parts[1].isdigit()
        return ["/".join([*parts[: 2 if has_section else 1], "*"]), "/".join(parts) + ("*" if parts[1:] else "/")]
