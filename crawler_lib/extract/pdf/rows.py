"""Rows: the runs of a page or a column that share a baseline."""

from collections.abc import Iterable
from operator import attrgetter

from crawler_lib.extract.pdf.runs import Run

Row = list[Run]
SAME_BASELINE = 0.5  # of the larger font's size, which leaves room for a raised or a lowered mark


def rows_of(runs: Iterable[Run]) -> list[Row]:
    """From top to bottom, and each from left to right."""
    rows: list[Row] = []
    main = None
    for run in sorted(runs, key=attrgetter("y")):
        if main and run.y - main.y <= SAME_BASELINE * min(max(run.size, main.size), 1.6 * min(run.size, main.size)):
            rows[-1].append(run)
            main = run if len(run.text) > len(main.text) else main
        else:
            rows.append([main := run])
    return [sorted(row, key=attrgetter("left")) for row in rows]


def main_run(row: Row) -> Run:
    return row[0] if len(row) == 1 else max(row, key=lambda run: len(run.text))


def text_of(row: Row) -> str:
    return " ".join(run.text for run in row)
