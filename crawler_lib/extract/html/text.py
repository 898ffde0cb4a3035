"""A page's main text, in three steps: read its blocks, choose among them, and write them."""

import warnings
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.extract.blocks import Block, without_links
from crawler_lib.extract.html.elements import Elements
from crawler_lib.extract.html.linked_data import LinkedData
from crawler_lib.extract.html.main_text.features import Geometry
from crawler_lib.extract.html.main_text.page import page_outline, visible_characters
from crawler_lib.extract.html.main_text.regions import choose
from crawler_lib.extract.html.main_text.scorer import Scorer, load_scorer
from crawler_lib.extract.html.parsing import parse_page
from crawler_lib.extract.html.reading.inline import clean_line
from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.scripted import LONGEST_BARE_HEADLINE, stated_body
from crawler_lib.extract.html.selectors import outermost, selected_blocks
from crawler_lib.extract.parsers import CSS, QUICK, Extraction, Parser
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import write_plain

QUICK_VERSION = 3  # goes up when the text of the quick extractor, or of a rule's selector, changes
MAX_TITLE_CHARACTERS = 500


class HtmlPage:
    """A parsed page, which any extractor can read."""

    def __init__(self, html: str, utf8: bytes | None = None) -> None:
        """`utf8` saves encoding the text again, where the page came so."""
        self.html = html
        self.tree, self.elements = parse_page(html, utf8 or html.encode(errors="ignore"))
        self.title = title_of(self.tree)
        self.base = ""  # of the addresses of the links that a parser keeps
        self._outlines: dict[bool, Outline] = {}

    def drop(self, selector: str) -> None:
        """Take the matches out of the page."""
        for node in list(outermost(self.tree, f"body :is({selector})")):
            node.decompose()
        self.html = self.tree.html or ""
        self.elements = Elements(self.tree)
        self._outlines.clear()

    @property
    def description(self) -> str:
        contents = []
        for tag, attributes in self.elements.metas:
            is_one = (attributes.get("name") or "").lower() == "description" or attributes.get(
                "property"
            ) == "og:description"
            if is_one and tag.parent is not None and tag.parent.tag == "head":
                contents.append((attributes.get("content") or "")[:MAX_TITLE_CHARACTERS])
        return " ".join(contents[:2])

    @cached_property
    def linked_data(self) -> LinkedData:
        return LinkedData(self.elements.scripts)

    @property
    def outline(self) -> Outline:
        """Links make no difference to its blocks' `text`, so whichever was read serves."""
        return next(iter(self._outlines.values()), None) or self._outline(keeps_links=False)

    def chosen(self, scorer: Scorer | None = None) -> list[bool]:
        """Whether each block of the outline is main text."""
        return self._choose(self.outline, scorer)

    def main_blocks(self, scorer: Scorer | None = None, keeps_links: bool = False) -> list[Block]:
        outline = self._outline(keeps_links)
        blocks = outline.with_pictures(self._choose(outline, scorer))
        shown = sum(len(block.text) for block in blocks)
        if shown <= LONGEST_BARE_HEADLINE and (body := stated_body(self.linked_data, shown)):
            return [block for block in blocks if block.level == 1][:1] + body
        return blocks

    def read(self, parser: Parser) -> Extraction:
        if parser.extractor in (QUICK, CSS):
            if parser.selector:
                blocks = selected_blocks(self.tree, parser.selector, self.base if parser.keeps_links else None)
            else:
                blocks = self.main_blocks(keeps_links=parser.keeps_links)
            text = (write_markdown if parser.markdown else write_plain)(blocks)
            kept = sum(len(without_links(block.text)) for block in blocks)
            release = str(QUICK_VERSION)
        else:
            text = _by_trafilatura(self.html, parser, self.base)
            kept = len(text)
            release = _trafilatura_version()
        visible = visible_characters(self.outline)
        return Extraction(parser.name(release), text or None, min(kept / visible, 1.0) if visible else None)

    def _outline(self, keeps_links: bool) -> Outline:
        if keeps_links not in self._outlines:
            body = self.tree.body
            self._outlines[keeps_links] = page_outline(body, self.base if keeps_links else None) if body else Outline()
        return self._outlines[keeps_links]

    def _choose(self, outline: Outline, scorer: Scorer | None) -> list[bool]:
        if not outline.blocks:
            return []
        page = Geometry(outline)
        chances = (scorer or load_scorer()).chances(outline, page, self.title or "", self.description)
        return list(choose(outline, page, chances).tolist())


def title_of(tree: LexborHTMLParser) -> str | None:
    title = (tree.head and tree.head.css_first("title")) or tree.css_first("body > title")
    return clean_line(title.text())[:MAX_TITLE_CHARACTERS] or None if title else None


def _by_trafilatura(html: str, parser: Parser, base: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # of a SOCKS package that its downloader could use
        import trafilatura

    links: dict[str, Any] = {"url": base, "include_links": True, "include_images": True} if parser.keeps_links else {}
    return trafilatura.extract(html, output_format="markdown" if parser.markdown else "txt", **links) or ""


@cache
def _trafilatura_version() -> str:
    return version("trafilatura")
