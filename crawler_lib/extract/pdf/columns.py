"""Puts a page's rows in reading order.

A gutter is a strip that no run crosses for several rows, with prose on both sides. A table has such strips too, but its
cells are short, so it is read row by row.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from statistics import median

from crawler_lib.extract.pdf.rows import Row, main_run, rows_of, text_of
from crawler_lib.extract.pdf.runs import Run

LEAST_ROWS = 3
LEAST_PROSE_WIDTH = 9.0  # times the font's size
MOST_GUTTERS = 6  # that are tried
NEW_SECTION = 3.0  # times the font's size: a gap across both columns
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff]")


def columns_of(rows: list[Row], depth: int = 0) -> Iterator[list[Row]]:
    """The stretches of a page in the order in which they are read, each with its rows from top to bottom."""
    for x in _gutters(rows) if depth < MOST_GUTTERS else ():
        bands = [(band, _sides(band, x)) for band in _bands(rows, x)]
        if any(sides for _, sides in bands):
            for is_split, run_of_bands in groupby(bands, lambda one: one[1] is not None):
                group = list(run_of_bands)
                whole = [[row for band, _ in group for row in band]]
                for part in [side for _, sides in group for side in sides or ()] if is_split else whole:
                    yield from columns_of(part, depth + 1)
            return
    if rows:
        yield rows


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 3 * len(_RIGHT_TO_LEFT.findall(text)) > len(text)


def _gutters(rows: list[Row]) -> list[float]:
    """Places just left of where many long runs start, or just right of where they end, with other text beyond."""
    runs = list(chain(*rows))
    long = [run for run in runs if run.right - run.left >= LEAST_PROSE_WIDTH * run.size and not run.is_monospace]
    if len(long) < 2 * LEAST_ROWS - 1:
        return []
    first_end, last_start = min(run.right for run in long), max(run.left for run in long)
    places = Counter(round(run.left) - 2.0 for run in long if run.left > first_end)
    places.update(round(run.right) + 2.0 for run in long if run.right < last_start and is_right_to_left(run.text))
    return [x for x, count in places.most_common(MOST_GUTTERS) if count >= LEAST_ROWS - 1]


def _bands(rows: list[Row], x: float) -> Iterator[list[Row]]:
    """Each row that crosses `x` alone, and the others in groups."""
    band: list[Row] = []
    for row in rows:
        crosses, run = any(run.left < x < run.right for run in row), main_run(row)
        if band and (crosses or (run.y - main_run(band[-1]).y > NEW_SECTION * run.size and _starts_section(band, row))):
            yield band
            band = []
        if crosses:
            yield [row]
        else:
            band.append(row)
    if band:
        yield band


def _starts_section(band: list[Row], row: Row) -> bool:
    """After a gap in both columns, a heading starts both anew. Else the gap is chance, and each column goes on."""
    return len(row) == 1 and row[0].size > 1.3 * main_run(band[-1]).size and len(band[-1]) > 1


def _sides(band: list[Row], x: float) -> list[list[Row]] | None:
    if len(band) < LEAST_ROWS:
        return None
    runs = list(chain(*band))
    left, right = [run for run in runs if run.right <= x], [run for run in runs if run.right > x]
    sides = [rows_of(left), rows_of(right)]
    if not (_is_prose(left, sides[0]) and _is_prose(right, sides[1])) or max(map(len, sides)) < LEAST_ROWS:
        return None
    return sides[::-1] if is_right_to_left("".join(map(text_of, band))) else sides


def _is_prose(runs: list[Run], rows: list[Row]) -> bool:
    """Whether lines are long, and most are about as long as the longest or follow closely on one that is."""
    if len(rows) < 2:
        return False
    widths = [max(run.right - run.left for run in row) for row in rows]
    size = median(run.size for run in runs)
    is_code = 2 * sum(main_run(row).is_monospace for row in rows) > len(rows)
    return not is_code and median(widths) >= max(LEAST_PROSE_WIDTH * size, 0.6 * sorted(widths)[-1 - len(rows) // 10])
