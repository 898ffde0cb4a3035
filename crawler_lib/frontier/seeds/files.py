"""Reads a seed file or a block list: text, CSV or TSV, gzip, Parquet, or standard input."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.frontier.seeds.layout import choose_column, detect, is_comment

SAMPLE_LINES = 200
MAX_LINE_CHARACTERS = 100_000
MAX_PROBLEMS_SHOWN = 20
_HOSTS_FILE = ("0.0.0.0", "127.0.0.1")

Cells = Iterator[tuple[int, str]]  # line or row number, and what should be a URL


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


def read_urls(path: str, report: SeedReport, column: str | None = None) -> Iterator[tuple[str, str | None]]:
    """The normal forms of a file's URLs. `-` is standard input. Bad lines go to the report."""
    name = "standard input" if path == "-" else path
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            for number, text in _cells(file, name, column):
                if forms := seed_forms(text.removeprefix("*.")):
                    yield forms
                else:
                    report.reject(f"{name}, line {number}", text)
    except (EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Nothing was taken from it.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a file.") from None


def _cells(file: Any, name: str, column: str | None) -> Cells:
    if file.peek(2).startswith(b"\x1f\x8b"):
        file = gzip.GzipFile(fileobj=file)
    start = file.peek(4)[:4]
    if start == b"PAR1":
        return _parquet_cells(file if file.seekable() else io.BytesIO(file.read()), name, column)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is a zip archive or a workbook. Unpack it, or save the sheet as CSV.")
    return _text_cells(_lines(open_text(file), name), name, column)


def _lines(text: IO[str], name: str) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_LINE_CHARACTERS):
        number += 1
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"{name}, line {number}, is over 100,000 characters long. Put one URL on each line.")
        yield line


def _text_cells(lines: Iterator[str], name: str, column: str | None) -> Cells:
    sample = list(islice(lines, SAMPLE_LINES))
    layout, lines = detect(sample, name, column), chain(sample, lines)
    if layout.separator is None:
        for number, line in islice(enumerate(lines, 1), layout.heading_rows, None):
            if not is_comment(line):
                yield from ((number, word) for word in _urls_in(line))
        return
    rows = csv.reader(lines, delimiter=layout.separator)
    for row in islice(rows, layout.heading_rows, None):
        if not is_comment("".join(row)):
            cell = row[layout.column] if layout.column < len(row) else ""
            if "\n" in cell.strip():
                raise InputError(f"{name} has a quotation mark that is not closed, above line {rows.line_num}.")
            yield rows.line_num, cell if cell.strip() else layout.separator.join(row)


def _urls_in(line: str) -> list[str]:
    """The URLs in a line. That is usually the line itself, but `1 example.org`, `URL # note` and `URL URL` work too."""
    words = line.split()
    if len(words) == 1:
        return words
    line = re.split(r"\s#|\t", line.strip())[0]
    words = line.split()
    urls = [word.rstrip(",;") for word in words if word not in _HOSTS_FILE and seed_forms(word.rstrip(",;"))]
    is_numbered = len(words) == 2 and (words[0].rstrip(".)").isdigit() or words[0] in (*_HOSTS_FILE, "-", "*"))
    return urls if urls and (is_numbered or len(urls) == len(words)) else [line]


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
    batches = table.iter_batches(columns=[headings[chosen]])
    values = (value for batch in batches for value in batch.column(0).to_pylist())
    yield from ((number, str(value)) for number, value in enumerate(values, 1) if value)
