"""Takes what is forgotten out of rows and files, on an executor."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.curation import Duplicate, Mirror
from crawler_lib.records.rows import Document, Entry, Page
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.storage.parquet import DataFile, RecordWriter, read_records, read_table
from crawler_lib.storage.store import Store
from crawler_lib.web.forgotten import Forgotten
from crawler_lib.web.redirects import location_of

# The tables without deletion vectors that can name a URL or a host, and the columns to look at first.
REWRITTEN: dict[str, tuple[type[Any], list[str]]] = {
    "pages": (Page, ["url", "redirect_to", "headers.list.element.value"]),
    "documents": (Document, ["url", "canonical", "links.list.element.url"]),
    "duplicates": (Duplicate, ["url", "canonical_url"]),
    "mirrors": (Mirror, ["host", "original"]),
}


class Rewrite(NamedTuple):
    old: DataFile
    new: DataFile | None
    removed: dict[str, int]


def scrub_entries(gone: Forgotten, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The frontier's rows that change."""
    for batch in batches:
        changed = [new for entry in from_table(Entry, batch) if (new := _entry(gone, entry)) != entry]
        yield from to_table(Entry, changed).to_batches()


def rewrite(store: Store, gone: Forgotten, dry_run: bool, file: DataFile) -> list[Rewrite]:
    """Nothing if the file is clean. The new file lies beside the old one, and no commit names it yet."""
    record, columns = REWRITTEN[file.key.partition("/")[0]]
    if not any(_mentions(column, gone) for column in read_table(store, file.key, columns).columns):
        return []
    removed = Counter[str]()
    if all(_row(gone, row, removed) is row for row in read_records(store, file.key, record)):
        return []
    removed.clear()
    writer: RecordWriter[Any] = RecordWriter(store, f"{file.key.rpartition('/')[0]}/{uuid.uuid4().hex}.parquet", record)
    for row in read_records(store, file.key, record):
        if (kept := _row(gone, row, removed)) and not dry_run:
            writer.add(kept, len(getattr(kept, "body", None) or b"") + 100 * len(getattr(kept, "links", ())))
    return [Rewrite(file, writer.close(), dict(removed))]


def _entry(gone: Forgotten, entry: Entry) -> Entry:
    if gone.covers(entry.url):
        return replace(entry, status=Status.FORGOTTEN, reason=None, text_hash=None)
    if gone.covers(entry.final_url):
        entry = replace(entry, status=Status.SKIPPED, reason=Reason.FORGOTTEN, final_url=None, text_hash=None)
    return replace(entry, found_on=None) if gone.covers(entry.found_on) else entry


def _row(gone: Forgotten, row: Any, removed: Counter[str]) -> Any:
    """The row itself if it is clean, or what is left of it."""
    if isinstance(row, Mirror):
        return None if gone.covers_host(row.host) or gone.covers_host(row.original) else row
    if isinstance(row, Duplicate):
        return None if gone.covers(row.url) or gone.covers(row.canonical_url) else row
    if isinstance(row, Page):
        target = next((location_of(value, row.url) for name, value in row.headers if name == "location"), None)
        if gone.covers(row.url) or gone.covers(target) or gone.covers_key(row.host, row.key_hi, row.key_lo):
            removed["pages"] += 1
            return None
        return row
    if gone.covers(row.url) or gone.covers(row.redirect_to) or gone.covers_key(row.host, row.key_hi, row.key_lo):
        removed["anchors"] += len(row.links)
        return None
    links = [link for link in row.links if not gone.covers(link[0])]
    removed["anchors"] += len(row.links) - len(links)
    canonical = None if gone.covers(row.canonical) else row.canonical
    return row if (links, canonical) == (row.links, row.canonical) else replace(row, links=links, canonical=canonical)


def _mentions(column: pa.ChunkedArray, gone: Forgotten) -> bool:
    if pa.types.is_list(column.type):
        column = pc.struct_field(pc.list_flatten(column), 0)
    return bool(pc.any(pc.match_substring_regex(column, gone.pattern)).as_py())
