"""The picker's state, and the answers to the browser's questions. Each method takes and gives plain JSON values."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborNode

from crawler_lib.errors import CrawlError, InputError
from crawler_lib.extract.document import ParseResult
from crawler_lib.extract.parsers import Parser
from crawler_lib.extract.sandbox import Sandbox
from crawler_lib.picker import offers, rule_file
from crawler_lib.picker.assets import Web
from crawler_lib.picker.kept import kept_elements
from crawler_lib.picker.loaded_page import LoadedPage
from crawler_lib.picker.selectors import ancestors, selectors_for
from crawler_lib.records.rows import Page
from crawler_lib.reports.one_page import NO_URL, without_url_filters
from crawler_lib.reports.wording import explain
from crawler_lib.settings.access import Access
from crawler_lib.settings.model import Settings
from crawler_lib.settings.patterns import is_within
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.settings.sections import SiteRule
from crawler_lib.settings.sources import resolve

Json = dict[str, Any]
MOST_REMEMBERED_PAGES = 20
MOST_LISTED = 200
SAMPLE_CHARACTERS = 100


class Session:
    def __init__(self, settings: Settings, config: Path) -> None:
        self._settings, self._config = without_url_filters(settings), config
        self._web, self._sandbox = Web(self._settings), Sandbox()
        self._in_file = Settings()
        has_own_rules = config.exists() and resolve({}, config, {}, {"network": settings.network}).rules
        self._stored_rules = () if has_own_rules else settings.rules  # of a crawl, which a file's would replace
        self.loaded: LoadedPage
        self._earlier: deque[LoadedPage] = deque(maxlen=MOST_REMEMBERED_PAGES)  # for the browser's Back
        # What the browser was given to edit, as the file had it.
        self._shown_rule: SiteRule | None = None
        self._shown_logins: dict[str, Access] = {}
        self._made_here: set[str] = set()
        self._was_told_of_conflict = False

    def load(self, what: str, url: str | None = None) -> Json:
        page = self._web.page(what.strip(), url or None)
        loaded = LoadedPage(page, None if self._why_no_assets(page) else self._web)
        self._earlier.append(loaded)
        return self._show(loaded)

    def revisit(self, view: str) -> Json:
        if not (loaded := next((one for one in self._earlier if one.view == view), None)):
            raise InputError("That page is no longer kept. Load it again.")
        return self._show(loaded)

    def page(self) -> Json:
        """For a browser that starts: it will edit the rule that has the page now, or else a new one."""
        self._read_file()
        rule = self._settings.rule_for(self.loaded.url or NO_URL)
        return self._described() | self._to_edit(rule.url if rule else self.loaded.patterns()[0])

    def another_rule(self) -> Json:
        """A rule for the loaded page, other than the one that was being edited."""
        self._read_file()
        rule, edited = self._settings.rule_for(self.loaded.url or NO_URL), self._shown_rule and self._shown_rule.url
        patterns = [*([rule.url] if rule else []), *self.loaded.patterns()]
        return self._to_edit(next((pattern for pattern in patterns if pattern != edited), ""))

    def _show(self, loaded: LoadedPage) -> Json:
        if hasattr(self, "loaded"):
            self.loaded.assets.stop()
        self.loaded = loaded
        loaded.assets.start()
        return self._described()

    def _described(self) -> Json:
        loaded = self.loaded
        return {
            "url": loaded.url,
            "title": loaded.parsed.title,
            "view": loaded.view,
            "config": str(self._config),
            "note": self._why_no_assets(loaded.page),
        }

    def _to_edit(self, pattern: str) -> Json:
        """The file's rule of that pattern, or an empty one, and the file's logins."""
        rule = self._shown_rule = next((one for one in self._settings.rules if one.url == pattern), None)
        self._shown_logins = {
            origin: Access(login=one.login, form=one.form) for origin, one in self._in_file.access.items() if one.login
        }
        return {
            "rule": rule.model_dump(exclude_defaults=True) if rule else {"url": pattern},
            "access": {origin: one.model_dump(exclude_defaults=True) for origin, one in self._shown_logins.items()},
        }

    def _read_file(self) -> None:
        if self._config.exists():
            self._in_file = resolve({}, self._config, {}, {"network": self._settings.network})
            self._settings = self._settings.model_copy(update={"rules": self._in_file.rules or self._stored_rules})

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
        return {"view": self.loaded.view, "assets": listed}

    def choose(self, number: int, exactly: bool = False) -> Json:
        loaded = self.loaded
        node = loaded.elements[number] if number else loaded.parsed.tree.body or loaded.elements[0]  # 0 is `html`
        node = node if exactly else offers.meant_by(node)
        kind, selectors = offers.kind_of(node, loaded.base), selectors_for(loaded.parsed.tree, node)
        selector, parent = selectors.like if selectors.prefers_like else selectors.one, next(ancestors(node), None)
        link = offers.link_around(node) if kind != "link" else None
        return {
            "number": loaded.number_of[node.mem_id],
            "link": link and loaded.number_of[link.mem_id],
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
        document, text = self._read_under(rule)
        links = {link[0] for link in document.links}
        unfiltered = self._read_under({}).document.links if rule.get("follow") or rule.get("avoid") else []
        dropped = [link for link in unfiltered if link[0] not in links]
        parser = Parser.named(document.parser) if document.parser else None
        warnings = [f"The page gives no text: {explain(document.reason)}."] if document.reason else []
        if loaded.url and not wanted.rules[0].covers(loaded.url):
            warnings.append("The pattern does not cover this page, so a crawl would not apply the rule to it.")
        elif (owner := self._settings.rule_for(loaded.url or NO_URL)) and _is_narrower(owner, wanted.rules[0]):
            warnings.append(f"The file's rule for {owner.url} has this page, so a crawl would apply that one to it.")
        elif owner and owner != self._shown_rule and _is_narrower(wanted.rules[0], owner):
            warnings.append(f"On these pages, this rule takes the place of the whole rule for {owner.url}.")
        if rule.get("follow") and dropped:
            warnings.append(
                f"Only the chosen links are followed from such pages: {len(dropped):,} of this page's "
                f"{len(unfiltered):,} are left out. To reach the pages that it lists, follow their links too."
            )
        if rule.get("text") and parser and not parser.selector:
            warnings.append("The main text's selector finds no text here, so the extractor stands in.")
        found = {field.name for field in document.fields}
        warnings += [f"The field {name} finds nothing here." for name in wanted.rules[0].fields if name not in found]
        return {
            "text": text,
            "fields": [field._asdict() for field in document.fields],
            "links": [{"url": link[0], "text": link[1]} for link in document.links[:MOST_LISTED]],
            "link_count": len(document.links),
            "dropped": [{"url": link[0], "text": link[1]} for link in dropped[:MOST_LISTED]],
            "dropped_count": len(dropped),
            "kept": self._numbers(kept_elements(loaded.parsed, parser, rule.get("drop"))) if parser and text else [],
            "warnings": warnings,
            "toml": rule_file.edited("", rule_file.Edit(_unless_empty(wanted.rules[0]), wanted.access)),
        }

    def save(self, rule: Json, access: Json) -> Json:
        if not rule.get("url"):
            raise InputError("Say which pages the rule is for, as in example.org/products/*.")
        wanted = self._validated({"rules": [rule], "access": access})
        made = wanted.rules[0]
        self._read_file()  # which refuses one that is no longer valid
        shown = (
            self._shown_rule if self._shown_rule and self._is_the_same_rule(self._shown_rule.url, made.url) else None
        )
        self._made_here |= {made.url} - {one.url for one in self._settings.rules}
        chosen = made if shown else _unless_empty(made)
        if not chosen and wanted.access == self._shown_logins:
            raise InputError("The rule is empty. Choose something on the page first.")
        edit = rule_file.Edit(chosen, wanted.access, shown, self._shown_logins, self._was_told_of_conflict)
        try:
            rule_file.save(self._config, edit, self.loaded.url)
        except rule_file.ConflictError:
            self._was_told_of_conflict = True
            raise
        self._was_told_of_conflict = False
        self._read_file()
        return {"message": f"Saved in {self._config}."} | self._to_edit(made.url)

    def _is_the_same_rule(self, shown: str, pattern: str) -> bool:
        """A rule that was made here can be widened or narrowed. With any other pattern, it is saved as a copy."""
        is_free = all(one.url != pattern for one in self._settings.rules)
        is_refined = is_within(shown, pattern) or is_within(pattern, shown)
        return shown == pattern or (shown in self._made_here and is_free and is_refined)

    def _read_under(self, rule: Json) -> ParseResult:
        applied = self._settings.model_copy(update={"rules": (SiteRule.model_validate(rule | {"url": "*"}),)})
        return self._sandbox.read(self.loaded.page, applied, applied.parse_timeout_s)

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


def _is_narrower(rule: SiteRule, other: SiteRule) -> bool:
    return rule.url != other.url and is_within(rule.url, other.url)


def _unless_empty(rule: SiteRule) -> SiteRule | None:
    return rule if rule.text or rule.drop or rule.fields or rule.follow or rule.avoid else None


def _sample(node: LexborNode) -> str:
    words = " ".join(node.text(separator=" ")[: 20 * SAMPLE_CHARACTERS].split())
    return (words or node.attrs.get("alt") or node.attrs.get("src") or f"<{node.tag}>")[:SAMPLE_CHARACTERS]
