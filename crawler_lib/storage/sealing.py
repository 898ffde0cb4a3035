"""The driver's side of the spool: reading the slots' progress, and sealing what they leave."""

from collections import Counter
from collections.abc import Mapping, Sequence

from crawler_lib.errors import DamagedError
from crawler_lib.storage.parquet import DataFile, describe_whole, keys_of
from crawler_lib.storage.spool import SlotProgress, Spool, pages_folder, slot_of
from crawler_lib.storage.steps import Sealed
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace


def read_progress(work: Workspace, before: Mapping[int, SlotProgress] | None = None) -> dict[int, SlotProgress]:
    """Each slot's latest note. Those that had finished `before` are not read again."""

    def read(key: str) -> SlotProgress:
        try:
            return SlotProgress(**work.store.get(key))
        except DamagedError:  # progress is not synced, so a power cut can leave it empty
            return SlotProgress()

    finished = {slot: progress for slot, progress in (before or {}).items() if progress.finished}
    keys = work.store.keys(work.key("progress")) + work.store.keys(work.key("finished"))
    latest = {slot: key for key in keys if (slot := int(key.rpartition("/")[2])) not in finished}
    return finished | dict(zip(latest, work.store.each(read, latest.values()), strict=True))


def claimed_slots(work: Workspace) -> list[int]:
    return list(map(int, work.store.names(work.key("claims"))))


def decline(work: Workspace, slot: int) -> None:
    """Takes a slot that nobody has claimed, so that a region which comes late finds nothing to do."""
    spool = Spool(work, slot)
    if spool.claim():
        spool.finish(SlotProgress(declined=True))


def unfinished_slots(work: Workspace) -> list[int]:
    claimed, finished = (set(work.store.names(work.key(folder))) for folder in ("claims", "finished"))
    return sorted(map(int, claimed - finished))


def seal(work: Workspace, ended_by: str, quiet_at: float, regional: Sequence[int] = ()) -> Sealed:
    """List the fetch's complete flushes as its final output. By `quiet_at`, a lost slot has surely stopped."""
    store = work.store
    lost_slots = unfinished_slots(work)
    (pages, outcomes) = _whole_flushes(work)
    slots = read_progress(work)
    keys = store.keys(work.key("snapshots"))
    snapshots = describe_whole(store, filter(None, (slot.last_snapshots for slot in slots.values())))
    complete = set(map(slot_of, snapshots))  # their earlier files say nothing more
    keys = [key for key in keys if slot_of(DataFile(key, 0, 0)) not in complete]
    snapshots += describe_whole(store, keys)
    for key in sorted({*keys} - {*keys_of(snapshots)}):
        store.set_aside(key, "Its hosts wait as they do after a crash.")
        lost_slots = sorted({*lost_slots, slot_of(DataFile(key, 0, 0))})
    at_home = {slot: progress for slot, progress in slots.items() if slot not in regional}
    outage = _own_outage(list(at_home.values()))
    had_its_chance = ended_by in ("done", "long_tail")
    absent = [n for n in regional if n in slots and (slots[n].outage or (slots[n].declined and had_its_chance))]
    absent += [slot for slot, progress in at_home.items() if progress.outage and not outage]
    return Sealed(
        pages=pages,
        outcomes=outcomes,
        snapshots=snapshots,
        requests=sum(slot.requests for slot in slots.values()),
        lost_slots=lost_slots,
        absent_slots=absent,
        quiet_at=quiet_at,
        outage=outage,
        ended_by="lost_worker" if lost_slots and ended_by == "done" else ended_by,
        answers=sum((Counter(slot.answers) for slot in slots.values()), Counter[str]()),
    )


def _own_outage(slots: Sequence[SlotProgress]) -> str | None:
    """Why our whole network is down, if so: a slot says that it is, and most have had no answer since."""
    saying = [slot for slot in slots if slot.outage]
    if not saying:
        return None
    since = max(slot.unanswered_at for slot in saying)
    silent = sum(bool(slot.outage) or slot.answered_at < since for slot in slots)
    return saying[0].outage if 2 * silent > len(slots) else None


def is_whole(store: Store, sealed: Sealed) -> bool:
    """Whether the files of a sealed fetch are still as they were."""
    files = [*sealed.pages, *sealed.outcomes, *sealed.snapshots]
    return describe_whole(store, keys_of(files)) == files


def _whole_flushes(work: Workspace) -> tuple[list[DataFile], list[DataFile]]:
    """The files of pages and of outcomes. A flush with a damaged file counts as never made."""
    store = work.store
    folder = pages_folder(work.round)
    with_outcomes = store.names(work.key("outcomes"))
    flushed = {*with_outcomes, *store.names(work.key("flushed"))}
    keys = [f"{folder}/{name}" for name in store.names(folder) if name in flushed]
    keys += [work.key(f"outcomes/{name}") for name in with_outcomes]
    files = {file.key: file for file in describe_whole(store, keys)}
    for key in [key for key in keys if key not in files]:
        name = key.rpartition("/")[2]
        outcomes = work.key(f"outcomes/{name}")
        if key != outcomes:
            store.delete(outcomes)  # first, so that no crash leaves outcomes without their pages
        store.set_aside(key, "Its pages will be fetched again.")
        files.pop(outcomes, None)
        files.pop(f"{folder}/{name}", None)
    pages = [file for file in files.values() if file.key.startswith(f"{folder}/")]
    return pages, [file for file in files.values() if not file.key.startswith(f"{folder}/")]
