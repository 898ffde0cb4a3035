"""Takes what is forgotten out of rows and files, on an executor."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.extract.staging import payload_bytes
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.curation import CorpusRow
from crawler_lib.records.rows import Document, FrontierRow, Key, Page
from crawler_lib.records.vocabulary import Reason
from crawler_lib.storage.parquet import DataFile, RecordWriter, read_records, read_table
from crawler_lib.storage.steps import Rewrite
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.declarations import Holds
from crawler_lib.web.forgotten import Forgotten
from crawler_lib.web.redirects import location_of
from crawler_lib.web.status import Event, verdict_for
from crawler_lib.web.transitions import with_verdict, without_copy
from crawler_lib.web.urls import resolve

# The tables without deletion vectors that can name a URL or a host, and the columns to look at first.
REWRITTEN = {
    name: columns
    for name, table in TABLES.items()
    if (columns := [*table.holds.urls, *table.holds.hosts, *table.holds.scrubbed])
}


def scrub_entries(gone: Forgotten, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The frontier's rows that change. `theirs` marks those whose current document goes."""
    for batch in batches:
        rows = zip(from_table(FrontierRow, batch), batch["theirs"].to_pylist(), strict=True)
        changed = [new for entry, theirs in rows if (new := _entry(gone, entry, theirs)) != entry]
        yield from to_table(FrontierRow, changed).to_batches()


def mark_documents(gone: Forgotten, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        theirs = pa.array([_is_erased(gone, row) for row in from_table(Document, batch)], pa.bool_())
        yield batch.select(["key_hi", "key_lo", "round", "text_hash"]).append_column("theirs", theirs)


def covered_rows(gone: Forgotten, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The rows whose `url` is forgotten."""
    for batch in batches:
        yield batch.filter(pa.array(map(gone.covers, batch["url"].to_pylist()), pa.bool_()))


def covering_marks(gone: Forgotten, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The marks that cover some `url`."""
    marks = {mark for batch in batches for url in batch["url"].to_pylist() for mark in gone.marks_of(url)}
    yield pa.record_batch({"mark": pa.array(marks, pa.string())})


def rewrite(store: Store, gone: Forgotten, feeds: frozenset[Key], dry_run: bool, file: DataFile) -> list[Rewrite]:
    """Write a copy of a file without the erased rows, beside the old one and uncommitted.

    A clean file gives nothing. The responses of `feeds` go too.
    """
    name = file.key.partition("/")[0]
    columns = REWRITTEN[name]
    record: type[Any] = TABLES[name].record
    holds = TABLES[name].holds
    has_feed = name == "pages" and feeds and _has_key(store, file, feeds)
    if not (has_feed or any(_mentions(column, gone) for column in read_table(store, file.key, columns).columns)):
        return []

    def cleaned(row: Any, removed: Counter[str]) -> Any:
        if has_feed and (row.key_hi, row.key_lo) in feeds:
            removed["pages"] += 1
            return None
        return _row(gone, holds, row, removed)

    removed = Counter[str]()
    if all(cleaned(row, removed) is row for row in read_records(store, file.key, record)):
        return []
    removed.clear()
    writer: RecordWriter[Any] = RecordWriter(store, f"{file.key.rpartition('/')[0]}/{uuid.uuid4().hex}.parquet", record)
    for row in read_records(store, file.key, record):
        kept = cleaned(row, removed)
        if kept and not dry_run:
            writer.add(kept, _payload_bytes(kept))
    return [Rewrite(file, writer.close(), dict(removed))]


def _has_key(store: Store, file: DataFile, keys: frozenset[Key]) -> bool:
    return not {key_hi for key_hi, _ in keys}.isdisjoint(read_table(store, file.key, ["key_hi"])["key_hi"].to_pylist())


def _payload_bytes(row: Any) -> int:
    if isinstance(row, CorpusRow):
        return len(row.text)
    if isinstance(row, Page):
        return len(row.body or row.patch or b"")
    return payload_bytes(row) if isinstance(row, Document) else 0


def _entry(gone: Forgotten, entry: FrontierRow, loses_copy: bool | None) -> FrontierRow:
    if gone.covers(entry.url):
        return with_verdict(entry, verdict_for(Event.ERASED))
    if loses_copy or gone.covers(entry.final_url):
        entry = replace(with_verdict(without_copy(entry), verdict_for(Reason.FORGOTTEN)), final_url=None)
    return replace(entry, found_on=None) if gone.covers(entry.found_on) else entry


def _row(gone: Forgotten, holds: Holds, row: Any, removed: Counter[str]) -> Any:
    """The row itself if it holds nothing to erase. Otherwise a cleaned copy, or None."""
    if not holds.scrubbed:
        # A column of `matches` can have other text too.
        names_url = any(gone.covers(resolve(getattr(row, column) or "")) for column in holds.urls)
        names_host = any(gone.covers_host(getattr(row, column)) for column in holds.hosts)
        return None if names_url or names_host else row
    if isinstance(row, CorpusRow):
        return _corpus_row(gone, row)
    if isinstance(row, Page):
        target = next((location_of(value, row.url) for name, value in row.headers if name == "location"), None)
        if gone.covers(row.url) or gone.covers(target) or gone.covers_key(row.host, row.key_hi, row.key_lo):
            removed["pages"] += 1
            return None
        return row
    if _is_erased(gone, row):
        removed["anchors"] += len(row.links)
        return None
    cleaned = gone.without_mentions(row)
    removed["anchors"] += len(row.links) - len(cleaned.links)
    return row if cleaned == row else cleaned


def _corpus_row(gone: Forgotten, row: CorpusRow) -> CorpusRow | None:
    """The next curation finds what takes the place of a row or of its seed."""
    if gone.covers(row.url):
        return None
    cleaned = replace(row, fields=[one for one in row.fields or () if not gone.covers(resolve(one.value))])
    if gone.covers(row.seed):
        cleaned = replace(cleaned, seed=None, metadata=None)
    return row if cleaned == row else cleaned


def _is_erased(gone: Forgotten, row: Document) -> bool:
    return gone.covers(row.url) or gone.covers(row.redirect_to) or gone.covers_key(row.host, row.key_hi, row.key_lo)


def _mentions(column: pa.ChunkedArray, gone: Forgotten) -> bool:
    if pa.types.is_list(column.type):
        column = pc.struct_field(pc.list_flatten(column), 0)
    # `deltalake` writes some files with string views, which the search does not take.
    return bool(pc.any(pc.match_substring_regex(column.cast(pa.string()), gone.pattern)).as_py())
