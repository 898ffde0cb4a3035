"""Reads the items of a benchmark: every string of each record that is long enough to be told from chance."""

import csv
import gzip
import io
import itertools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from crawler_lib.corpus.labels.words import count_words
from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.storage.files import local_copy

LEAST_WORDS = 8
LEAST_LETTERS = 40
# A short string that this many records share is an instruction or a stock question. A long one is a passage.
COMMON_FROM = 3
LEAST_LETTERS_OF_A_PASSAGE = 200
MOST_ITEMS = 2_000_000
SHOWN_CHARACTERS = 200
_NO_LETTERS = re.compile(r"[\W_]+")
_FORMATS = "Give JSON Lines, JSON, CSV, TSV or Parquet, with that ending to its name."


class Item(NamedTuple):
    source: str
    start: str
    letters: str


def letters_of(text: str) -> str:
    """A text without its case, accents, spaces and punctuation."""
    return _NO_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())


def read_items(places: Sequence[str]) -> list[Item]:
    return [item for place in places for item in _items_in(place)]


def _items_in(place: str) -> list[Item]:
    times = Counter[str]()
    starts: dict[str, str] = {}
    try:
        with local_copy(place) as path:
            for record in _records(path):
                own = {letters_of(text): text for text in _strings(record) if _is_long(text)}
                times.update(own.keys())
                starts.update((letters, " ".join(text.split())[:SHOWN_CHARACTERS]) for letters, text in own.items())
                if len(starts) > MOST_ITEMS:
                    raise InputError(f"{place} has over {MOST_ITEMS:,} items. For a whole corpus, give --without.")
    except (OSError, EOFError, ValueError, csv.Error, RecursionError, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read the benchmark {place}: {getattr(error, 'strerror', None) or error}. {_FORMATS}"
        ) from None
    items = [
        Item(place, start, letters)
        for letters, start in starts.items()
        if len(letters) >= (LEAST_LETTERS if times[letters] < COMMON_FROM else LEAST_LETTERS_OF_A_PASSAGE)
    ]
    if not items:
        raise InputError(f"{place} has no item of {LEAST_WORDS} words and {LEAST_LETTERS} letters or more. {_FORMATS}")
    return items


def _is_long(text: str) -> bool:
    return len(text) >= LEAST_LETTERS and count_words(text) >= LEAST_WORDS


def _records(path: str) -> Iterator[Any]:
    name = path.lower().removesuffix(".gz")
    if name.endswith(".parquet"):
        for batch in pq.ParquetFile(path).iter_batches():
            yield from batch.to_pylist()
        return
    with gzip.open(path) if path.lower().endswith(".gz") else open(path, "rb") as raw:
        file = open_text(io.BufferedReader(raw))
        if name.endswith((".csv", ".tsv")):
            csv.field_size_limit(2**31 - 1)
            first = file.readline()
            delimiter = "\t" if name.endswith(".tsv") else max(",;\t", key=first.count)
            yield from csv.reader(itertools.chain([first], file), delimiter=delimiter)
        elif name.endswith(".json") and (text := file.read()).count("}\n{") == 0:
            whole = json.loads(text)
            yield from whole if isinstance(whole, list) else [whole]
        else:
            for number, line in enumerate(text.split("\n") if name.endswith(".json") else file, 1):
                try:
                    yield json.loads(line) if line.strip() else None
                except ValueError:
                    raise ValueError(f"line {number} is not JSON") from None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
