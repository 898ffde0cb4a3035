"""Keeps the chosen captures of an import under their sites' terms, on an executor, and gives their frontier rows."""

import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa

from crawler_lib.importer.task import new_page_writer
from crawler_lib.importer.terms import HostFiles
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.rows import FrontierRow, Header, Instant, Page
from crawler_lib.records.vocabulary import Reason, Source, Status, Via
from crawler_lib.storage.parquet import read_records, read_table, write_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web import revisits, transitions
from crawler_lib.web.consent import AI_CRAWLER_BAN, opt_outs
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.domains import use_suffix_list
from crawler_lib.web.redirects import PERMANENT
from crawler_lib.web.rsl import RSL
from crawler_lib.web.status import verdict_for
from crawler_lib.web.urls import normal_forms, normalize_url

KEPT_FILE = "pages string, outcomes string, counts string"
# What is counted for each file of captures, beside the reasons for leaving one out.
KEPT, KEPT_REVISIT, WITHOUT_SITE_FILES = "kept", "kept revisit", "without site files"
_WITHOUT_BODY = [name for name in Page.__slots__ if name != "body"]


@dataclass(slots=True)
class Revisit:
    """What a revisit has of its own. Its body is its original's."""

    key_hi: int
    key_lo: int
    url: str
    host: str
    fetched_at: Instant
    headers: list[Header] = field(default_factory=list)
    restricted: bool = False


@dataclass(slots=True)
class Chosen:
    number: int  # of the row that has the body
    captured_in: str  # the file that has the capture's own row
    stored: FrontierRow | None = None
    revisit: Revisit | None = None


@dataclass(slots=True)
class ChosenFile:
    file: str
    chosen: list[Chosen]
    hosts: list[HostFiles] = field(default_factory=list)


@dataclass(slots=True)
class StoredPages:
    """Pages of one host that the crawl has from before this import."""

    files: HostFiles
    entries: list[FrontierRow]


