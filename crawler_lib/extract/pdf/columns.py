"""Puts a page's rows in reading order.

A gutter is a strip that no run crosses for several rows, with prose on both sides. A table has such strips too, but its
cells are short, so it is read row by row.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from statistics import median

from crawler_lib.extract.pdf.rows import Row, main_run, rows_of, text_of
from crawler_lib.extract.pdf.runs import RIGHT_TO_LEFT, Run

LEAST_ROWS = 3
LEAST_PROSE_WIDTH = 9.0  # times the font's size
MOST_GUTTERS = 6  # that are tried
NEW_SECTION = 3.0  # times the font's size: a gap across both columns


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
    return not text.isascii() and 3 * len(RIGHT_TO_LEFT.findall(text)) > len(text)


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
    for crosses, group in groupby(rows, lambda row: any(run.left < x < run.right for run in row)):
        band = list(group)
        yield from ([row] for row in band) if crosses else _sections(band, x)


def _sections(band: list[Row], x: float) -> Iterator[list[Row]]:
    """A short heading starts a section if the columns have just ended together: at a gap, or for good."""
    two_sided = [place for place, row in enumerate(band) if row[0].left < x < row[-1].right]
    start = 0
    for place, (above, row) in enumerate(pairwise(band), 1):
        run, before = main_run(row), main_run(above)
        is_heading = len(row) == 1 and run.size > 1.1 * before.size
        is_after_all = bool(two_sided) and 0 < place - two_sided[-1] <= LEAST_ROWS
        if is_heading and (is_after_all or (place - 1 in two_sided and run.y - before.y > NEW_SECTION * run.size)):
            yield band[start:place]
            start = place
    yield band[start:]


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
