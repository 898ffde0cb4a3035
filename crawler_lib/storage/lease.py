"""One writer at a time: Delta is not safe with two. The crawl has a lease, and so has each side job."""

import os
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager

from crawler_lib.storage import lease_file
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.store import Store

CRAWL, CURATION, RANKING = "crawl", "curation", "ranking"


def hold(store: Store, job: str = CRAWL, on_lost: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
    """Raises BusyError if a live process holds it. Only a lease on S3 can be lost, which `on_lost` hears of."""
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
