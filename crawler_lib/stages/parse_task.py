"""Reads stored pages on an executor, and stages their documents, texts and links. Bodies stay out of the JVM."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypedDict

import pyarrow as pa

from crawler_lib.extract.document import is_readable
from crawler_lib.extract.sandbox import shared_sandbox
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.rows import Document, Entry, Page, Text
from crawler_lib.records.vocabulary import Kind, Source
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile, RecordWriter, read_records
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import Discovery

LINK_BYTES = 100


class Piece(NamedTuple):
    """One of `parts` shares of a file of pages."""

    round: int
    key: str
    part: int
    parts: int


class Parsed(TypedDict):
    documents: list[DataFile]
    texts: list[DataFile]
    found: list[DataFile]
    # `pages` with a body, of them `revisited` and `changed`; `unchanged` pages; and all that was `compared` with a copy
    counts: dict[str, int]
    rejected: dict[str, int]


def parse_pieces(work: Workspace, settings: Settings, pieces: Iterable[Piece]) -> Parsed:
    """Each attempt writes under a name of its own, and only the files that Spark hears of are used."""
    store, name = work.store, f"{uuid.uuid4().hex}.parquet"
    texts = RecordWriter(store, work.key(f"texts/{name}"), Text)
    found = RecordWriter(store, work.key(f"found/{name}"), Entry)
    discovery, document_files, counts = Discovery(settings), [], Counter[str]()
    for round_number, of_round in groupby(sorted(pieces), lambda piece: piece.round):
        documents = RecordWriter(store, f"{documents_folder(round_number)}/{name}", Document)
        for piece in of_round:
            for page in read_records(store, piece.key, Page, piece.part, piece.parts):
                if not is_readable(page):
                    counts["unchanged"] += page.source == Source.STORE and page.kind == Kind.PAGE
                    counts["compared"] += page.source == Source.STORE
                    continue
                document, text = shared_sandbox().read(page, settings, settings.parse_timeout_s)
                counts["compared"] += page.prior is not None
                if page.kind == Kind.PAGE and page.body is not None:
                    counts.update(pages=1, revisited=page.prior is not None, changed=bool(document.change))
                documents.add(document, payload_bytes(document))
                if text and document.text_hash and document.gist is not None:
                    texts.add(Text(document.text_hash, text, document.gist, work.round), len(text))
                for entry in discovery.entries(document):
                    found.add(entry)
        document_files += _closed(documents)
    rejected = {str(reason): count for reason, count in discovery.rejected.items()}
    return Parsed(
        documents=document_files, texts=_closed(texts), found=_closed(found), counts=dict(counts), rejected=rejected
    )


def combine(results: list[Parsed]) -> Parsed:
    return Parsed(
        documents=[file for result in results for file in result["documents"]],
        texts=[file for result in results for file in result["texts"]],
        found=[file for result in results for file in result["found"]],
        counts=sum((Counter(result["counts"]) for result in results), Counter()),
        rejected=sum((Counter(result["rejected"]) for result in results), Counter()),
    )


def rediscover(settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Stored documents to entries, under today's rules."""
    discovery = Discovery(settings)
    for batch in batches:
        entries = [entry for document in from_table(Document, batch) for entry in discovery.entries(document)]
        yield from to_table(Entry, entries).to_batches()


def payload_bytes(document: Document) -> int:
    return LINK_BYTES * (len(document.links) + len(document.listed)) + sum(len(one.value) for one in document.fields)


def documents_folder(round_number: int) -> str:
    return f"documents/round={round_number}"


def _closed(writer: RecordWriter[Document] | RecordWriter[Text] | RecordWriter[Entry]) -> list[DataFile]:
    file = writer.close()
    return [file] if file else []
