"""The spool: the files that fetch tasks write.

Pages go straight to `pages/round=N/`, where they stay invisible until a commit adds them: no body is ever copied.
A flush writes its pages and then its outcomes. Only a flush with both counts, so the two always agree.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from crawler_lib.errors import CrawlError
from crawler_lib.records.arrow import to_table
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.records.work import Outcome, Snapshot
from crawler_lib.storage.parquet import DataFile, RecordWriter, write_table
from crawler_lib.storage.slot_results import SlotResult, save_parsed
from crawler_lib.storage.steps import Parsed
from crawler_lib.storage.workspace import Workspace

FLUSH_BYTES = 1 << 30  # before compression


@dataclass
class SlotProgress:
    requests: int = 0
    pages: int = 0
    busy_hosts: int = 0
    outage: str | None = None
    answered_at: float = 0.0  # when the last request that got an answer began
    unanswered_at: float = 0.0  # the same, for the request that proved the outage
    reports: int = 0  # goes up while the task lives
    finished: bool = False
    last_snapshots: str | None = None  # once it has finished: the file that has all its hosts
    declined: bool = False
    answers: dict[str, int] = field(default_factory=dict)  # by their HTTP status


class Spool:
    """One slot's writer. It writes on threads of its own, so that a slow store holds up no request."""

    def __init__(self, work: Workspace, slot: int) -> None:
        self._work = work
        self._slot = slot
        self._step = 0
        self._page_files: list[str] = []
        self._last_snapshots: str | None = None
        self._flushes = _Writer()
        self._snapshots = _Writer()
        self._reports = _Writer()
        self._compressor = ThreadPoolExecutor(1)
        self._begin()

    @property
    def report_s(self) -> float:
        return self._work.store.report_s

    @property
    def flush_s(self) -> float:
        return self._work.store.flush_s

    @property
    def is_full(self) -> bool:
        return self._pages.bytes >= FLUSH_BYTES

    @property
    def is_saving_hosts(self) -> bool:
        return not self._snapshots.last.done()

    def claim(self) -> bool:
        """Claim the slot. Spark may run a partition twice, and only the attempt that gets True may make requests."""
        return self._work.store.create(self._work.key(f"claims/{self._slot}"), True)

    def add_page(self, page: Page) -> None:
        self._pages.add(page, len(page.body or b""))

    def add_outcome(self, entry: FrontierRow, only_found: bool = False) -> None:
        self._outcomes.append(Outcome(self._next_step(), entry, only_found))

    def save_hosts(self, snapshots: list[Snapshot]) -> None:
        if snapshots:
            step = self._next_step()
            rows = to_table(Snapshot, [replace(one, step=step) for one in snapshots])
            key = self._last_snapshots = self._work.key(f"snapshots/{self._slot}-{step}.parquet")
            self._snapshots.start(partial(write_table, self._work.store, key, rows))

    def flush(self) -> None:
        """Start to write what was added. It first waits for the last flush, so that only one is ever under way."""
        work = self._work
        name = self._name
        pages = self._pages
        outcomes = to_table(Outcome, self._outcomes)
        snapshots = self._snapshots.last

        def write() -> None:
            snapshots.result()
            file = pages.close()
            self._page_files += [file.key] if file else []
            if outcomes.num_rows:
                write_table(work.store, work.key(f"outcomes/{name}"), outcomes)
            elif file:
                work.store.put(work.key(f"flushed/{name}"), True)

        self._flushes.start(write)
        self._begin()

    def report(self, progress: SlotProgress) -> None:
        """Leave a note for the driver. Nothing depends on any one note, so it may be skipped or fail."""

        def write(note: dict[str, Any]) -> None:
            with suppress(OSError, CrawlError):
                self._work.store.put(self._work.key(f"progress/{self._slot}"), note, durable=False)

        if self._reports.last.done():
            self._reports.start(partial(write, asdict(progress)))

    def wait(self) -> None:
        """Wait for the writes that are under way, and raise the error of any."""
        for writer in (self._snapshots, self._flushes, self._reports):
            writer.last.result()

    def finish(self, progress: SlotProgress, parsed: Parsed | None = None) -> None:
        """Mark the slot as done, after a last flush and a save of all its hosts. `parsed` is what its pages gave."""
        self.wait()
        if parsed and self._page_files:
            save_parsed(self._work, self._slot, SlotResult(self._page_files, parsed))
        progress = replace(progress, finished=True, last_snapshots=self._last_snapshots)
        self._work.store.put(self._work.key(f"finished/{self._slot}"), asdict(progress))

    def _begin(self) -> None:
        self._name = f"{self._slot}-{self._next_step()}.parquet"
        self._pages = RecordWriter(
            self._work.store, f"{pages_folder(self._work.round)}/{self._name}", Page, self._compressor
        )
        self._outcomes: list[Outcome] = []

    def _next_step(self) -> int:
        self._step += 1
        return self._step


class _Writer:
    """Makes one write at a time in the background. Its error is raised at the start of the next."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self.last: Future[None] = Future()
        self.last.set_result(None)

    def start(self, write: Callable[[], None]) -> None:
        self.last.result()
        self.last = self._thread.submit(write)


def pages_folder(round_number: int) -> str:
    return f"pages/round={round_number}"


def slot_of(file: DataFile) -> int:
    """The slot that wrote a file of the spool."""
    return int(file.key.rpartition("/")[2].partition("-")[0])
