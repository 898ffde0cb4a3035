"""Finds where one column ends and the next begins, by the order in which a page draws its text.

Nearly every program draws a column to its foot, and then jumps up to the next one. A table's cells jump too, but not
far, and they are narrow.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from statistics import median

from crawler_lib.extract.pdf.rows import rows_of
from crawler_lib.extract.pdf.runs import Run

LEAST_JUMP = 7.0  # times the font's size
LEAST_WIDTH = 9.0  # of a line of prose, likewise
MOST_ASTRAY = 0.15  # the share of the text that may be drawn with the other column, as a float's is
MOST_JUMPS = 12  # that are tried on a page


def stretches_of(runs: list[Run]) -> Iterator[list[Run]]:
    """A page's parts in the order in which they are read: what is above two columns, each of them, and the rest."""
    waiting = [sorted(runs, key=attrgetter("order"))]
    tries = MOST_JUMPS
    while waiting:
        stretch = waiting.pop()
        jumps = _jumps(stretch)[:tries]
        for jump in jumps:
            tries -= 1
            if parts := _parts_at(stretch, jump):
                waiting += filter(None, reversed(parts))
                break
        else:
            yield stretch


def _jumps(runs: list[Run]) -> list[int]:
    """The places of the runs that stand far above the one before, the farthest first."""
    rises = {place: before.y - run.y for place, (before, run) in enumerate(pairwise(runs), 1)}
    far = [place for place, rise in rises.items() if rise > LEAST_JUMP * runs[place].size]
    return sorted(far, key=lambda place: -rises[place])


def _parts_at(runs: list[Run], jump: int) -> list[list[Run]] | None:
    top = runs[jump].y - runs[jump].size
    foot = runs[jump - 1].y + 1
    earlier = [run for run in runs[:jump] if top <= run.y <= foot]
    later = [run for run in runs[jump:] if top <= run.y <= foot]
    if (gutter := _gutter(earlier, later)) is None:
        return None
    middle, direction = gutter

    def is_second(run: Run) -> bool:
        return ((run.left + run.right) / 2 - middle) * direction > 0

    def crosses(run: Run) -> bool:
        return run.left < middle - run.size and run.right > middle + run.size

    astray = [run for run in earlier if is_second(run)] + [run for run in later if not is_second(run)]
    if _characters(astray) > MOST_ASTRAY * _characters(earlier + later):
        return None
    # Either column may start higher than the jump, or end lower.
    for run in reversed(runs[:jump]):
        if run.y < top:
            if crosses(run) or is_second(run) or top - run.y > 1.5 * run.size:
                break
            top = run.y - run.size / 2
    for run in runs[jump:]:
        if run.y > foot:
            if crosses(run) or not is_second(run):
                break
            foot = run.y + 1
    above = [run for run in runs if run.y < top]
    below = [run for run in runs if run.y > foot]
    beside = [run for run in runs if top <= run.y <= foot]
    first = [run for run in beside if not is_second(run)]
    second = [run for run in beside if is_second(run)]
    return [above, first, second, below] if first and second else None


def _gutter(earlier: list[Run], later: list[Run]) -> tuple[float, int] | None:
    """The middle of the gap between two columns, and 1 if the second is on the right, or else -1."""
    first, second = _long(earlier), _long(later)
    is_one_pass = all(after.y > before.y - 1 for before, after in pairwise(earlier))
    if len(first) < 3 and is_one_pass:  # a table of contents has its lines in pieces
        first = _long([replace(row[0], right=row[-1].right) for row in rows_of(earlier)])
    if len(first) < 3 or not second:
        return None
    second = second[: len(first)]  # a third column may follow
    for direction, left, right in ((1, first, second), (-1, second, first)):
        end = median(run.right for run in left)
        start = median(run.left for run in right)
        if end < start:
            end = max(run.right for run in (*left, *(earlier if direction > 0 else later)) if run.right < start)
            return (end + min(run.left for run in right if run.left > end)) / 2, direction
    return None


def _long(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.right - run.left >= LEAST_WIDTH * run.size]


def _characters(runs: list[Run]) -> int:
    return sum(len(run.text) for run in runs)
