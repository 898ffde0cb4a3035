"""Parses a slot's pages beside its downloads, on a thread that waits for the parser's process."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from crawler_lib.extract.staging import PageStager
from crawler_lib.records.rows import Document, Page
from crawler_lib.records.work import FoundUrl
from crawler_lib.storage.steps import Parsed

T = TypeVar("T")
MAX_WAITING_BYTES = 16 << 20


class ParsedPage(NamedTuple, Generic[T]):
    owner: T
    document: Document
    found: list[FoundUrl]


class ParseQueue(Generic[T]):
    """Takes every row of the slot's `pages`, and gives back the documents of those that came with an owner."""

    def __init__(self, stager: PageStager, round_number: int, on_result: Callable[[], None]) -> None:
        self._stager, self._round, self._on_result = stager, round_number, on_result
        self._pages: queue.SimpleQueue[tuple[Page, T | None] | None] = queue.SimpleQueue()
        self._results: deque[ParsedPage[T]] = deque()
        self._bytes_in = self._bytes_out = 0  # each has one writer
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        return self._bytes_in - self._bytes_out >= MAX_WAITING_BYTES

    def add(self, page: Page, owner: T | None) -> None:
        self._bytes_in += len(page.body or b"")
        self._pages.put((page, owner))

    def results(self) -> Iterator[ParsedPage[T]]:
        """The pages that were parsed since the last call. An exception of the thread is raised here."""
        if self._error:
            raise self._error
        while self._results:
            yield self._results.popleft()

    def stop(self) -> None:
        """Take no more pages, and wait for those that are left."""
        self._pages.put(None)
        self._thread.join()

    def close(self) -> Parsed:
        """After `stop`: write the last rows, and return the files."""
        if self._error:
            raise self._error
        return self._stager.close()

    def _work(self) -> None:
        try:
            while job := self._pages.get():
                page, owner = job
                staged = self._stager.add(page, self._round)
                self._bytes_out += len(page.body or b"")
                if staged and owner:
                    self._results.append(ParsedPage(owner, *staged))
                    self._on_result()
        except BaseException as error:
            self._error = error
