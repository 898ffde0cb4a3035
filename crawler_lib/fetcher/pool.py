"""A pool of download threads that sizes itself.

Threads that all want the CPU only fight over the GIL. So the pool widens while it is full and the process is idle,
and narrows again when the process is busy.
"""

import queue
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

FEWEST = 8
MOST = 400
REVIEW_S = 0.05


class Pool(Generic[T]):
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], T] | None] = queue.SimpleQueue()
        # A SimpleQueue can wait for ever if its time-out runs out inside `get`.
        self._results: queue.Queue[T | BaseException | None] = queue.Queue()
        self._threads = 0
        self._width = FEWEST
        self._reviewed = (time.monotonic(), time.process_time())
        self.busy = 0

    def has_room(self) -> bool:
        if self.busy >= self._width:
            self._review()
        return self.busy < self._width

    def submit(self, job: Callable[[], T]) -> None:
        self.busy += 1
        if self.busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        self._jobs.put(job)

    def take(self, timeout_s: float) -> T | None:
        """The next result. An exception in a job is raised here."""
        try:
            result = self._results.get(timeout=min(max(timeout_s, 0), REVIEW_S))
        except queue.Empty:
            return None
        self.busy -= result is not None
        if isinstance(result, BaseException):
            raise result
        return result

    def interrupt(self) -> None:
        """Make `take` return at once, from any thread."""
        self._results.put(None)

    def close(self) -> None:
        for _ in range(self._threads):
            self._jobs.put(None)

    def _review(self) -> None:
        wall, cpu = time.monotonic(), time.process_time()
        if (elapsed := wall - self._reviewed[0]) < REVIEW_S:
            return
        load = (cpu - self._reviewed[1]) / elapsed
        self._reviewed = (wall, cpu)
        if load < 0.4:
            self._width = min(MOST, self._width + self._width // 2)
        elif load > 0.7:
            self._width = max(FEWEST, self._width - 1 - self._width // 16)

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._results.put(job())
            except BaseException as error:
                self._results.put(error)
