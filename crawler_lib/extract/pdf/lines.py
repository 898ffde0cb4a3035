"""A column's rows as lines, each with what decides whether it goes on with the one before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import le

from crawler_lib.extract.pdf.characters import clean_text, with_superscript
from crawler_lib.extract.pdf.columns import is_right_to_left
from crawler_lib.extract.pdf.rows import Row, main_run
from crawler_lib.extract.pdf.runs import RAISED, WIDE_GAP, Run

CELL_GAP = 1.15  # times the font's size
TOUCHING = 0.15
NEARBY_ROWS, LEAST_ALIGNED = 4, 3
LEAST_CONTENTS_LINES, LEAST_PAGES = 2, 4
_LEADER = re.compile(r"(?:[.·…] ?){4,}+")
_CONTENTS_LINE = re.compile(r"[.·…] ?[.·…] ?[.·… ] ?(?:\d{1,4}|[ivxl]{1,6})(?:, ?\d{1,4})*,?$")
_PAGES = re.compile(r"(?<![ .·…])[ .·…]++(?:\d{1,4}|[ivxl]{1,6})(?:, ?\d{1,4})*+,?$")


@dataclass(slots=True, eq=False)
class Line:
    """`indent` is from where the column's lines start, and `room` is what is left of the column after the line."""

    text: str
    cells: list[Run]
    y: float
    indent: float
    room: float
    size: float
    is_bold: bool
    is_monospace: bool
    starts_column: bool = False
    stands_alone: bool = False  # no other line goes on with it

    @property
    def character_width(self) -> float:
        return (self.cells[0].right - self.cells[0].left) / len(self.cells[0].text)


def lines_of(column: list[Row], page_count: int) -> list[Line]:
    inner_starts = [{round(run.left) for run in row[1:]} for row in column]
    rows: list[Row] = []
    for place, row in enumerate(column):
        nearby = inner_starts[max(place - NEARBY_ROWS, 0) : place + NEARBY_ROWS + 1]
        aligned = {x for x in inner_starts[place] if sum(x in starts for starts in nearby) >= LEAST_ALIGNED}
        rows += filter(None, [list(_cells(row, aligned))])
    if not rows:
        return []
    starts, ends = sorted(row[0].left for row in rows), sorted(row[-1].right for row in rows)
    start, end = starts[len(rows) // 20], ends[-1 - len(rows) // 20]  # a stray line may stick out
    lines = []
    for cells in rows:
        main, margins = main_run(cells), (cells[0].left - start, end - cells[-1].right)
        if is_right_to_left(main.text):
            cells, margins = cells[::-1], margins[::-1]
        text = " ".join(cell.text for cell in cells)
        bold, monospace = all(cell.is_bold for cell in cells), all(cell.is_monospace for cell in cells)
        lines.append(Line(" ".join(text.split()), cells, main.y, *margins, main.size, bold, monospace))
    lines[0].starts_column = True
    _mark_contents(lines, page_count)
    return lines


def _cells(row: Row, aligned: set[int]) -> Iterator[Run]:
    """A row's runs with clean text. A narrow gap parts two cells only where other rows have one too."""
    cell = None
    for run in row:
        if not (text := clean_text(run.text)):
            continue
        gap = (run.left - cell.right) / max(run.size, cell.size) if cell else CELL_GAP
        if cell and text == cell.text and abs(run.left - cell.left) < 1:  # drawn twice, to look bold
            continue
        if cell and gap < (WIDE_GAP if round(run.left) in aligned else CELL_GAP):
            main, space = max(cell, run, key=lambda one: len(one.text)), " " * (abs(gap) > TOUCHING)
            is_code = cell.is_monospace and run.is_monospace
            space *= max(round(gap * run.size * len(text) / ((run.right - run.left) or 1)), 1) if is_code else 1
            if not space and run.size < 0.9 * cell.size and run.y < cell.y - RAISED * cell.size:
                cell.text, main = with_superscript(cell.text, text), cell
            elif is_right_to_left(main.text):
                cell.text = f"{text}{space}{cell.text}"
            else:
                cell.text += space[:4] + text
            cell.right, cell.y, cell.size = max(cell.right, run.right), main.y, main.size
            cell.is_bold, cell.is_monospace = cell.is_bold and run.is_bold, is_code
            continue
        if cell:
            yield cell
        cell, run.text = run, text
    if cell:
        yield cell


def _mark_contents(lines: list[Line], page_count: int) -> None:
    """Shorten the dots that lead from a line's words to its number. In a table of contents or an index, both go."""
    leads = dict.fromkeys(line for line in lines if _CONTENTS_LINE.search(line.text[-200:]))
    are_pages = len(leads) >= LEAST_CONTENTS_LINES and _are_pages([line.text for line in leads], page_count)
    for line in lines:
        is_lead = line in leads
        is_chapter = are_pages and len(line.cells) > 1 and line.room < line.size and line.cells[-1].text.isdigit()
        if are_pages and (is_lead or is_chapter):
            line.text = _PAGES.sub("", line.text) or line.text
        elif is_lead or (not line.is_monospace and _LEADER.search(line.text)):
            line.text = " ".join(_LEADER.sub(" … ", line.text).split())
        if is_lead or is_chapter:
            line.cells, line.is_bold, line.is_monospace, line.stands_alone = line.cells[:1], False, False, True


def _are_pages(texts: list[str], page_count: int) -> bool:
    """Whether the numbers can be pages, and mostly rise, as in a table of contents, or the words do, as in an index."""
    numbers = [int(last[0]) if (last := re.search("[0-9]{1,4}$", text)) else 0 for text in texts]
    initials = [ord(text.lstrip("-_.\\")[:1].lower()[:1] or " ") for text in texts] if len(texts) >= 5 else []
    is_rising = (
        values and sum(map(le, values, values[1:])) >= 0.85 * (len(values) - 1) for values in (numbers, initials)
    )
    return page_count >= LEAST_PAGES and max(numbers) <= page_count and any(is_rising)
