"""Writes a query's rows as they come: as a table for a terminal, as CSV, or as JSON Lines."""

import base64
import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa
from rich.cells import cell_len, set_cell_size

from crawler_lib.errors import InputError
from crawler_lib.reports.wording import printable

SAMPLE_ROWS = 200  # decide a table's widths
WIDEST_CELL = 80
# Where a cell can start, also for a spreadsheet that splits at semicolons or tabs, and a formula follows.
_BEFORE_A_FORMULA = re.compile(r"""^(?=[\t\r])|(?:^|(?<=[;\t]))(?=[ "]*[=+@-])""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
# JSON allows these in a string, but a terminal obeys some, and some readers would end the line at the others.
_UNSAFE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")


def write_rows(result: pa.RecordBatchReader, form: str, out: TextIO) -> None:
    names = result.schema.names
    rows = _rows(result)
    if form == "jsonl":
        names = [name if names.index(name) == place else f"{name}_{place + 1}" for place, name in enumerate(names)]
        out.writelines(f"{_as_json(dict(zip(names, row, strict=True)))}\n" for row in rows)
    elif form == "csv":
        plain = csv.writer(out)
        quoting = csv.writer(out, quoting=csv.QUOTE_ALL)
        for row in chain([names], rows):
            cells = list(map(_for_a_spreadsheet, row))
            (quoting if any(";" in cell or "\t" in cell for cell in cells) else plain).writerow(cells)
    elif len(names) == 1:  # with no column beside it, a value is shown whole
        out.writelines(f"{printable(_as_text(value))}\n" for (value,) in rows)
    else:
        out.writelines(f"{line.rstrip()}\n" for line in _table(result.schema, rows))


def _rows(result: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in result:
        for start in range(0, batch.num_rows, SAMPLE_ROWS):
            columns = batch.slice(start, SAMPLE_ROWS).columns
            try:
                yield from zip(*(column.to_pylist(maps_as_pydicts="lossy") for column in columns), strict=True)
            except (OverflowError, ValueError) as error:
                raise InputError(f"A value of the result cannot be written ({error}). Cast it to a string.") from None


def _table(schema: pa.Schema, rows: Iterable[tuple[Any, ...]]) -> Iterator[str]:
    def cell(value: Any) -> str:
        text = " ".join(printable(_as_text(value)[: 4 * WIDEST_CELL]).split())
        return text if cell_len(text) <= WIDEST_CELL else set_cell_size(text, WIDEST_CELL - 1) + "…"

    cells = (list(map(cell, row)) for row in chain([schema.names], rows))
    sample = list(islice(cells, SAMPLE_ROWS))
    widths = [max(map(cell_len, column)) for column in zip(*sample, strict=True)]
    are_numbers = [pa.types.is_integer(one) or pa.types.is_floating(one) for one in schema.types]
    for row in chain(sample[:1], [["-" * width for width in widths]], sample[1:], cells):
        gaps = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        padded = zip(row, gaps, are_numbers, strict=True)
        yield "  ".join(gap + text if is_number else text + gap for text, gap, is_number in padded)


def _for_a_spreadsheet(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe stands before it."""
    text = _CONTROL.sub(" ", _as_text(value))
    return _BEFORE_A_FORMULA.sub("'", text) if isinstance(value, str | bytes | list | dict) else text


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return _as_json(value)
    return "" if value is None else str(_plain(value))


def _as_json(value: Any) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False, default=str)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value) if len(value.as_tuple().digits) < 16 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, date | time) else value
