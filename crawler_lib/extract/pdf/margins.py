"""What stands in the margin beside a text: the numbers of its lines, and notes."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from statistics import median

from crawler_lib.extract.pdf.rows import Row, main_run
from crawler_lib.extract.pdf.runs import Run

LEAST_NUMBERS = 4
LEAST_GOING_ON = 0.35  # the share of the numbered lines that go on with a sentence


def without_line_numbers(runs: list[Run], body_size: float) -> list[Run]:
    """They count evenly down one edge, in small type or beside wrapped prose. A table's own numbers do neither."""
    numbers = [run for run in runs if len(run.text) <= 5 and run.text.isascii() and run.text.isdigit()]
    if len(numbers) < LEAST_NUMBERS:
        return runs
    others = sorted((run for run in runs if not run.text.isdigit()), key=attrgetter("y"))
    dropped: set[Run] = set()
    for edge in (attrgetter("right"), attrgetter("left")):
        aligned = defaultdict[int, list[Run]](list)
        for run in sorted(numbers, key=attrgetter("y")):
            aligned[round(edge(run) / 2)].append(run)
        for column in aligned.values():
            if len(column) >= LEAST_NUMBERS and _counts_lines(column, others, body_size):
                dropped.update(column)
                dropped.update(run for run in numbers if abs(edge(run) - edge(column[0])) < 2)
    return [run for run in runs if run not in dropped]


def _counts_lines(column: list[Run], others: list[Run], body_size: float) -> bool:
    steps = Counter(int(after.text) - int(before.text) for before, after in pairwise(column))
    step, times = steps.most_common(1)[0]
    if step not in (1, 2, 5, 10) or times < 0.75 * (len(column) - 1):
        return False
    if median(after.y - before.y for before, after in pairwise(column)) > 3 * step * body_size:
        return False
    left = min(run.left for run in column)
    right = max(run.right for run in column)
    top, foot = column[0].y - 1, column[-1].y + 1
    beside = [run for run in others if top <= run.y <= foot]
    if not beside or sum(run.left < right and run.right > left for run in beside) > len(beside) // 10:
        return False
    longest = [max(row, key=lambda run: len(run.text)) for number in column if (row := _level_with(number, beside))]
    going_on = sum(run.text[0].islower() and len(run.text) > 30 for run in longest)
    size = median(run.size for run in column)
    is_small = size < 0.85 * body_size and size < 0.97 * median(run.size for run in longest or beside)
    # A ruler goes on where there is no text.
    is_small = is_small or (size < 0.85 * body_size and len(longest) < 0.8 * len(column))
    return is_small or going_on >= LEAST_GOING_ON * len(column)


def _level_with(number: Run, by_height: list[Run]) -> list[Run]:
    start = bisect_left(by_height, number.y - 3, key=attrgetter("y"))
    return by_height[start : bisect_left(by_height, number.y + 3, key=attrgetter("y"))]


def text_and_notes(column: list[Row]) -> Iterator[list[Row]]:
    """The column, and after it the notes on its left. Unlike a table's first cells, they stand beside mid-sentence."""
    mains = [main_run(row) for row in column]
    starts = Counter(round(run.left) for run in mains if len(run.text) > 40)
    edge = max(starts, key=starts.__getitem__, default=0) - 2
    noted = [place for place, row in enumerate(column) if row[0].right < edge < row[-1].left]
    end = max(run.right for run in mains)
    amid = 0
    for place in noted:
        above = column[place - 1][-1]
        is_wrapped = place and end - above.right < above.size and mains[place].y - above.y < 1.35 * above.size
        amid += bool(is_wrapped and mains[place].text[0].islower() and above.text[-1] not in ".:;")
    if 2 * amid < max(len(noted), 1) or 2 * len(noted) > len(column):
        yield column
        return
    for is_note in (False, True):
        rows = ([run for run in row if (run.right < edge) == is_note] for row in column)
        yield [row for row in rows if row]
