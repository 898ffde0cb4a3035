"""A column's rows as lines, each with what decides whether it goes on with the one before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import le

from crawler_lib.extract.pdf.characters import clean_text
from crawler_lib.extract.pdf.columns import is_right_to_left
from crawler_lib.extract.pdf.rows import Row, main_run
from crawler_lib.extract.pdf.runs import Run

CELL_GAP = 1.15  # times the font's size
TOUCHING = 0.15
LEAST_CONTENTS_LINES = 2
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


def lines_of(column: list[Row]) -> list[Line]:
    rows = [cells for row in column if (cells := list(_cells(row)))]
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
    _mark_contents(lines)
    return lines


def _cells(row: Row) -> Iterator[Run]:
    """A row's runs with clean text. Those that only a space or a change of font has parted are joined again."""
    cell = None
    for run in row:
        if not (text := clean_text(run.text)):
            continue
        gap = (run.left - cell.right) / max(run.size, cell.size) if cell else CELL_GAP
        if cell and text == cell.text and abs(run.left - cell.left) < 1:  # drawn twice, to look bold
            continue
        if cell and gap < CELL_GAP:
            main, space = max(cell, run, key=lambda one: len(one.text)), " " * (abs(gap) > TOUCHING)
            is_code = cell.is_monospace and run.is_monospace
            space *= max(round(gap * run.size * len(text) / ((run.right - run.left) or 1)), 1) if is_code else 1
            cell.text = f"{text}{space}{cell.text}" if is_right_to_left(main.text) else f"{cell.text}{space[:4]}{text}"
            cell.right, cell.y, cell.size = max(cell.right, run.right), main.y, main.size
            cell.is_bold, cell.is_monospace = cell.is_bold and run.is_bold, is_code
            continue
        if cell:
            yield cell
        cell, run.text = run, text
    if cell:
        yield cell


def _mark_contents(lines: list[Line]) -> None:
    """Shorten the dots that lead from a line's words to its number. In a table of contents or an index, both go."""
    leads = dict.fromkeys(line for line in lines if _CONTENTS_LINE.search(line.text[-200:]))
    are_pages = len(leads) >= LEAST_CONTENTS_LINES and _are_in_order([line.text for line in leads])
    for line in lines:
        is_lead = line in leads
        is_chapter = are_pages and len(line.cells) > 1 and line.room < line.size and line.cells[-1].text.isdigit()
        if are_pages and (is_lead or is_chapter):
            line.text = _PAGES.sub("", line.text) or line.text
        elif is_lead or (not line.is_monospace and _LEADER.search(line.text)):
            line.text = " ".join(_LEADER.sub(" … ", line.text).split())
        if is_lead or is_chapter:
            line.cells, line.is_bold, line.is_monospace, line.stands_alone = line.cells[:1], False, False, True


def _are_in_order(texts: list[str]) -> bool:
    """Whether the numbers mostly rise, as in a table of contents, or the words do, as in an index, unlike prices."""
    numbers = [f"{int(last[0]) if (last := re.search(r'[0-9]{1,4}$', text)) else 0:04}" for text in texts]
    initials = [text.lstrip("-_.\\")[:1].lower() for text in texts] if len(texts) >= 10 else []
    return any(
        values and sum(map(le, values, values[1:])) >= 0.85 * (len(values) - 1) for values in (numbers, initials)
    )
