"""The places where a page speaks of itself, gathered once for all its facts."""

import re
from html import unescape

from crawler_lib.extract.html.linked_data import is_a
from crawler_lib.extract.html.reading.inline import clean_line, without_marks
from crawler_lib.extract.html.text import HtmlPage

LONGEST_VALUE = 1_000
LONGEST_BYLINE = 200
_LISTINGS = ("Product", "CollectionPage", "SearchResultsPage")
_WORD = re.compile(r"\w+")


class Clues:
    def __init__(self, page: HtmlPage, url: str) -> None:
        self.outline = page.outline
        self.data = page.linked_data
        self.title = page.title or ""
        self.url = url
        self.metas: dict[str, list[str]] = {}  # by name, property or itemprop, in lower case
        self.elements = page.elements
        for _, attributes in page.elements.metas:
            name = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
            content = attributes.get("content")
            if name and content:
                self.metas.setdefault(name.lower(), []).append(content)
        self.article = self.data.articles[0] if self.data.articles else {}
        is_sale = self.meta("og:type").startswith("product")
        self.is_listing = not self.article and (is_sale or any(is_a(one, _LISTINGS) for one in self.data.things))
        self.is_listing = self.is_listing or (
            not self.article and url.rstrip("/").count("/") == 2 and len(self.outline.bylines) > 6
        )
        self.headline_at = -1  # its place among the blocks, once that is known

    def meta(self, *names: str) -> str:
        """The content of the first of these tags that the page has."""
        for name in names:
            if name in self.metas:
                return tidy(self.metas[name][0])
        return ""

    def near_headline(self, before: int, after: int) -> list[tuple[int, str]]:
        """The short blocks below the headline and then those above it, nearest first, each with its place."""
        blocks = self.outline.blocks
        here = self.headline_at
        if here < 0:
            return []
        places = [
            *range(here + 1, min(here + 1 + after, len(blocks))),
            *range(here - 1, max(here - 1 - before, -1), -1),
        ]
        return [
            (place, without_marks(blocks[place].text)) for place in places if len(blocks[place].text) <= LONGEST_BYLINE
        ]


def tidy(value: str) -> str:
    """A value from a tag or from JSON, where many pages escape it once too often."""
    value = value[:LONGEST_VALUE]
    return clean_line(unescape(value) if "&" in value else value)


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
