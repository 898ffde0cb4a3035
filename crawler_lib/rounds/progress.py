"""What the driver is doing now: for the terminal, and for `status` in another process."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from crawler_lib.errors import CrawlError
from crawler_lib.storage.control import Control
from crawler_lib.storage.spool import SlotProgress

RATE_WINDOW_S = 10.0
SAVE_S = 1.0


@dataclass(frozen=True)
class Progress:
    round: int
    stage: str
    pages: int  # of the whole crawl
    pages_per_s: float = 0.0
    hosts: int = 0  # being fetched from
    fetched: int = 0  # pages of the open round


class Reporter:
    def __init__(self, control: Control, listener: Callable[[Progress], None] | None) -> None:
        self._control = control
        self._listener = listener
        self._now = Progress(0, "starting", 0)
        self._samples: deque[tuple[float, int]] = deque()
        self._saved_at = self._begun_at = 0.0
        self._moved_at = time.time()

    def begin_round(self, number: int, pages: int) -> None:
        self._now = Progress(number, "starting", pages)
        self._samples.clear()
        self._begun_at = time.monotonic()

    def stage(self, name: str) -> None:
        self._saved_at = 0.0
        self._tell(replace(self._now, stage=name, pages_per_s=0.0, hosts=0))

    def fetching(self, slots: SlotProgress) -> None:
        now = time.monotonic()
        samples = self._samples
        samples.append((now, slots.pages))
        while now - samples[0][0] > RATE_WINDOW_S:
            samples.popleft()
        rate = (slots.pages - samples[0][1]) / max(now - samples[0][0], 1.0)
        pages = self._now.pages - self._now.fetched + slots.pages
        self._tell(replace(self._now, pages=pages, fetched=slots.pages, pages_per_s=rate, hosts=slots.busy_hosts))

    def _tell(self, progress: Progress) -> None:
        if (progress.stage, progress.pages) != (self._now.stage, self._now.pages):
            self._moved_at = time.time()
        self._now = progress
        if time.monotonic() - self._saved_at >= SAVE_S:
            self._saved_at = time.monotonic()
            with suppress(CrawlError):  # only `status` misses it
                self._control.save_status(
                    asdict(progress) | {"round_s": self._saved_at - self._begun_at, "moved_at": self._moved_at}
                )
        if self._listener:
            self._listener(progress)
