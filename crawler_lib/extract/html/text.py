"""A page's main text: from the quick scorer, or from trafilatura where that is in doubt or the user asks for it."""

import unicodedata
import warnings
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from crawler_lib.extract.html.main_text.features import Floats, Geometry
from crawler_lib.extract.html.main_text.outline import Outline, outline_of
from crawler_lib.extract.html.main_text.scorer import Scorer, load_scorer
from crawler_lib.extract.html.selectors import selected_text

BY_SELECTOR = "css:"  # an extractor of a site rule is this and its selector
QUICK_VERSION = 1  # goes up when the quick extractor's output changes
DOUBTFUL = 0.4
LEAST_TO_DOUBT = 250  # characters; of a shorter page trafilatura gives the whole body, menus and all
LONGEST_REPEATABLE_LINE = 40
MAX_TITLE_CHARACTERS = 500


class Quick(NamedTuple):
    text: str
    in_doubt: bool = False


def extract_text(html: str) -> str | None:
    """The main text of a page, or None if it has none."""
    html = html.encode("utf-8", "replace").decode()
    return main_text(LexborHTMLParser(html), html, "quick")


def main_text(tree: LexborHTMLParser, html: str, extractor: str) -> str | None:
    if extractor.startswith(BY_SELECTOR):
        return selected_text(tree, extractor.removeprefix(BY_SELECTOR))
    if extractor != "quick":
        return _by_trafilatura(html, markdown=extractor == "trafilatura-markdown")
    quick = quick_text(tree, load_scorer())
    if quick.in_doubt:
        return _by_trafilatura(html) or quick.text
    return quick.text or None


def quick_text(tree: LexborHTMLParser, scorer: Scorer) -> Quick:
    if not (tree.body and (outline := outline_of(tree.body)).lines):
        return Quick("")
    page = Geometry(outline)
    chosen, expected_f1 = _choose(scorer.chances(outline, page, title_of(tree) or ""), page.size)
    chosen[:-1] |= page.is_heading[:-1] & chosen[1:]  # a heading stays with the text under it
    return Quick(_render(outline, chosen), expected_f1 < DOUBTFUL and bool(page.size.sum() >= LEAST_TO_DOUBT))


def title_of(tree: LexborHTMLParser) -> str | None:
    title = (tree.head and tree.head.css_first("title")) or tree.css_first("body > title")
    return " ".join(title.text().split())[:MAX_TITLE_CHARACTERS] or None if title else None


@cache
def parser_name(extractor: str) -> str:
    if extractor.startswith(BY_SELECTOR):
        return f"{extractor}/{QUICK_VERSION}"
    return f"quick/{QUICK_VERSION}" if extractor == "quick" else f"{extractor}/{version('trafilatura')}"


def _choose(chances: Floats, sizes: Floats) -> tuple[NDArray[np.bool_], float]:
    """The lines that give the best expected F1, which are those whose chance is above half of it."""
    order = np.argsort(-chances)
    found = np.cumsum((chances * sizes)[order])
    expected = float((2 * found / (np.cumsum(sizes[order]) + found[-1])).max())
    return chances >= expected / 2, expected


def _render(outline: Outline, chosen: NDArray[np.bool_]) -> str:
    """Pages often hold a passage twice, for wide and for narrow screens."""
    seen, lines = set(), []
    for number in np.flatnonzero(chosen).tolist():
        line = outline.lines[number]
        if len(line) <= LONGEST_REPEATABLE_LINE or line not in seen or outline.tags[number] in ("pre", "tr"):
            seen.add(line)
            lines.append(outline.markers[number] + line)
    return unicodedata.normalize("NFC", "\n".join(lines))


def _by_trafilatura(html: str, markdown: bool = False) -> str | None:
    with warnings.catch_warnings(action="ignore"):  # of a SOCKS package that its downloader could use
        import trafilatura

    return trafilatura.extract(html, output_format="markdown" if markdown else "txt") or None
