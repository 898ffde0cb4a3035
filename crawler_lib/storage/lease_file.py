"""A lease in a folder is a `flock`. The system frees the lock of a process that dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from crawler_lib.errors import BusyError
from crawler_lib.storage.local import LocalStore

_PATIENCE_S = 1.0  # `is_held` takes the lock for an instant


@contextmanager
def hold(store: LocalStore, job: str, holder: str) -> Iterator[None]:
    with open(store.uri(f"_control/{job}-lease.lock"), "a") as file:
        give_up_at = time.monotonic() + _PATIENCE_S
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise BusyError(job, str(store), store.get(f"_control/{job}-lease.json") or "just started")
            time.sleep(0.05)
        store.put(f"_control/{job}-lease.json", holder, durable=False)
        yield


def is_held(store: LocalStore, job: str) -> bool:
    try:
        with open(store.uri(f"_control/{job}-lease.lock")) as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
