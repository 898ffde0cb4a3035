"""`extract_text` and `extract_page`: the crawl's own reading of one page, for any program."""

import time
from dataclasses import dataclass

from crawler_lib.errors import CrawlError
from crawler_lib.extract.html.facts.page import read_facts
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import QUICK, Parser
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import write_plain
from crawler_lib.records.facts import PageFacts
from crawler_lib.web.media import HTML


@dataclass(slots=True, kw_only=True)
class ExtractedPage(PageFacts):
    text: str | None = None


def extract_text(html: str, format: str = "plain") -> str | None:
    """The main text of a page, or None if it has none. `format` is "plain" or "markdown"."""
    write = write_markdown if _is_markdown(format) else write_plain
    return write(HtmlPage(html).main_blocks()) or None


def extract_page(html: str, url: str | None = None, format: str = "markdown") -> ExtractedPage:
    """A page's `text`, `title`, `headline`, `description`, `author`, `published_on` and `license`.

    Each is None where the page does not say. `url` helps with the date and the site's name, and is never requested.
    """
    parser = Parser(QUICK, _is_markdown(format))
    page = HtmlPage(html)
    extraction = page.read(parser)
    found = ExtractedPage(text=extraction.text, title=page.title, kept_share=extraction.kept_share, media_type=HTML)
    read_facts(page, url or "", time.time(), found)
    return found


def _is_markdown(format: str) -> bool:
    if format not in ("plain", "markdown"):
        raise CrawlError(f'{format!r} is not a format of text. Give "plain" or "markdown".')
    return format == "markdown"
