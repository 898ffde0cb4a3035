"""Finds out from a file's first lines where its URLs stand: one to a line, or in a column of a table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms

SEPARATORS = "\t,;|"
# A spreadsheet's error values, such as #N/A, start no comment.
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]{3,6}[!?])|// |sep=.?$)")
_HEADINGS = ("url", "urls", "seed", "seeds", "uri", "link", "website", "homepage", "site", "domain", "host", "origin")


class Layout(NamedTuple):
    separator: str | None = None  # None: lines, perhaps with other words beside the URL
    column: int = 0
    heading_rows: int = 0
    headings: Sequence[str] = ()


def is_comment(line: str) -> bool:
    return not line.strip() or _COMMENT.match(line) is not None


def detect(lines: list[str], name: str, column: str | None) -> Layout:
    tables = [(table, separator) for separator in SEPARATORS if (table := _as_table(lines, separator, name))]
    if not tables:
        # A heading over a single column is no mistake.
        first = next((number for number, line in enumerate(lines) if not is_comment(line)), 0)
        heading = lines[first].strip(' "\r\n') if lines else ""
        is_heading = heading == column or (_rank(heading) < len(_HEADINGS) and not seed_forms(heading))
        return Layout(heading_rows=first + 1 if is_heading else 0)
    rows, separator = max(tables, key=lambda found: _fit(found[0]))
    if (
        column is None
        and separator != "\t"
        and len([row for row in rows if row]) == 1
        and all(map(seed_forms, filter(None, chain(*rows))))
    ):
        return Layout()  # one line of URLs
    return Layout(separator, *find_column(rows, name, column))


def find_column(rows: list[list[str]], name: str, column: str | None) -> tuple[int, int, list[str]]:
    """From a table's first rows, which have a URL: the column of seeds, the rows above the data, and the headings."""
    counts = _url_counts(rows)
    columns = [index for index, count in sorted(counts.items()) if 2 * count >= max(counts.values())]
    start = next(number for number, row in enumerate(rows) if any(seed_forms(_cell(row, index)) for index in columns))
    above = [row for row in rows[:start] if sum(map(bool, row)) > (len(row) > 1)]
    named = [row for row in above if any(cell == column or _rank(cell) < len(_HEADINGS) for cell in row)]
    headings = (named or above or [[]])[-1]
    # Rows between the headings and the first URL are data, and bad.
    skipped = rows.index(headings) + 1 if headings else 0
    return choose_column(headings, columns, column, name), skipped, headings


def choose_column(headings: list[str], candidates: list[int], wanted: str | None, name: str) -> int:
    if wanted is not None:
        folded = [heading.strip().lower() for heading in headings]
        if wanted.lower() in folded:
            return folded.index(wanted.lower())
        if wanted.isdigit() and int(wanted) > 0:
            return int(wanted) - 1
        raise InputError(f"{name} has no column {wanted!r}. Give a number, or one of: {', '.join(headings)}.")
    ranks = {index: _rank(_cell(headings, index)) for index in candidates}
    best = [index for index in candidates if ranks[index] == min(ranks.values())]
    if len(best) != 1:
        found = " and ".join(repr(_cell(headings, index) or index + 1) for index in best) or "none of the columns"
        raise InputError(f"{name} has URLs or hosts in {found}. Choose the column with --column NAME_OR_NUMBER.")
    return best[0]


def _as_table(lines: list[str], separator: str, name: str) -> list[list[str]] | None:
    """The lines as rows, if they form a table with this separator. URLs can hold commas, so occurring is not enough."""
    if not any(separator in line for line in lines):
        return None
    try:
        rows = [[] if is_comment("".join(row)) else row for row in csv.reader(lines, delimiter=separator)]
    except csv.Error:
        return None
    with_url = [row for row in rows if any(map(seed_forms, row))]
    split = [row for row in with_url if len(row) > 1]
    if not split or 2 * len(split) <= len(with_url):
        return None
    whole_lines = sum(bool(seed_forms(line)) and len(line.split()) == 1 for line in map(separator.join, split))
    has_headings = any(len(row) == len(split[0]) for row in rows[: rows.index(with_url[0])])
    named_as_table = separator == "," and ".csv" in name.lower() and len({len(row) for row in with_url}) == 1
    only_padding = not any(any(row[1:]) for row in split)
    return rows if 2 * whole_lines < len(split) or has_headings or named_as_table or only_padding else None


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    width, count = Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0]
    return count, width


def _url_counts(rows: list[list[str]]) -> Counter[int]:
    return Counter(index for row in rows for index, cell in enumerate(row) if seed_forms(cell))


def _cell(row: list[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def _rank(heading: str) -> float:
    """How surely a heading names the column of seeds. Lower is surer."""
    words = re.findall(r"[a-z]+", heading.lower())
    ranks = [_HEADINGS.index(word) for word in words if word in _HEADINGS]
    return min(ranks) + (len(words) > 1) / 2 if ranks and len(words) <= 3 else len(_HEADINGS)
