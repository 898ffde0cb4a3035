"""Parses pages, and writes their documents, texts and links to files that a round can publish."""

import uuid
from typing import Any

from crawler_lib.crashes import containing_crashes
from crawler_lib.extract.document import crashed, is_readable
from crawler_lib.extract.sandbox import shared_sandbox
from crawler_lib.logs import log
from crawler_lib.records.rows import Document, Page, Text
from crawler_lib.records.vocabulary import Kind, Source, Status
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile, RecordWriter
from crawler_lib.storage.steps import ParseCounts, Parsed
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import Discovery

LINK_BYTES = 100


class PageStager:
    """Each one writes under a name of its own, and only the files that `close` returns are used."""

    def __init__(self, work: Workspace, settings: Settings) -> None:
        self._work, self._settings, self._name = work, settings, f"{uuid.uuid4().hex}.parquet"
        self._texts = RecordWriter(work.store, work.key(f"texts/{self._name}"), Text)
        self._found = RecordWriter(work.store, work.key(f"found/{self._name}"), FoundUrl)
        self._documents: dict[int, RecordWriter[Document]] = {}  # for one round at a time
        self._document_files: list[DataFile] = []
        self._discovery, self._counts = Discovery(settings), ParseCounts()

    def add(self, page: Page, round_number: int) -> tuple[Document, list[FoundUrl]] | None:
        """Stage a row of `pages`. Returns its document, if it has one, and the URLs that no earlier one gave.

        The rows of one round have to come together.
        """
        if not is_readable(page):
            self._counts.unchanged += page.source == Source.STORE and page.kind == Kind.PAGE
            self._counts.compared += page.source == Source.STORE
            return None
        document, text = shared_sandbox().read(page, self._settings, self._settings.parse_timeout_s)
        found = []
        with containing_crashes(page.url) as crash:
            found = list(self._discovery.found_in(document))
        if crash.traceback:
            document, text = crashed(page, crash.traceback)
        self._count(page, document)
        if document.status == Status.FAILED:
            log.info("%s could not be parsed (%s).", page.url, document.reason)
        self._documents_of(round_number).add(document, payload_bytes(document))
        if text and document.text_hash and document.gist is not None:
            self._texts.add(Text(document.text_hash, text, document.gist, self._work.round), len(text))
        for url in found:
            self._found.add(url)
        return document, found

    def close(self) -> Parsed:
        self._close_documents()
        rejected = {str(reason): count for reason, count in self._discovery.rejected.items()}
        return Parsed(self._document_files, _closed(self._texts), _closed(self._found), self._counts, rejected)

    def _count(self, page: Page, document: Document) -> None:
        counts = self._counts
        counts.compared += page.prior is not None
        if page.kind == Kind.PAGE and page.body is not None:
            counts.pages += 1
            counts.revisited += page.prior is not None
            counts.changed += bool(document.change)
        if document.kept_share is not None:
            counts.visible += 1
            counts.kept_thousandths += round(1000 * document.kept_share)

    def _documents_of(self, round_number: int) -> RecordWriter[Document]:
        if round_number not in self._documents:
            self._close_documents()
            key = f"{documents_folder(round_number)}/{self._name}"
            self._documents[round_number] = RecordWriter(self._work.store, key, Document)
        return self._documents[round_number]

    def _close_documents(self) -> None:
        while self._documents:
            self._document_files += _closed(self._documents.popitem()[1])


def payload_bytes(document: Document) -> int:
    return LINK_BYTES * (len(document.links) + len(document.listed)) + sum(len(one.value) for one in document.fields)


def documents_folder(round_number: int) -> str:
    return f"documents/round={round_number}"


def _closed(writer: RecordWriter[Any]) -> list[DataFile]:
    file = writer.close()
    return [file] if file else []
