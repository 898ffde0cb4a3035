"""Finds running headers, footers and page numbers.

They stand at the top or the bottom of a page, apart from its text. They repeat at one height, or count the pages. In a
file that is too short for that, they are in small type at the very edge.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from crawler_lib.extract.pdf.rows import Row, main_run, text_of

MOST_ROWS = 3  # at one edge
APART = 1.7  # times the font's size, from baseline to baseline
MARGIN = 0.2  # of the page's height
VERY_EDGE = 0.08
FEW_PAGES = 3
NEARBY_PAGES = 4
SAME_HEIGHT = 3.0
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_ROMAN = r"(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"[-–—\[( ]*(?:(?:[^\W\d]+\.? )?\d+ ?(?:/|\w{{1,3}}) ?\d+|(?:page )?\d{{1,4}}|{_ROMAN})[-–—\]) ]*", re.I
)


_NAMES_ITS_PAGE = re.compile(
    r"(?i)\b(?:page|seite|página|pagina|strona|стр\.?) \d{1,3}\b|\b\d{1,3} ?(?:/|of) ?\d{1,3}$"
)
_FOOTNOTE = re.compile(r"[*∗†‡\[]|\d{1,2} ?[^\W\d]")


class _EdgeRow(NamedTuple):
    page: int
    row: Row
    text: str
    is_outermost: bool


def without_running_lines(pages: Sequence[list[Row]], body_size: float) -> list[list[Row]]:
    running = {id(one.row) for group in _by_height(pages, body_size) for one in _running(group, body_size, len(pages))}
    return [[row for row in rows if id(row) not in running] for rows in pages]


def _by_height(pages: Sequence[list[Row]], body_size: float) -> list[list[_EdgeRow]]:
    rows = [
        _EdgeRow(number, row, text_of(row), place == 0)
        for number, page in enumerate(pages)
        for inwards in (page, page[::-1])
        for place, row in enumerate(_set_apart(inwards, body_size))
    ]
    groups: list[list[_EdgeRow]] = []
    for one in sorted({id(one.row): one for one in rows}.values(), key=lambda one: main_run(one.row).y):
        if not groups or main_run(one.row).y - main_run(groups[-1][0].row).y > SAME_HEIGHT:
            groups.append([])
        groups[-1].append(one)
    return groups


def _set_apart(inwards: list[Row], body_size: float) -> list[Row]:
    """The first few rows from an edge, if they are in the margin and a gap follows that is wide for this page."""
    runs = list(map(main_run, inwards))
    steps = [abs(after.y - before.y) for before, after in pairwise(runs)] + [math.inf]
    usual = min(median(steps), median(steps[: 2 * MOST_ROWS + 1])) if len(runs) > 2 * MOST_ROWS else 0
    count = 0
    for place, run in enumerate(takewhile(lambda run: run.from_edge <= MARGIN, runs[:MOST_ROWS])):
        if steps[place] > max(APART * min(run.size, body_size), 1.2 * usual):
            count = place + 1
    return inwards[:count]


def _running(group: list[_EdgeRow], body_size: float, page_count: int) -> Iterator[_EdgeRow]:
    """Those of the rows at one height that are running lines."""
    pages_of = defaultdict[object, list[int]](list)
    for one in group:
        for mark in _marks(one, body_size):
            pages_of[mark].append(one.page)
    # Where nearly every page has a row here, two are enough: a short file may have one for its even pages.
    repeated, least = set(), 2 if len(group) >= 0.75 * page_count else 3
    for mark, pages in pages_of.items():
        pages.sort()
        has_neighbours = any(after - before <= NEARBY_PAGES for before, after in itertools.pairwise(pages))
        repeated |= {mark} if has_neighbours and len(pages) >= least else set()
    counts = Counter(bool(_marks(one, body_size) & repeated) for one in group)
    is_the_margin = counts[True] >= 0.6 * len(group)
    for one in group:
        is_small = main_run(one.row).size <= 1.1 * body_size
        is_repeated = bool(_marks(one, body_size) & repeated)
        if one.is_outermost:
            is_running = is_the_margin and (is_small or is_repeated)
            is_running = is_running or (is_small and _is_running_alone(one, body_size, page_count))
        else:
            is_running = is_the_margin and is_repeated and len(group) >= 0.4 * page_count
        if is_running:
            yield one


def _is_running_alone(one: _EdgeRow, body_size: float, page_count: int) -> bool:
    run = main_run(one.row)
    if one.text.isdecimal():  # or an amount
        return run.from_edge <= VERY_EDGE or (len(one.text) < 5 and int(one.text) <= page_count + 1)
    if _PAGE_NUMBER.fullmatch(one.text):
        return True
    if run.from_edge > VERY_EDGE or page_count > FEW_PAGES or _FOOTNOTE.match(one.text):
        return False
    return run.size < 0.95 * body_size or _NAMES_ITS_PAGE.search(one.text) is not None


def _marks(one: _EdgeRow, body_size: float) -> set[object]:
    """What a row can have in common with those of other pages: its text, or how far its number is from the page's."""
    if main_run(one.row).size > 1.1 * body_size:  # "Chapter 2" is a heading, also on page 2
        return {one.text}
    numbers = [int(number) - one.page for number in _NUMBER.findall(one.text)]
    words = one.text.split() if one.is_outermost and len(one.text) < 150 else []
    ends = [(int(word) - one.page,) for word in (*words[:1], *words[-1:]) if _NUMBER.fullmatch(word)]
    return {one.text, *ends, *((_NUMBER.sub("#", one.text), offset) for offset in numbers)}
