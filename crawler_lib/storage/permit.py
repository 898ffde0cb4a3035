"""A task starts requests only while the driver keeps renewing the round's permit.

Deadline aside, every way to end a fetch is the same move: the permit goes. A dead driver's permit goes stale.
"""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from crawler_lib.errors import CrawlError
from crawler_lib.storage.workspace import Workspace

STALE_S = 10.0
GRACE_S = 2.0  # for requests in flight when the permit goes
QUIET_AFTER_S = STALE_S + GRACE_S  # by then even a task that cannot read the permit has stopped
_PERMIT = "permit.json"


def renew(work: Workspace) -> None:
    work.store.put(work.key(_PERMIT), uuid.uuid4().hex, durable=False)


def read(work: Workspace) -> str | None:
    value: str | None = work.store.get(work.key(_PERMIT))
    return value


def revoke(work: Workspace) -> None:
    work.store.delete(work.key(_PERMIT))


class PermitMonitor:
    """A task's view of the permit.

    It looks for a changing value, so the clocks of driver and executor need not agree.
    """

    def __init__(self, work: Workspace, clock: Callable[[], float] = time.monotonic) -> None:
        self._work = work
        self._clock = clock
        self._value: str | None = None
        self._changed_at = clock()
        self._next_poll_at = 0.0
        self._valid = True

    def is_valid(self) -> bool:
        """Whether the task may start requests. Once it is False, it stays so."""
        now = self._clock()
        if self._valid and now >= self._next_poll_at:
            self._next_poll_at = now + 2 * self._work.store.poll_s
            try:
                value = read(self._work)
            except (OSError, ValueError, CrawlError):
                value = self._value
            if value != self._value:
                self._value = value
                self._changed_at = now
            self._valid = value is not None
        self._valid &= self._clock() - self._changed_at < STALE_S  # the read may take long
        return self._valid


class PermitKeeper:
    """The driver's side: it renews the permit on a thread of its own, so that no slow read lets it go stale."""

    def __init__(self, work: Workspace, stop_reason: Callable[[], str | None]) -> None:
        self._work = work
        self._stop_reason = stop_reason
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)
        self.stopped_by: str | None = None  # what `stop_reason` said, once it has made the permit go

    def __enter__(self) -> Self:
        renew(self._work)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self._thread.join()
        revoke(self._work)

    def _keep(self) -> None:
        while not (self._ending.wait(self._work.store.poll_s) or self.stopped_by):
            with suppress(OSError, CrawlError):  # if that lasts, the permit goes stale
                self.stopped_by = self._stop_reason()
                (revoke if self.stopped_by else renew)(self._work)
