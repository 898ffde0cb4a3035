"""Leases, which give each table one writer. The crawl has one, and so has each side job."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from crawler_lib.storage import lease_file
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.store import Store

CRAWL = "crawl"


def hold(store: Store, job: str = CRAWL, on_lost: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
    """Hold a lease during a block, or raise BusyError. Only a lease on S3 can be lost, and then `on_lost` is called."""
    holder = f"process {os.getpid()} on {socket.gethostname()}"
    if isinstance(store, LocalStore):
        return lease_file.hold(store, job, holder)
    from crawler_lib.storage import lease_s3, s3

    assert isinstance(store, s3.S3Store)
    return lease_s3.hold(store, job, holder, on_lost)


def is_held(store: Store, job: str = CRAWL) -> bool:
    if isinstance(store, LocalStore):
        return lease_file.is_held(store, job)
    from crawler_lib.storage import lease_s3, s3

    assert isinstance(store, s3.S3Store)
    return lease_s3.is_held(store, job)


def note_start(store: Store, job: str) -> None:
    """For the holder of a side job's lease: have upkeep spare the versions of the tables that it reads from now on."""
    store.put(f"_control/{job}-start.json", time.time())


def started_at(store: Store, job: str) -> float | None:
    """When a side job began, or None if it is not running."""
    return store.get(f"_control/{job}-start.json") if is_held(store, job) else None
