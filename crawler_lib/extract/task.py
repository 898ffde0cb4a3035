"""Reads stored pages on an executor, and stages their documents, texts and links. Bodies stay out of the JVM."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from crawler_lib.extract.document import is_readable
from crawler_lib.extract.sandbox import shared_sandbox
from crawler_lib.logs import log
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.rows import Document, Page, Text
from crawler_lib.records.vocabulary import Kind, Source, Status
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile, RecordWriter, read_records
from crawler_lib.storage.steps import ParseCounts, Parsed
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import Discovery

LINK_BYTES = 100


class FileSplit(NamedTuple):
    """One of `parts` shares of a file of pages."""

    round: int
    key: str
    part: int
    parts: int


def parse_splits(task_log: TaskLog, work: Workspace, settings: Settings, splits: Iterable[FileSplit]) -> Parsed:
    """Parse one task's pages. Each attempt writes under its own name, and only the files that it returns are used."""
    with task_log.recording():
        return _parse(work, settings, splits)


def _parse(work: Workspace, settings: Settings, splits: Iterable[FileSplit]) -> Parsed:
    store, name = work.store, f"{uuid.uuid4().hex}.parquet"
    texts = RecordWriter(store, work.key(f"texts/{name}"), Text)
    found = RecordWriter(store, work.key(f"found/{name}"), FoundUrl)
    discovery, document_files, counts = Discovery(settings), [], ParseCounts()
    for round_number, of_round in groupby(sorted(splits), lambda split: split.round):
        documents = RecordWriter(store, f"{documents_folder(round_number)}/{name}", Document)
        for split in of_round:
            for page in read_records(store, split.key, Page, split.part, split.parts):
                if not is_readable(page):
                    counts.unchanged += page.source == Source.STORE and page.kind == Kind.PAGE
                    counts.compared += page.source == Source.STORE
                    continue
                document, text = shared_sandbox().read(page, settings, settings.parse_timeout_s)
                counts.compared += page.prior is not None
                if page.kind == Kind.PAGE and page.body is not None:
                    counts.pages += 1
                    counts.revisited += page.prior is not None
                    counts.changed += bool(document.change)
                if document.kept_share is not None:
                    counts.visible += 1
                    counts.kept_thousandths += round(1000 * document.kept_share)
                if document.status == Status.FAILED:
                    log.info("%s could not be parsed (%s).", page.url, document.reason)
                documents.add(document, payload_bytes(document))
                if text and document.text_hash and document.gist is not None:
                    texts.add(Text(document.text_hash, text, document.gist, work.round), len(text))
                for url in discovery.found_in(document):
                    found.add(url)
        document_files += _closed(documents)
    rejected = {str(reason): count for reason, count in discovery.rejected.items()}
    return Parsed(
        documents=document_files, texts=_closed(texts), found=_closed(found), counts=counts, rejected=rejected
    )


def combine(results: list[Parsed]) -> Parsed:
    return Parsed(
        documents=[file for result in results for file in result.documents],
        texts=[file for result in results for file in result.texts],
        found=[file for result in results for file in result.found],
        counts=ParseCounts(*map(sum, zip(*(astuple(result.counts) for result in results), strict=True))),
        rejected=sum((Counter(result.rejected) for result in results), Counter()),
    )


def rediscover(settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Find the URLs in stored documents again, under the current settings."""
    discovery = Discovery(settings)
    for batch in batches:
        found = [url for document in from_table(Document, batch) for url in discovery.found_in(document)]
        yield from to_table(FoundUrl, found).to_batches()


def payload_bytes(document: Document) -> int:
    return LINK_BYTES * (len(document.links) + len(document.listed)) + sum(len(one.value) for one in document.fields)


def documents_folder(round_number: int) -> str:
    return f"documents/round={round_number}"


def _closed(writer: RecordWriter[Any]) -> list[DataFile]:
    file = writer.close()
    return [file] if file else []
