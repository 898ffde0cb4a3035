"""A lease on S3 is an object that its holder keeps rewriting, each time on condition that nobody else has.

A holder that could not renew for `TRUSTED_S` stops using the store. Others take over only after `EXPIRED_S`, so a
write that was under way has time to land. No two machines' clocks are ever compared.
"""

import contextlib
import copy
import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator

from crawler_lib.errors import BusyError, CrawlError, StoreError
from crawler_lib.logs import log
from crawler_lib.storage.s3 import S3Store, Version

BEAT_S = 3.0
TRUSTED_S = 20.0
EXPIRED_S = 30.0


@contextlib.contextmanager
def hold(store: S3Store, job: str, holder: str, on_lost: Callable[[], None]) -> Iterator[None]:
    lease = _Lease(copy.copy(store), job, holder, on_lost)
    outer_fence = store.fence
    lease.take()

    def fence() -> None:
        lease.check()
        if outer_fence:
            outer_fence()

    store.fence = fence
    try:
        yield
    finally:
        store.fence = outer_fence
        lease.release()


def is_held(store: S3Store, job: str) -> bool:
    return _live_holder(store.version(_key(job))) is not None


class _Lease:
    def __init__(self, store: S3Store, job: str, holder: str, on_lost: Callable[[], None]) -> None:
        self._store = store
        self._job = job
        self._holder = holder
        self._on_lost = on_lost
        store.patience_s = TRUSTED_S / 2  # a write that took longer would leave too little of the lease
        self._owner = uuid.uuid4().hex
        self._etag: str | None = None
        self._renewed_at = 0.0
        self._lost = False
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)

    def take(self) -> None:
        """Take the lease. If it has a holder, wait: a heartbeat raises BusyError, and expiry lets us take over."""
        first = present = self._store.version(_key(self._job))
        while holder := _live_holder(present):
            if present and first and present.etag != first.etag:
                raise BusyError(self._job, str(self._store), holder)
            time.sleep(self._store.poll_s)
            present = self._store.version(_key(self._job))
        self._etag = present.etag if present else None
        if not self._write(self._holder):
            raise BusyError(self._job, str(self._store), "just started")
        if present and (dead := json.loads(present.data)["holder"]):
            log.info("Took over the %s lease from %s, which had stopped renewing it.", self._job, dead)
        self._heartbeat.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def check(self) -> None:
        if self._is_lost():
            raise StoreError(str(self._store), "our lease could not be renewed, so another driver may take over")

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join(BEAT_S)
        with contextlib.suppress(CrawlError):  # then it expires
            self._write(None)

    def _is_lost(self) -> bool:
        """Whether the lease is lost, which is final. It goes by the wall clock, which also counts a laptop's sleep."""
        self._lost = self._lost or time.time() - self._renewed_at > TRUSTED_S
        return self._lost

    def _beat(self) -> None:
        while not self._released.wait(BEAT_S) and not self._is_lost():
            with contextlib.suppress(CrawlError):
                if not self._write(self._holder):
                    present = self._store.version(_key(self._job))  # a write that seemed to fail may have landed
                    if present and json.loads(present.data)["owner"] == self._owner:
                        self._etag = present.etag
                    else:
                        log.info("The %s lease is lost: another process has taken it.", self._job)
                        self._lost = True

    def _watch(self) -> None:
        while not self._released.wait(0.5):
            if self._is_lost():
                self._on_lost()
                return

    def _write(self, holder: str | None) -> bool:
        started_at = time.time()
        data = json.dumps({"holder": holder, "owner": self._owner, "beat": uuid.uuid4().hex}).encode()
        if etag := self._store.swap(_key(self._job), data, self._etag):
            self._etag = etag
            self._renewed_at = started_at
        return etag is not None


def _live_holder(version: Version | None) -> str | None:
    return json.loads(version.data)["holder"] if version and version.age_s <= EXPIRED_S else None


def _key(job: str) -> str:
    return f"_control/{job}-lease.json"
