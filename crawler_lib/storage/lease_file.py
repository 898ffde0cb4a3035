"""One driver at a time: Delta is not safe with two writers. The system frees the lock of a driver that dies."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from crawler_lib.errors import BusyError
from crawler_lib.storage.store import Store

_LOCK = "_control/lease.lock"
_HOLDER = "_control/lease.json"
_PATIENCE_S = 1.0  # `is_held` takes the lock for an instant


@contextmanager
def hold(store: Store) -> Iterator[None]:
    with open(store.uri(_LOCK), "a") as file:
        give_up_at = time.monotonic() + _PATIENCE_S
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise BusyError(
                    f"The crawl at {store} is already running ({store.get(_HOLDER) or 'just started'}). "
                    "Watch it with `lakecrawl status`, add URLs with `lakecrawl seed`, or stop it with "
                    "`lakecrawl pause`."
                )
            time.sleep(0.05)
        store.put(_HOLDER, f"process {os.getpid()} on {socket.gethostname()}", durable=False)
        yield


def is_held(store: Store) -> bool:
    try:
        with open(store.uri(_LOCK)) as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
