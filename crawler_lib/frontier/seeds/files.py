"""Reads a seed file or a block list: text, CSV or TSV, JSON, a workbook, Parquet, gzip, or standard input."""

import csv
import gzip
import io
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import is_bare, seed_forms, without_password
from crawler_lib.frontier.seeds.json_records import JSON_START, json_cells
from crawler_lib.frontier.seeds.layout import (
    Layout,
    choose_column,
    detect,
    find_column,
    is_comment,
    is_comment_row,
    without_comments,
)
from crawler_lib.frontier.seeds.lines import seeds_in
from crawler_lib.frontier.seeds.metadata import MAX_CHARACTERS, Cell, column_names, metadata_of

SAMPLE_LINES = 200
MAX_LINE_CHARACTERS = 100_000
MAX_WORKBOOK_BYTES = 100_000_000
MAX_PROBLEMS_SHOWN = 20

_UNCLEAR = "has a space, and it is unclear where its URL ends: write a space as %20, and put # before a note"

_TAKEN_FOR_A_COMMENT = "is in a row that starts with #, which was taken for a comment"
_TOO_WIDE = "is in a row with more cells than there are headings: put quotation marks around a cell with a separator"
_END = "\x1a\x1a"  # follows a table's last line, so that a cell which is still open there takes it in

Cells = Iterator[Cell]


class GivenUrl(NamedTuple):
    url: str
    request_url: str | None
    is_bare: bool = False
    metadata: dict[str, str] | None = None


@dataclass
class SeedReport:
    """The result of reading seeds. `added` counts those that were read, whether or not the crawl knew them."""

    added: int = 0
    bad: int = 0
    problems: list[str] = field(default_factory=list)  # the first few

    def reject(self, where: str, text: str, why: str = "is not an http(s) URL or a host name") -> None:
        self.bad += 1
        if len(self.problems) < MAX_PROBLEMS_SHOWN:
            self.problems.append(f"{where}: {without_password(text.strip())[:100]!r} {why}")


