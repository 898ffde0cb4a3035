"""The picker's state, and the answers to the browser's questions. Each method takes and gives plain JSON values."""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborNode

from crawler_lib.decoding import decode_page
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.extract.html.links import base_of
from crawler_lib.extract.html.parsing import xhtml_as_html
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.sandbox import Sandbox
from crawler_lib.picker import offers, rule_file
from crawler_lib.picker.assets import Assets, Web
from crawler_lib.picker.kept import kept_elements
from crawler_lib.picker.selectors import ancestors, selectors_for
from crawler_lib.picker.shown_page import elements_of, shown_html
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Kind
from crawler_lib.reports.one_page import NO_URL, unaimed
from crawler_lib.reports.wording import explain
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.settings.sections import SiteRule
from crawler_lib.settings.sources import resolve
from crawler_lib.web.media import HTML, XHTML, media_type_of
from crawler_lib.web.urls import normalize_url

Json = dict[str, Any]
STATIC = Path(__file__).with_name("static")
MOST_LISTED = 200
SAMPLE_CHARACTERS = 100


class LoadedPage:
    """A page as the crawler parses it, and its copy for the browser."""

    def __init__(self, page: Page, web: Web | None) -> None:
        body = page.body or b""
        if page.kind != Kind.PAGE or (media_type := media_type_of(body, page.content_type) or HTML) not in (
            HTML,
            XHTML,
        ):
            raise InputError(
                "Rules are for HTML pages, and that is none. `inspect` without --pick shows what it gives."
            )
        html = decode_page(body, page.content_type, page.url).text
        self.page, self.parsed = page, HtmlPage(xhtml_as_html(html) if media_type == XHTML else html)
        self.url = None if page.url == NO_URL else normalize_url(page.url)
        self.base, self.elements = base_of(self.parsed.tree, page.url), elements_of(self.parsed.tree)
        self.number_of = {node.mem_id: number for number, node in enumerate(self.elements)}
        self.assets, self.key = Assets(web), secrets.token_urlsafe(16)
        self.shown = shown_html(self.parsed.html, self.base, self.assets.register, (STATIC / "page.css").read_text())


