"""The seeds in JSON or JSON Lines: strings, or one field of each object, in any nesting of lists."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.frontier.seeds.layout import choose_column, is_comment
from crawler_lib.frontier.seeds.metadata import Cell, metadata_of

MAX_CHARACTERS = 100_000_000  # of a document or a line, each of which is read whole
SAMPLE_RECORDS = 200
JSON_START = re.compile(r"""\s*(?:\{|\[\s*(?:["{\[\]]|$))""")

Record = dict[str, Any] | str


def json_cells(first: str, rest: IO[str], name: str, column: str | None) -> Iterator[Cell]:
    """Each seed with its place in the file. `first` is all that has been read of it."""
    records = ((place, record) for place, value in _values(first, rest, name) for record in _records(value, column))
    sample = list(islice(records, SAMPLE_RECORDS))
    field = _field_of([record for _, record in sample if isinstance(record, dict)], name, column)
    for place, record in chain(sample, records):
        found = record.get(field or "") or json.dumps(record) if isinstance(record, dict) else record
        metadata = metadata_of(record.items(), field) if isinstance(record, dict) else None
        yield from (Cell(place, str(text), metadata) for text in (found if isinstance(found, list) else [found]))


def _values(first: str, rest: IO[str], name: str) -> Iterator[tuple[str, Any]]:
    """The value of each line, or if the first line is none, the items of the one document."""
    first += "" if first.endswith("\n") else rest.readline(MAX_CHARACTERS)
    if not isinstance(_parsed(first), str):
        for number, line in enumerate(
            chain([first], iter(partial(rest.readline, MAX_CHARACTERS), "")), first.count("\n") or 1
        ):
            if not is_comment(line):
                yield f"line {number}", _parsed(line)
        return
    text = first + rest.read(MAX_CHARACTERS)
    if len(text) >= MAX_CHARACTERS:
        raise InputError(f"{name} is a JSON document of over 100 million characters. Save it as JSON Lines.")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). Nothing was taken from it.") from None
    items = document if isinstance(document, list) else [document]
    yield from ((f"item {number}", item) for number, item in enumerate(items, 1))


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return line


def _records(value: Any, column: str | None) -> Iterator[Record]:
    """Unwrap lists, and objects such as `{"sites": [{...}]}` that only hold them."""
    if isinstance(value, list):
        yield from (record for item in value for record in _records(item, column))
    elif isinstance(value, dict):
        fields = dict(_flattened(value))
        nested = [one for one in fields.values() if isinstance(one, list) and one and isinstance(one[0], dict)]
        is_wrapper = nested and not (column in fields if column else any(map(_has_seed, fields.values())))
        yield from _records(nested, column) if is_wrapper else [fields]
    elif value is not None:
        yield str(value)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _has_seed(value: Any) -> bool:
    values = value[:SAMPLE_RECORDS] if isinstance(value, list) else [value]
    return any(isinstance(one, str) and len(one) < 10_000 and seed_forms(one) for one in values)


def _field_of(sample: list[dict[str, Any]], name: str, column: str | None) -> str | None:
    fields = list(dict.fromkeys(chain(*sample)))
    if not fields:
        return None
    counts = [sum(_has_seed(record.get(field)) for record in sample) for field in fields]
    with_urls = [index for index, count in enumerate(counts) if count and 2 * count >= max(counts)]
    chosen = choose_column(fields, with_urls, column, name)
    if chosen >= len(fields):
        raise InputError(f"{name} has only {len(fields)} fields: {', '.join(fields)}.")
    return fields[chosen]