def read_urls(path: str, report: SeedReport, column: str | None = None, name: str | None = None) -> Iterator[GivenUrl]:
    """The URLs of a file. `-` is standard input. Bad lines go to the report."""
    name = name or ("standard input" if path == "-" else path)
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            for place, text, metadata in _cells(file, name, column, report):
                if metadata and len(str(metadata)) > MAX_CHARACTERS:
                    report.reject(f"{name}, {place}", text, "has over 100,000 characters in its other columns")
                elif forms := seed_forms(text.removeprefix("*.")):
                    yield GivenUrl(*forms, is_bare(text, forms[0]), metadata)
                else:
                    report.reject(f"{name}, {place}", text)
    except (EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Nothing was taken from it.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a file.") from None


def _cells(file: Any, name: str, column: str | None, report: SeedReport) -> Cells:
    if file.peek(2).startswith(b"\x1f\x8b"):
        file = gzip.GzipFile(fileobj=file)
    start = file.peek(4)[:4]
    if start == b"PAR1":
        return _parquet_cells(file if file.seekable() else io.BytesIO(file.read()), name, column)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _workbook_cells(io.BytesIO(file.read(MAX_WORKBOOK_BYTES)), name, column, report)
    text = open_text(file)
    head = ""
    while not head.strip() and len(head) < SAMPLE_LINES and (line := text.readline(MAX_LINE_CHARACTERS)):
        head += line
    if JSON_START.match(head):
        return json_cells(head, text, name, column)
    return _text_cells(_lines(head, text, name), name, column, report)


def _lines(head: str, rest: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(chain(io.StringIO(head), iter(partial(rest.readline, MAX_LINE_CHARACTERS), "")), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{name}, line {number}, is over 100,000 characters long. Put one URL on each line.")
        yield line


class _Row(NamedTuple):
    """A row of a table."""

    cells: Sequence[Any]
    headings: Sequence[str]
    column: int

    @property
    def metadata(self) -> dict[str, str] | None:
        names = column_names(self.headings, len(self.cells))
        return metadata_of(zip(names, self.cells, strict=False), names[self.column])


def _seeds_at(place: str, text: str, name: str, report: SeedReport, row: _Row | None = None) -> Cells:
    seeds = seeds_in(text, is_cell=row is not None)
    if seeds is None:
        report.reject(f"{name}, {place}", text, _UNCLEAR)
    return (Cell(place, seed, row.metadata if row else None) for seed in seeds or ())


def _text_cells(lines: Iterator[str], name: str, column: str | None, report: SeedReport) -> Cells:
    sample = list(islice(lines, SAMPLE_LINES))
    layout = detect(sample, name, column)
    lines = chain(sample, lines)
    if layout.separator is None:
        for number, line in islice(enumerate(lines, 1), layout.heading_rows, None):
            if not is_comment(line):
                yield from _seeds_at(f"line {number}", line, name, report)
        return
    for place, row in islice(_rows(lines, layout, name), layout.heading_rows, None):
        cell = row[layout.column] if layout.column < len(row) else ""
        if is_comment_row(row):
            if layout.column and seed_forms(cell):
                report.reject(f"{name}, {place}", cell, _TAKEN_FOR_A_COMMENT)
        elif len(layout.headings) > 2 and "".join(row[len(layout.headings) :]).strip():
            report.reject(f"{name}, {place}", cell, _TOO_WIDE)
        elif cell.strip():
            yield from _seeds_at(place, cell, name, report, _Row(row, layout.headings, layout.column))
        else:
            yield Cell(place, str(layout.separator).join(row))


def _rows(lines: Iterator[str], layout: Layout, name: str) -> Iterator[tuple[str, list[str]]]:
    """A table's rows with their places. A quoted cell may have several lines, but none that is a row itself."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in chain(lines, ["\n", _END]):
            taken.append(line)
            yield line

    def is_a_row(line: str, width: int) -> bool:
        cells = line.replace('"', "").split(layout.separator)
        return len(cells) == width > layout.column and bool(seed_forms(cells[layout.column]))

    def runs_on(row: list[str]) -> bool:
        try:
            list(csv.reader(taken, delimiter=str(layout.separator), strict=True))
        except csv.Error:
            return True
        width = len(layout.headings) or len(taken[0].split(layout.separator))
        has_rows = is_a_row(taken[0], width) and any(is_a_row(line, width) for line in taken[1:])
        return has_rows or "\n" in "".join(row[layout.column : layout.column + 1]).strip()

    rows = csv.reader(remembered(), delimiter=str(layout.separator))
    number = 1
    unclosed = "{}, line {}, has a quotation mark that is not closed. Close it, or write it twice inside a quoted cell."
    try:
        for row in rows:
            if taken == [_END]:
                return
            if len(taken) > 1 and runs_on(row):
                raise InputError(unclosed.format(name, number))
            yield f"line {number}", row
            number = rows.line_num + 1
            taken.clear()
    except csv.Error:
        if len(taken) > 1:  # the cell has grown beyond the reader's limit
            raise InputError(unclosed.format(name, number)) from None
        raise


def _workbook_cells(file: io.BytesIO, name: str, column: str | None, report: SeedReport) -> Cells:
    """The seeds of the first sheet that has any."""
    from python_calamine import CalamineError, CalamineWorkbook

    if len(file.getvalue()) == MAX_WORKBOOK_BYTES:
        raise InputError(f"{name} is a workbook or an archive of over 100 MB. Unpack it, or save the sheet as CSV.")
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in book.sheet_names}
    except CalamineError:
        raise InputError(
            f"{name} is a zip archive, or a workbook that is damaged or locked. Unpack it, or save the sheet as CSV."
        ) from None
    samples = {title: [list(map(str, row)) for row in rows[:SAMPLE_LINES]] for title, rows in sheets.items()}
    samples = {title: without_comments(sample) for title, sample in samples.items()}
    with_urls = [title for title, sample in samples.items() if any(map(seed_forms, chain(*sample)))]
    for title in with_urls[1:]:
        report.reject(name, title, "is a further sheet with URLs, and was not read: save it as a file of its own")
    for title in with_urls[:1]:
        index, heading_rows, headings = find_column(samples[title], name, column)
        for number, row in islice(enumerate(sheets[title], 1), heading_rows, None):
            cell = "".join(map(str, row[index : index + 1])).strip()
            whole = " ".join(map(str, row))
            if is_comment(whole):
                if index and seed_forms(cell):
                    report.reject(f"{name}, row {number}", cell, _TAKEN_FOR_A_COMMENT)
            else:
                if not cell:
                    report.reject(f"{name}, row {number}", whole, "has nothing in the column of seeds")
                yield from _seeds_at(f"row {number}", cell, name, report, _Row(row, headings, index)) if cell else ()


def _parquet_cells(file: IO[bytes], name: str, column: str | None) -> Cells:
    table = pq.ParquetFile(file)
    headings = table.schema_arrow.names
    sample = next(table.iter_batches(SAMPLE_LINES), None)
    if sample is None:
        return
    with_urls = [
        index
        for index, values in enumerate(sample.columns)
        if 2 * sum(isinstance(value, str) and bool(seed_forms(value)) for value in values.to_pylist()) >= len(values)
    ]
    chosen = choose_column(headings, with_urls, column, name)
    if chosen >= len(headings):
        raise InputError(f"{name} has only {len(headings)} columns: {', '.join(headings)}.")
    rows = (row for batch in table.iter_batches(SAMPLE_LINES) for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        if value := row[headings[chosen]]:
            yield Cell(f"line {number}", str(value), metadata_of(row.items(), headings[chosen]))
