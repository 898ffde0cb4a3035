"""One slot's fetch, on an executor."""

import contextlib
import resource
import traceback
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa

from crawler_lib.extract.staging import PageStager
from crawler_lib.fetcher.slot import Slot, SlotLimits
from crawler_lib.memory import MANY_REQUESTS, collecting_rarely, give_back
from crawler_lib.records.work import Assignment
from crawler_lib.settings.access import Keyring
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.permit import PermitMonitor
from crawler_lib.storage.spool import Spool
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.domains import use_suffix_list

WANTED_OPEN_FILES = 65_536

SlotWork = tuple[int, list[str], SlotLimits]  # its number, its plan's files, and its limits


def load_fetcher(_: Iterable[object]) -> None:
    """Do nothing. A worker that is sent this function has to import this module."""


def fetch_slots(
    task_log: TaskLog, work: Workspace, settings: Settings, keyring: Keyring, slots: Iterable[SlotWork]
) -> Iterator[str]:
    """Fetch the slots, and yield the traceback of any that fails. If it were raised, Spark's retry would hide it."""
    requests = 0
    for slot in slots:
        try:
            with task_log.recording(), collecting_rarely():
                requests += fetch_slot(work, settings, keyring, *slot)
        except Exception:
            yield traceback.format_exc()
    # The worker lives on, beside the steps that need the most memory.
    if requests >= MANY_REQUESTS:
        give_back()
    pa.default_memory_pool().release_unused()


def fetch_slot(
    work: Workspace, settings: Settings, keyring: Keyring, number: int, files: list[str], limits: SlotLimits
) -> int:
    """Returns how many requests it made."""
    spool, permit = Spool(work, number), PermitMonitor(work)
    if not permit.is_valid() or not spool.claim():
        return 0
    _allow_a_connection_per_host()
    use_suffix_list(work.suffix_list)
    assignments = chain.from_iterable(read_records(work.store, file, Assignment) for file in files)
    slot = Slot(assignments, settings, keyring, limits, spool, permit.is_valid, PageStager(work, settings))
    return slot.run().requests


def _allow_a_connection_per_host() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, WANTED_OPEN_FILES)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
