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
    pages: int
    rejected: dict[str, int]


def parse_pieces(work: Workspace, settings: Settings, pieces: Iterable[Piece]) -> Parsed:
    """Each attempt writes under a name of its own, and only the files that Spark hears of are used."""
    store, name = work.store, f"{uuid.uuid4().hex}.parquet"
    texts = RecordWriter(store, work.key(f"texts/{name}"), Text)
    found = RecordWriter(store, work.key(f"found/{name}"), Entry)
    discovery, document_files, pages = Discovery(settings), [], 0
    for round_number, of_round in groupby(sorted(pieces), lambda piece: piece.round):
        documents = RecordWriter(store, f"{documents_folder(round_number)}/{name}", Document)
        for piece in of_round:
            for page in filter(is_readable, read_records(store, piece.key, Page, piece.part, piece.parts)):
                document, text = shared_sandbox().read(page, settings, settings.parse_timeout_s)
                pages += page.body is not None
                documents.add(document, LINK_BYTES * len(document.links))
                if text and document.text_hash and document.gist is not None:
                    texts.add(Text(document.text_hash, text, document.gist, work.round), len(text))
                for entry in discovery.entries(document):
                    found.add(entry)
        document_files += _closed(documents)
    rejected = {str(reason): count for reason, count in discovery.rejected.items()}
    return Parsed(documents=document_files, texts=_closed(texts), found=_closed(found), pages=pages, rejected=rejected)


def combine(results: list[Parsed]) -> Parsed:
    return Parsed(
        documents=[file for result in results for file in result["documents"]],
        texts=[file for result in results for file in result["texts"]],
        found=[file for result in results for file in result["found"]],
        pages=sum(result["pages"] for result in results),
        rejected=sum((Counter(result["rejected"]) for result in results), Counter()),
    )


def rediscover(settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Stored documents to entries, under today's rules."""
    discovery = Discovery(settings)
    for batch in batches:
        entries = [entry for document in from_table(Document, batch) for entry in discovery.entries(document)]
        yield from to_table(Entry, entries).to_batches()


def documents_folder(round_number: int) -> str:
    return f"documents/round={round_number}"


def _closed(writer: RecordWriter[Document] | RecordWriter[Text] | RecordWriter[Entry]) -> list[DataFile]:
    file = writer.close()
    return [file] if file else []
