"""Finds out from a file's first lines where its URLs stand: one to a line, or in a column of a table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.web.domains import has_public_suffix, is_address, is_localhost
from crawler_lib.web.urls import host_of

SEPARATORS = "\t,;|"
# A spreadsheet's error values, such as #N/A, start no comment.
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]{3,6}[!?])|// |sep=.?$)")
_HEADINGS = ("url", "urls", "seed", "seeds", "uri", "link", "website", "homepage", "site", "domain", "host", "origin")


# Beside one of those, these words still name the seeds. Any other, as in `license_url`, names something else.
_OF_THE_SEEDS = {
    *_HEADINGS,
    *("page", "web", "home", "start", "base", "root", "main", "full"),
    *("address", "name", "list", "the", "of", "to", "crawl"),
}
_PERHAPS_OF_THE_SEEDS = {"final", "target", "source", "original", "canonical"}
_NEVER_SEEDS = re.compile(r"licen[cs]e|terms|rights|policy|logo|icon|thumbnail", re.IGNORECASE)
_NUMBERED = re.compile(r"\s*#\d+(?![\d.:/]\w|\w)")  # as in `#1`, and not as in `#127.0.0.1`


class Layout(NamedTuple):
    separator: str | None = None  # None: lines, perhaps with other words beside the URL
    column: int = 0
    heading_rows: int = 0
    headings: Sequence[str] = ()


def is_comment(line: str) -> bool:
    if _NUMBERED.match(line) and any(map(seed_forms, re.split(r"[\s,;|]+", line)[1:])):
        return False
    return not line.strip() or _COMMENT.match(line) is not None


def is_comment_row(row: Sequence[str]) -> bool:
    """`#` alone in a cell is the heading of a column of numbers."""
    return is_comment(" ".join(row)) and not (len(row) > 1 and row[0].strip() == "#" and not any(map(seed_forms, row)))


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
    first = next(number for number, row in enumerate(rows) if any(map(seed_forms, row)))
    has_headings_above = any(_names_seeds(cell) for row in rows[:first] if sum(map(bool, row)) > 1 for cell in row)
    data_from = first + (not has_headings_above and _is_headings_with_dots(rows[first], rows[first + 1 :]))
    counts = _url_counts(rows[data_from:])
    titles = next((row for row in reversed(rows[:data_from]) if row), [])
    columns = [
        index
        for index, count in sorted(counts.items())
        if 2 * count >= max(counts.values()) or _names_seeds(_cell(titles, index))
    ]
    start = next(
        number
        for number, row in enumerate(rows)
        if number >= data_from and any(seed_forms(_cell(row, index)) for index in columns)
    )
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
    candidates = [index for index in candidates if not _NEVER_SEEDS.search(_cell(headings, index))]
    ranks = {index: _rank_as_seeds(_cell(headings, index)) for index in candidates}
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
        rows = without_comments(list(csv.reader(lines, delimiter=separator)))
        if any(line.count('"') % 2 for line in lines) and sum(any(map(seed_forms, row)) for row in rows) < 2:
            # A quotation mark may have taken in the other rows. If so, reading them will tell the user.
            rows = without_comments([line.replace('"', "").rstrip("\r\n").split(separator) for line in lines])
    except csv.Error:
        return None
    with_url = [row for row in rows if any(map(seed_forms, row))]
    split = [row for row in with_url if len(row) > 1]
    if not split or 2 * len(split) <= len(with_url):
        return None
    whole_lines = sum(bool(seed_forms(line)) and len(line.split()) == 1 for line in map(separator.join, split))
    above = rows[: rows.index(with_url[0])]
    has_headings = any(len(row) == len(split[0]) or (len(row) > 1 and any(map(_names_seeds, row))) for row in above)
    named_as_table = separator == "," and ".csv" in name.lower() and len({len(row) for row in with_url}) == 1
    only_padding = not any(any(row[1:]) for row in split)
    return rows if 2 * whole_lines < len(split) or has_headings or named_as_table or only_padding else None


def without_comments(rows: list[list[str]]) -> list[list[str]]:
    """The rows, with an empty one for each comment. Headings may start with #, as `#,url,licence` does."""
    kept = [[] if is_comment_row(row) else row for row in rows]
    first = next((number for number, row in enumerate(kept) if row), 0)
    above = rows[first - 1] if first else []
    has_heading = any(_names_seeds(cell.lstrip("# ")) and not seed_forms(cell) for cell in above)
    if has_heading and len(above) == len(rows[first]) > 1 and any(map(seed_forms, rows[first])):
        kept[first - 1] = [above[0].lstrip("# ") or "#", *above[1:]]
    return kept


def _is_headings_with_dots(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is of headings, though one of them, such as `dc.source`, has the form of a host's name."""
    counts = _url_counts(below)
    if not counts or any("://" in cell for cell in row):
        return False
    over_urls = [_cell(row, index) for index, count in counts.items() if 2 * count >= max(counts.values())]
    if all(cell and not seed_forms(cell) for cell in over_urls) or any(
        _names_seeds(cell) and not seed_forms(cell) for cell in over_urls
    ):
        return True
    has_whole_urls = any("://" in cell for other in below for cell in other)
    is_dotted_throughout = sum(bool(seed_forms(cell)) for cell in row) > 1
    hosts = [host_of(forms[0]) for cell in over_urls if (forms := seed_forms(cell))]
    are_hosts = any(has_public_suffix(host) or is_address(host) or is_localhost(host) for host in hosts)
    return (
        has_whole_urls
        and not are_hosts
        and (is_dotted_throughout or any(_rank(cell) < len(_HEADINGS) for cell in over_urls))
    )


def _names_seeds(heading: str) -> bool:
    words = _words(heading)
    return _rank(heading) < len(_HEADINGS) and _OF_THE_SEEDS.issuperset(words)


def _rank_as_seeds(heading: str) -> float:
    """`source_url` comes after `homepage`, and before `domain`."""
    if _names_seeds(heading):
        return _rank(heading)
    may_name_seeds = _rank(heading) < len(_HEADINGS) and (_OF_THE_SEEDS | _PERHAPS_OF_THE_SEEDS).issuperset(
        _words(heading)
    )
    return max(_rank(heading), _HEADINGS.index("homepage") + 0.75) if may_name_seeds else len(_HEADINGS)


def _words(heading: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())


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
    words = _words(heading)
    ranks = [_HEADINGS.index(word) for word in words if word in _HEADINGS]
    return min(ranks) + (len(words) > 1) / 2 if ranks and len(words) <= 3 else len(_HEADINGS)
