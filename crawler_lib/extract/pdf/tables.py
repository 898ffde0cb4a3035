"""Finds a table: lines whose cells stand under one another."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from crawler_lib.extract.lines import BULLET, NUMBERED
from crawler_lib.extract.pdf.lines import Line
from crawler_lib.extract.pdf.runs import Run

LEAST_ROWS, MOST_COLUMNS = 2, 50
FAR = 2.6  # times the usual distance of lines
NEAR = 1.15


class Table(NamedTuple):
    end: int  # the place of the first line after it
    rows: list[list[str]]


class _Placed(NamedTuple):
    line: Line
    places: list[int]  # the column of each of its cells


def table_rows(lines: Sequence[Line], start: int, leading: float) -> Table | None:
    """The table whose first row is the line at `start`, if there is one. That row gives the columns."""
    first = lines[start]
    marker = f"{first.cells[0].text} "
    if BULLET.fullmatch(marker) or (NUMBERED.fullmatch(marker) and len(first.cells) == 2):
        return None
    columns = [[cell.left, cell.right] for cell in first.cells]  # from right to left, where the text goes so
    if len(columns) > MOST_COLUMNS:
        return None
    placed, end = [_Placed(first, list(range(len(columns))))], start + 1
    while end < len(lines) and not (line := lines[end]).starts_column:
        step = (line.y - lines[end - 1].y) / (leading * line.size)
        places = (
            _places(line.cells, columns) if step <= FAR and abs(line.size - first.size) < 0.15 * first.size else None
        )
        if not places or (places == [0] and step > NEAR):
            break
        for place, cell in zip(places, line.cells, strict=True):
            columns[place] = [min(columns[place][0], cell.left), max(columns[place][1], cell.right)]
        placed.append(_Placed(line, places))
        end += 1
    while len(placed[-1].places) == 1 and placed[-1].line.y - placed[-2].line.y > NEAR * leading * first.size:
        end, placed = end - 1, placed[:-1]
    starts = _row_starts(placed)
    if len(starts) < LEAST_ROWS or _is_prose(placed, starts, columns) or _is_a_listing(placed):
        return None
    rows = [_cells(placed[a:b], len(columns)) for a, b in pairwise([*starts, len(placed)])]
    return None if _are_numbered_paragraphs(rows) else Table(end, rows)


def _is_a_listing(placed: list[_Placed]) -> bool:
    """Whether these are lines of code with their numbers, which are in another font."""
    rows = [one.line.cells for one in placed if len(one.line.cells) > 1]
    return all(row[0].text[0].isdigit() and row[-1].is_monospace and row[0].size < row[-1].size for row in rows)


def _are_numbered_paragraphs(rows: list[list[str]]) -> bool:
    is_numbered = all(len(row) == 2 and row[0].strip("[]().").isdigit() for row in rows)
    return is_numbered and any(row[1].count("\n") > 1 for row in rows)


def _is_prose(placed: list[_Placed], starts: list[int], columns: list[list[float]]) -> bool:
    """Whether sentences run on from row to row in one of the columns, as they do in no table."""
    running_on = Counter[int]()
    for start in starts[1:]:
        above = dict(zip(placed[start - 1].places, placed[start - 1].line.cells, strict=True))
        for place, cell in zip(placed[start].places, placed[start].line.cells, strict=True):
            before = above.get(place)
            if not before or before.text.count(" ") < 5 or cell.text[0].isupper() or before.text[-1] in ".;:)":
                continue
            is_justified = columns[place][1] - min(before.right, cell.right) < 1
            is_full = columns[place][1] - before.right < 3 * before.size and cell.text[0].islower()
            running_on[place] += 2 if is_justified else is_full
    return max(running_on.values(), default=0) > 0.6 * (len(starts) - 1)


def _row_starts(placed: list[_Placed]) -> list[int]:
    """Each row has one line with a first cell and another. Between two such lines, the widest gap parts the rows.

    Cells of several lines may hang from the top of their row, or stand in its middle.
    """

    def gap_above(place: int) -> float:
        return round(placed[place].line.y - placed[place - 1].line.y)

    def is_main(place: int) -> bool:
        line, above = placed[place].line, placed[place - 1].line
        goes_on = place and line.text[0].islower() and above.text[0].isupper() and " " in above.cells[0].text[20:]
        return 0 in placed[place].places and len(line.cells) > 1 and not goes_on

    main = list(filter(is_main, range(len(placed))))
    return [0, *(max(range(below, above, -1), key=gap_above) for above, below in pairwise(main))]


def _cells(row: list[_Placed], width: int) -> list[str]:
    """The lines of each cell, with line feeds between them."""
    cells: list[list[str]] = [[] for _ in range(width)]
    for line, places in row:
        for place, cell in zip(places, line.cells, strict=True):
            cells[place].append(cell.text)
    return list(map("\n".join, cells))


def _places(cells: list[Run], columns: list[list[float]]) -> list[int] | None:
    """The column of each cell, or None if one lies in none or in several."""
    places = []
    for cell in cells:
        under = [
            place for place, (left, right) in enumerate(columns) if cell.left < right + 2 and cell.right > left - 2
        ]
        if len(under) != 1:
            return None
        places += under
    return places if len(set(places)) == len(places) else None
