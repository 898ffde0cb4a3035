"""The spool: the files that fetch tasks write, and the driver's sealing of them.

Pages go straight to `pages/round=N/`, where they stay invisible until a commit adds them: no body is ever copied.
A flush writes its pages and then its outcomes. Only a flush with both counts, so the two always agree.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from crawler_lib.errors import DamagedError
from crawler_lib.records.rows import Entry, Page
from crawler_lib.records.work import Outcome, Snapshot
from crawler_lib.storage.parquet import DataFile, RecordWriter, describe_whole, keys_of, write_records
from crawler_lib.storage.slot_results import SlotResult, save_parsed
from crawler_lib.storage.steps import Parsed, Sealed
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace

FLUSH_BYTES = 1 << 30  # before compression


@dataclass
class SlotProgress:
    requests: int = 0
    pages: int = 0
    busy_hosts: int = 0
    outage: str | None = None
    reports: int = 0  # goes up while the task lives
    finished: bool = False
    declined: bool = False


class Spool:
    """One slot's writer."""

    def __init__(self, work: Workspace, slot: int) -> None:
        self._work, self._slot = work, slot
        self._step = 0
        self._page_files: list[str] = []
        self._begin()

    @property
    def flush_s(self) -> float:
        return self._work.store.flush_s

    @property
    def is_full(self) -> bool:
        return self._pages.bytes >= FLUSH_BYTES

    def claim(self) -> bool:
        """Claim the slot. Spark may run a partition twice, and only the attempt that gets True may make requests."""
        return self._work.store.create(self._work.key(f"claims/{self._slot}"), True)

    def add_page(self, page: Page) -> None:
        self._pages.add(page, len(page.body or b""))

    def add_outcome(self, entry: Entry, only_found: bool = False) -> None:
        self._outcomes.append(Outcome(self._next_step(), entry, only_found))

    def save_hosts(self, snapshots: list[Snapshot]) -> None:
        step = self._next_step()
        key = self._work.key(f"snapshots/{self._slot}-{step}.parquet")
        write_records(self._work.store, key, Snapshot, (replace(one, step=step) for one in snapshots))

    def flush(self) -> None:
        pages, key = self._pages.close(), self._work.key(f"outcomes/{self._name}")
        self._page_files += [pages.key] if pages else []
        if self._outcomes:
            write_records(self._work.store, key, Outcome, self._outcomes)
        elif pages:
            self._work.store.put(self._work.key(f"flushed/{self._name}"), True)
        self._begin()

    def report(self, progress: SlotProgress) -> None:
        self._work.store.put(self._work.key(f"progress/{self._slot}"), asdict(progress), durable=False)

    def finish(self, progress: SlotProgress, parsed: Parsed | None = None) -> None:
        """Mark the slot as done, after its last flush. `parsed` is what all its pages gave."""
        if parsed and self._page_files:
            save_parsed(self._work, self._slot, SlotResult(self._page_files, parsed))
        self._work.store.put(self._work.key(f"finished/{self._slot}"), asdict(replace(progress, finished=True)))

    def _begin(self) -> None:
        self._name = f"{self._slot}-{self._next_step()}.parquet"
        self._pages = RecordWriter(self._work.store, f"{pages_folder(self._work.round)}/{self._name}", Page)
        self._outcomes: list[Outcome] = []

    def _next_step(self) -> int:
        self._step += 1
        return self._step


def pages_folder(round_number: int) -> str:
    return f"pages/round={round_number}"


def slot_of(file: DataFile) -> int:
    """The slot that wrote a file of the spool."""
    return int(file.key.rpartition("/")[2].partition("-")[0])


def read_progress(work: Workspace) -> dict[int, SlotProgress]:
    def read(key: str) -> SlotProgress:
        try:
            return SlotProgress(**work.store.get(key))
        except DamagedError:  # progress is not synced, so a power cut can leave it empty
            return SlotProgress()

    keys = work.store.keys(work.key("progress")) + work.store.keys(work.key("finished"))
    latest = {int(key.rpartition("/")[2]): key for key in keys}
    return dict(zip(latest, work.store.each(read, latest.values()), strict=True))


def claimed_slots(work: Workspace) -> list[int]:
    return list(map(int, work.store.names(work.key("claims"))))


def decline(work: Workspace, slot: int) -> None:
    """Takes a slot that nobody has claimed, so that a region which comes late finds nothing to do."""
    if (spool := Spool(work, slot)).claim():
        spool.finish(SlotProgress(declined=True))


def unfinished_slots(work: Workspace) -> list[int]:
    claimed, finished = (set(work.store.names(work.key(folder))) for folder in ("claims", "finished"))
    return sorted(map(int, claimed - finished))


def seal(work: Workspace, ended_by: str, quiet_at: float, regional: Sequence[int] = ()) -> Sealed:
    """List the fetch's complete flushes as its final output. By `quiet_at`, a lost slot has surely stopped."""
    store, lost_slots = work.store, unfinished_slots(work)
    (pages, outcomes), slots = _whole_flushes(work), read_progress(work)
    snapshots = describe_whole(store, keys := store.keys(work.key("snapshots")))
    for key in sorted({*keys} - {*keys_of(snapshots)}):
        store.set_aside(key, "Its hosts wait as they do after a crash.")
        lost_slots = sorted({*lost_slots, slot_of(DataFile(key, 0, 0))})
    at_home = [progress for slot, progress in slots.items() if slot not in regional]
    had_its_chance = ended_by in ("done", "long_tail")
    absent = [n for n in regional if n in slots and (slots[n].outage or (slots[n].declined and had_its_chance))]
    return Sealed(
        pages=pages,
        outcomes=outcomes,
        snapshots=snapshots,
        requests=sum(slot.requests for slot in slots.values()),
        lost_slots=lost_slots,
        absent_slots=absent,
        quiet_at=quiet_at,
        outage=next((slot.outage for slot in at_home if slot.outage), None),
        ended_by="lost_worker" if lost_slots and ended_by == "done" else ended_by,
    )


def is_whole(store: Store, sealed: Sealed) -> bool:
    """Whether the files of a sealed fetch are still as they were."""
    files = [*sealed.pages, *sealed.outcomes, *sealed.snapshots]
    return describe_whole(store, keys_of(files)) == files


def _whole_flushes(work: Workspace) -> tuple[list[DataFile], list[DataFile]]:
    """The files of pages and of outcomes. A flush with a damaged file counts as never made."""
    store, folder = work.store, pages_folder(work.round)
    with_outcomes = store.names(work.key("outcomes"))
    flushed = {*with_outcomes, *store.names(work.key("flushed"))}
    keys = [f"{folder}/{name}" for name in store.names(folder) if name in flushed]
    keys += [work.key(f"outcomes/{name}") for name in with_outcomes]
    files = {file.key: file for file in describe_whole(store, keys)}
    for key in [key for key in keys if key not in files]:
        name = key.rpartition("/")[2]
        if key != (outcomes := work.key(f"outcomes/{name}")):
            store.delete(outcomes)  # first, so that no crash leaves outcomes without their pages
        store.set_aside(key, "Its pages will be fetched again.")
        files.pop(outcomes, None)
        files.pop(f"{folder}/{name}", None)
    pages = [file for file in files.values() if file.key.startswith(f"{folder}/")]
    return pages, [file for file in files.values() if not file.key.startswith(f"{folder}/")]