def keep_chosen(work: Workspace, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For each row of `choice.by_file`, gives the keys of its kept pages and its frontier rows, and counts."""
    use_suffix_list(work.suffix_list)
    for batch in batches:
        for index in range(batch.num_rows):
            (one,) = from_table(ChosenFile, batch.slice(index, 1))
            pages, entries, counts = _keep(work, one)
            outcomes = work.key(f"outcomes/{uuid.uuid4().hex}.parquet")
            write_records(work.store, outcomes, FrontierRow, entries)
            row = {"pages": pages, "outcomes": outcomes, "counts": json.dumps(counts)}
            yield pa.record_batch({name: pa.array([value], pa.string()) for name, value in row.items()})


def apply_new_terms(import_rounds: Collection[int], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For rows of `StoredPages`, gives the rows of `frontier` that newly imported site files change."""
    for batch in batches:
        changed = []
        for files, entries in ((one.files, one.entries) for one in from_table(StoredPages, batch)):
            for entry in entries:
                if (new := _under_new_terms(entry, files, entry.fetch_round in import_rounds)) != entry:
                    changed.append(new)
        yield from to_table(FrontierRow, changed).to_batches()


def _under_new_terms(entry: FrontierRow, files: HostFiles, is_imported: bool) -> FrontierRow:
    checked_at = entry.checked_at or 0
    terms = files.terms_of(entry.final_url or entry.url, checked_at, was_crawled=not is_imported)
    headers = revisits.stored_headers(entry)
    old = {signal.name for signal in opt_outs(revisits.stored_signals(entry), headers, ())}
    new = {signal.name for signal in opt_outs(terms.signals, headers, ())}
    if not terms.is_allowed or (new - old and old <= {AI_CRAWLER_BAN}):
        reason = Reason.OPTED_OUT if terms.is_allowed else Reason.ROBOTS_TXT
        return transitions.apply_fetch_result(entry, verdict_for(reason), checked_at, tries=1, charged=True)
    return replace(entry, has_site_files=True) if is_imported and terms.has_site_files else entry


def _keep(work: Workspace, one: ChosenFile) -> tuple[str | None, list[FrontierRow], dict[str, Counter[str]]]:
    """The file is written anew only if it loses a row, or if one of its rows has to change."""
    store, hosts = work.store, {files.host: files for files in one.hosts}
    by_number = defaultdict[int, list[Chosen]](list)
    for chosen in one.chosen:
        by_number[chosen.number].append(chosen)
    entries: list[FrontierRow] = []
    counts = defaultdict[str, Counter[str]](Counter)

    def kept_of(pages: Iterable[Page]) -> Iterator[Page]:
        entries.clear()
        counts.clear()
        for number, original in enumerate(pages):
            for chosen in by_number.get(number, ()):
                if chosen.stored and chosen.stored.checked_at is None and original.body_hash is None:
                    # Only a page settles a URL that has had no answer yet. But no older capture may do so now.
                    entries.append(replace(chosen.stored, checked_at=original.fetched_at))
                    continue
                page = (
                    _as_revisited(original, chosen.revisit) if chosen.revisit else replace(original, source=Source.WEB)
                )
                entry = _entry(page, chosen.stored, hosts.get(page.host) or HostFiles(page.host), work.round)
                entries.append(entry)
                is_revisit = chosen.revisit or original.source == Source.STORE
                is_closed = entry.reason == Reason.ROBOTS_TXT
                outcome = Reason.ROBOTS_TXT if is_closed else KEPT
                counts[chosen.captured_in][KEPT_REVISIT if is_revisit else outcome] += 1
                counts[chosen.captured_in][WITHOUT_SITE_FILES] += entry.has_site_files is False
                if not is_closed:
                    yield page

    if one.file.startswith(f"{pages_folder(work.round)}/"):
        rows = list(from_table(Page, read_table(store, one.file, _WITHOUT_BODY)))
        if list(kept_of(rows)) == rows:
            return one.file, entries, counts
    writer = new_page_writer(work)
    for page in kept_of(read_records(store, one.file, Page)):
        writer.add(page, len(page.body or b""))
    file = writer.close()
    return file.key if file else None, entries, counts


def _as_revisited(original: Page, revisit: Revisit) -> Page:
    """The original's body, as the revisit saw it. Headers that describe the body on the wire stay the original's."""
    own = [header for header in revisit.headers if header.name not in ("content-type", "content-encoding")]
    names = {header.name for header in own}
    page = replace(original, **{name: getattr(revisit, name) for name in Revisit.__slots__}, prior=None)
    page.headers = [*(header for header in original.headers if header.name not in names), *own]
    page.signals = [signal for signal in original.signals if signal.name == RSL and signal.source != "robots.txt"]
    return page


def _entry(page: Page, stored: FrontierRow | None, files: HostFiles, round_number: int) -> FrontierRow:
    """A URL's row after this capture. The page gets its site's terms, and is told of the copy that it replaces."""
    forms = normal_forms(page.url)
    assert forms and page.depth is not None, "`capture_of` has checked both"
    unresolved = [signal for signal in page.signals if signal.value.startswith("http")]
    terms = files.terms_of(page.url, page.fetched_at, [(signal.source, signal.value) for signal in unresolved])
    entry = stored or new_entry(*forms, page.depth if terms.is_allowed else 1, Via.IMPORT)
    entry = replace(entry, fetched_at=page.fetched_at, fetch_round=round_number, http_status=page.http_status)
    entry.final_url, entry.redirects, entry.attempts, entry.etag, entry.last_modified = None, 0, 0, None, None
    if not terms.is_allowed:
        verdict = verdict_for(Reason.ROBOTS_TXT)
    elif page.redirect_to:
        verdict = verdict_for(Reason.MOVED_PERMANENTLY if page.http_status in PERMANENT else Reason.MOVED_TEMPORARILY)
        entry.final_url = normalize_url(page.redirect_to)
    else:
        verdict = transitions.judge(page.http_status, page.error)  # one that was cut is queued, for `run` to fetch
    entry = transitions.apply_fetch_result(entry, verdict, page.fetched_at, tries=1, charged=True)
    if verdict.status == Status.REDIRECTED:
        entry.read_round = round_number
    elif verdict.status == Status.FETCHED:
        headers = dict(page.headers)
        entry.etag, entry.last_modified = (
            revisits.validator(entry, headers.get(name)) for name in ("etag", "last-modified")
        )
        page.signals = [*(signal for signal in page.signals if signal not in unresolved), *terms.signals]
        page.restricted = page.restricted or revisits.is_restricted(entry)
        revisits.note_new_copy(entry, page)
        entry.has_site_files = terms.has_site_files
    return entry
