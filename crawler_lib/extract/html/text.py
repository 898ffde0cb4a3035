"""A page's main text, in three steps: read its blocks, choose among them, and write them."""

import warnings
from functools import cache, cached_property
from importlib.metadata import version
from itertools import compress

from selectolax.lexbor import LexborHTMLParser

from crawler_lib.errors import CrawlError
from crawler_lib.extract.blocks import Block
from crawler_lib.extract.html.main_text.features import Geometry
from crawler_lib.extract.html.main_text.page import page_outline, visible_characters
from crawler_lib.extract.html.main_text.regions import choose
from crawler_lib.extract.html.main_text.scorer import Scorer, load_scorer
from crawler_lib.extract.html.parsing import parse_html
from crawler_lib.extract.html.reading.inline import clean_line
from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.selectors import selected_blocks
from crawler_lib.extract.parsers import CSS, QUICK, Extraction, Parser
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import write_plain

QUICK_VERSION = 2  # goes up when the text of the quick extractor, or of a rule's selector, changes
MAX_TITLE_CHARACTERS = 500


def extract_text(html: str, format: str = "plain") -> str | None:
    """The main text of a page, or None if it has none. `format` is "plain" or "markdown"."""
    if format not in ("plain", "markdown"):
        raise CrawlError(f'{format!r} is not a format of text. Give "plain" or "markdown".')
    blocks = HtmlPage(html).main_blocks()
    return (write_markdown if format == "markdown" else write_plain)(blocks) or None


class HtmlPage:
    """A parsed page, which any extractor can read."""

    def __init__(self, html: str) -> None:
        self.html, self.tree = html, parse_html(html)
        self.title = title_of(self.tree)

    @property
    def description(self) -> str:
        tags = self.tree.head.css("meta[name=description i], meta[property='og:description']") if self.tree.head else []
        return " ".join((tag.attrs.get("content") or "")[:MAX_TITLE_CHARACTERS] for tag in tags[:2])

    @cached_property
    def outline(self) -> Outline:
        return page_outline(self.tree.body) if self.tree.body else Outline()

    def chosen(self, scorer: Scorer | None = None) -> list[bool]:
        """Whether each block of the outline is main text."""
        if not self.outline.blocks:
            return []
        page = Geometry(self.outline)
        chances = (scorer or load_scorer()).chances(self.outline, page, self.title or "", self.description)
        return list(choose(self.outline, page, chances).tolist())

    def main_blocks(self, scorer: Scorer | None = None) -> list[Block]:
        return list(compress(self.outline.blocks, self.chosen(scorer)))

    def read(self, parser: Parser) -> Extraction:
        if parser.extractor in (QUICK, CSS):
            blocks = selected_blocks(self.tree, parser.selector) if parser.selector else self.main_blocks()
            text = (write_markdown if parser.markdown else write_plain)(blocks)
            kept, release = sum(len(block.text) for block in blocks), str(QUICK_VERSION)
        else:
            text, release = _by_trafilatura(self.html, parser.markdown), _trafilatura_version()
            kept = len(text)
        visible = visible_characters(self.outline)
        return Extraction(parser.name(release), text or None, min(kept / visible, 1.0) if visible else None)


def title_of(tree: LexborHTMLParser) -> str | None:
    title = (tree.head and tree.head.css_first("title")) or tree.css_first("body > title")
    return clean_line(title.text())[:MAX_TITLE_CHARACTERS] or None if title else None


def _by_trafilatura(html: str, markdown: bool) -> str:
    with warnings.catch_warnings(action="ignore"):  # of a SOCKS package that its downloader could use
        import trafilatura

    return trafilatura.extract(html, output_format="markdown" if markdown else "txt") or ""


@cache
def _trafilatura_version() -> str:
    return version("trafilatura")
