"""The work of an import on an executor: reading one WARC file into `pages`, and keeping the chosen rows of one file."""

import errno
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import pyarrow as pa

from crawler_lib.importer.captures import CAPTURES, capture_of
from crawler_lib.importer.sources import local_copy
from crawler_lib.importer.warc import WarcReader
from crawler_lib.records.arrow import from_table
from crawler_lib.records.rows import Entry, Key, Page
from crawler_lib.records.vocabulary import Reason, Status, Via
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy
from crawler_lib.storage.parquet import DataFile, RecordWriter, describe, read_records, read_table, write_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.steps import WarcFile, WarcResult
from crawler_lib.storage.workspace import Step, Workspace
from crawler_lib.web import revisits, transitions
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.redirects import PERMANENT
from crawler_lib.web.status import verdict_for
from crawler_lib.web.urls import normal_forms, normalize_url

FILE_BYTES = 512 << 20  # before compression
_WITHOUT_BODY = [name for name in Page.__slots__ if name != "body"]


def read_warc(work: Workspace, settings: Settings, proxy: Proxy | None, file: WarcFile) -> WarcResult:
    """Write a file's captures beside the round's other pages. A file that an earlier try has read is not read again."""
    step = Step[WarcResult](f"warcs/{file.fingerprint}", WarcResult)
    return work.once(step, lambda: _read(work, settings, proxy, file))


def _read(work: Workspace, settings: Settings, proxy: Proxy | None, file: WarcFile) -> WarcResult:
    reader, writer, written = WarcReader(settings.max_page_bytes), _new_writer(work), list[DataFile | None]()
    records, skipped = 0, Counter[str]()
    with ExitStack() as stack:
        try:
            path = stack.enter_context(local_copy(file.source, settings, proxy))
            path.open("rb").close()
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            return WarcResult(file, [], 0, {}, f"it cannot be read: {error.strerror or str(error).splitlines()[0]}")
        for record in (record for record in reader.records(path) if record.type in CAPTURES):
            records += 1
            if isinstance(page := capture_of(record, settings), str):
                skipped[str(page)] += 1
                continue
            writer.add(page, len(page.body or b""))
            if writer.bytes >= FILE_BYTES:
                written, writer = [*written, writer.close()], _new_writer(work)
    return WarcResult(file, list(filter(None, [*written, writer.close()])), records, dict(skipped), reader.damage)


def keep_chosen(work: Workspace, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For the rows of `choice.chosen_by_file`. Gives each file's new key, and that of its rows of `frontier`.

    A file is written anew only if it loses a row, or has one that replaces a stored copy.
    """
    store = work.store
    for batch in batches:
        for key, chosen in zip(batch["file"].to_pylist(), batch["chosen"], strict=True):
            fields = dict(zip((one.name for one in chosen.values.type), chosen.values.flatten(), strict=True))
            stored = from_table(Entry, pa.RecordBatch.from_struct_array(fields["stored"].drop_null()))
            known, numbers = {entry.key: entry for entry in stored}, set(fields["number"].to_pylist())
            if not any(entry.changed_at for entry in known.values()) and len(numbers) == describe(store, [key])[0].rows:
                entries = [
                    _entry(page, known, work.round) for page in from_table(Page, read_table(store, key, _WITHOUT_BODY))
                ]
                pages = key
            else:
                writer, entries = _new_writer(work), []
                for page in (page for number, page in enumerate(read_records(store, key, Page)) if number in numbers):
                    entries.append(_entry(page, known, work.round))
                    writer.add(page, len(page.body or b""))
                pages = (writer.close() or describe(store, [key])[0]).key
            write_records(store, outcomes := work.key(f"outcomes/{uuid.uuid4().hex}.parquet"), Entry, entries)
            yield pa.record_batch({"file": [key], "pages": [pages], "outcomes": [outcomes], "rows": [len(entries)]})


def _entry(page: Page, known: dict[Key, Entry], round_number: int) -> Entry:
    """A URL's row after this capture. A page of a URL that the crawl knows is told of the copy that it replaces."""
    forms = normal_forms(page.url)
    assert forms and page.depth is not None, "`capture_of` has checked both"
    entry = new_entry(*forms, page.depth, Via.IMPORT)
    entry = known.get(entry.key, entry)
    entry = replace(entry, fetched_at=page.fetched_at, fetch_round=round_number, http_status=page.http_status)
    entry.final_url, entry.redirects, entry.attempts, entry.etag, entry.last_modified = None, 0, 0, None, None
    if page.redirect_to:
        verdict = verdict_for(Reason.MOVED_PERMANENTLY if page.http_status in PERMANENT else Reason.MOVED_TEMPORARILY)
        entry.final_url = normalize_url(page.redirect_to)
    else:
        verdict = transitions.judge(page.http_status, page.error)  # one that was cut is queued, for `run` to fetch
    entry = transitions.after(entry, verdict, page.fetched_at, tries=1, charged=True)
    if verdict.status == Status.REDIRECTED:
        entry.read_round = round_number
    elif verdict.status == Status.FETCHED:
        headers = dict(page.headers)
        entry.etag, entry.last_modified = (
            revisits.validator(entry, headers.get(name)) for name in ("etag", "last-modified")
        )
        revisits.take_site_terms(entry, page)
        revisits.note_new_copy(entry, page)
    return entry


def _new_writer(work: Workspace) -> RecordWriter[Page]:
    return RecordWriter(work.store, f"{pages_folder(work.round)}/{uuid.uuid4().hex}.parquet", Page)
