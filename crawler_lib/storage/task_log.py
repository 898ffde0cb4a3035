"""Carries the log records of tasks to the driver through the workspace, so that there is one log to read."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crawler_lib.errors import CrawlError
from crawler_lib.logs import log
from crawler_lib.storage.workspace import Workspace

MAX_RECORDS_PER_FILE = 1_000


class TaskLog:
    """Made on the driver, whose level it takes to the tasks. At the default level it makes no request to the store."""

    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._level = log.getEffectiveLevel()

    @contextmanager
    def recording(self) -> Iterator[None]:
        """In a task: write what the block logs to the workspace."""
        if self._level >= logging.WARNING:
            yield
            return
        handler = _Recorder(self._work)
        before = log.level
        log.addHandler(handler)
        log.setLevel(self._level)
        try:
            yield
        finally:
            log.setLevel(before)
            log.removeHandler(handler)
            handler.flush()

    def relay(self) -> None:
        """On the driver: log the records that tasks have written since the last call."""
        if self._level >= logging.WARNING:
            return
        store = self._work.store
        keys = store.keys(self._work.key("log"))
        for created, level, message in sorted(record for file in store.each(store.get, keys) for record in file):
            fields = {"name": log.name, "levelno": level, "levelname": logging.getLevelName(level), "msg": message}
            log.handle(logging.makeLogRecord(fields | {"created": created}))
        store.delete_all(keys)


class _Recorder(logging.Handler):
    """Writes records in batches, from a timer's thread, so that logging never delays a request."""

    def __init__(self, work: Workspace) -> None:
        super().__init__()
        self._work = work
        self._records: list[tuple[float, int, str]] = []
        self._writing = threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._records:
            threading.Timer(self._work.store.poll_s, self.flush).start()
        self._records.append((record.created, record.levelno, record.getMessage()))

    def flush(self) -> None:
        with self._writing:
            self.acquire()
            records = self._records
            self._records = []
            self.release()
            dropped = len(records) - MAX_RECORDS_PER_FILE
            if dropped > 0:
                records[MAX_RECORDS_PER_FILE:] = [(records[-1][0], logging.INFO, f"{dropped} more lines are left out.")]
            if records:
                with suppress(OSError, CrawlError):  # the task's own next write reports a store that fails
                    self._work.store.put(self._work.key(f"log/{uuid.uuid4().hex}.json"), records)