class Session:
    def __init__(self, settings: Settings, config: Path) -> None:
        self._settings, self._config = unaimed(settings), config
        self._web, self._sandbox = Web(self._settings), Sandbox()
        self.loaded: LoadedPage
        self._edited: str | None = None  # the pattern of the stored rule that the browser has

    def load(self, what: str, url: str | None = None) -> Json:
        page = self._web.page(what.strip(), url or None)
        loaded = LoadedPage(page, None if self._why_no_assets(page) else self._web)
        if hasattr(self, "loaded"):
            self.loaded.assets.stop()
        self.loaded = loaded
        loaded.assets.start()
        return self._described()

    def page(self) -> Json:
        """For a browser that starts: it will edit the rule that has the page now."""
        rule = self._settings.rule_for(self.loaded.url or NO_URL)
        self._edited = rule.url if rule else None
        return self._described()

    def _described(self) -> Json:
        """The loaded page, with the rule that has it now, or else an empty one for its folder."""
        loaded = self.loaded
        rule = self._settings.rule_for(loaded.url or NO_URL)
        folder = (loaded.url or "").partition("://")[2].partition("?")[0].rstrip("/").split("/")
        pattern = "/".join([*folder[: 1 + (len(folder) > 2 and not folder[1].isdigit())], "*"]) if loaded.url else ""
        return {
            "url": loaded.url,
            "title": loaded.parsed.title,
            "view": f"/view/{loaded.key}/",
            "config": str(self._config),
            "rule": rule.model_dump(exclude_defaults=True) if rule else {"url": pattern},
            "note": self._why_no_assets(loaded.page),
        }

    def assets(self) -> Json:
        listed = [
            {
                "number": number,
                "kind": one.kind,
                "before": one.imported_by,
                "done": one.is_done,
                "ready": one.body is not None,
            }
            for number, one in enumerate(self.loaded.assets.all)
        ]
        return {"view": f"/view/{self.loaded.key}/", "assets": listed}

    def choose(self, number: int, exactly: bool = False) -> Json:
        loaded = self.loaded
        node = loaded.elements[number] if number else loaded.parsed.tree.body or loaded.elements[0]  # 0 is `html`
        node = node if exactly else offers.meant_by(node)
        kind, selectors = offers.kind_of(node, loaded.base), selectors_for(loaded.parsed.tree, node)
        selector, parent = selectors.like if selectors.prefers_like else selectors.one, next(ancestors(node), None)
        return {
            "number": loaded.number_of[node.mem_id],
            "parent": parent and loaded.number_of[parent.mem_id],
            "tag": node.tag,
            "kind": kind,
            "offers": offers.OFFERS[kind],
            "selector": selector,
            "one": selectors.one,
            "like": selectors.like,
            "name": offers.field_name(node, selector, kind),
            "login": offers.login_of(node, loaded.url) if kind == "login" and loaded.url else None,
        }

    def matches(self, selector: str) -> Json:
        self._validated({"rules": [{"url": "*", "text": selector}]})
        nodes = list({node.mem_id: node for node in self.loaded.parsed.tree.css(selector)}.values())
        return {"numbers": self._numbers(nodes), "samples": list(map(_sample, nodes[:MOST_LISTED]))}

    def preview(self, rule: Json, access: Json) -> Json:
        """What a crawl makes of the page under this rule, whether or not its pattern covers the page."""
        loaded, wanted = (
            self.loaded,
            self._validated({"rules": [rule | {"url": rule.get("url") or "*"}], "access": access}),
        )
        applied = self._settings.model_copy(update={"rules": (SiteRule.model_validate(rule | {"url": "*"}),)})
        document, text = self._sandbox.read(loaded.page, applied, applied.parse_timeout_s)
        parser = Parser.named(document.parser) if document.parser else None
        warnings = [f"The page gives no text: {explain(document.reason)}."] if document.reason else []
        if loaded.url and not wanted.rules[0].covers(loaded.url):
            warnings.append("The pattern does not cover this page, so a crawl would not apply the rule to it.")
        if rule.get("text") and parser and not parser.selector:
            warnings.append("The main text's selector finds no text here, so the extractor stands in.")
        found = {field.name for field in document.fields}
        warnings += [f"The field {name} finds nothing here." for name in wanted.rules[0].fields if name not in found]
        return {
            "text": text,
            "fields": [field._asdict() for field in document.fields],
            "links": [{"url": link[0], "text": link[1]} for link in document.links[:MOST_LISTED]],
            "link_count": len(document.links),
            "kept": self._numbers(kept_elements(loaded.parsed, parser)) if parser and text else [],
            "warnings": warnings,
            "toml": rule_file.with_rule("", _unless_empty(wanted.rules[0]), wanted.access, None, True),
        }

    def save(self, rule: Json, access: Json) -> Json:
        if not rule.get("url"):
            raise InputError("Say which pages the rule is for, as in example.org/products/*.")
        wanted = self._validated({"rules": [rule], "access": access})
        replaces = wanted.rules[0].url == self._edited  # another rule of that pattern was never shown, and is added to
        if not (chosen := wanted.rules[0] if replaces else _unless_empty(wanted.rules[0])) and not access:
            raise InputError("The rule is empty. Choose something on the page first.")
        rule_file.save(self._config, chosen, wanted.access, self.loaded.url, replaces)
        is_new = all(one.url != wanted.rules[0].url for one in self._settings.rules)
        self._edited = chosen.url if chosen and (is_new or replaces) else self._edited
        others = (one for one in self._settings.rules if one.url != wanted.rules[0].url)
        self._settings = self._settings.model_copy(update={"rules": (*filter(None, [chosen]), *others)})
        return {"message": f"Saved in {self._config}."}

    def _validated(self, values: Json) -> Settings:
        try:
            return resolve({}, None, {}, values)
        except InputError as error:
            raise InputError(str(error).replace(" in the options given", "").replace("rules.", "")) from None

    def _numbers(self, nodes: Iterable[LexborNode]) -> list[int]:
        return list(
            dict.fromkeys(self.loaded.number_of[node.mem_id] for node in nodes if node.mem_id in self.loaded.number_of)
        )

    def _why_no_assets(self, page: Page) -> str | None:
        if page.url == NO_URL:
            return "Styles and images are left out. Say where the file came from with --url."
        try:
            check_ready_to_fetch(self._settings)
        except CrawlError as error:
            return f"Styles and images are left out. {error}"
        return None


def _unless_empty(rule: SiteRule) -> SiteRule | None:
    return rule if rule.text or rule.fields or rule.follow or rule.avoid else None


def _sample(node: LexborNode) -> str:
    words = " ".join(node.text(separator=" ")[: 20 * SAMPLE_CHARACTERS].split())
    return (words or node.attrs.get("alt") or node.attrs.get("src") or f"<{node.tag}>")[:SAMPLE_CHARACTERS]
