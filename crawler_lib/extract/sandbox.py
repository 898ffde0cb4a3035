"""Reads pages in a child process, so that a page which hangs or crashes the parser costs one row."""

import contextlib
import fcntl
import gc
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache

from crawler_lib.child_process import CHILD_DIED, exchange, pipes_to_parent, start_child
from crawler_lib.crashes import containing_crashes
from crawler_lib.extract.document import ParseResult, blank_document, crashed, read_page
from crawler_lib.memory import OBJECTS_PER_COLLECTION
from crawler_lib.records.rows import Page
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.model import Settings

PageParser = Callable[[Page, Settings], ParseResult]
WALL_PER_CPU = 10  # the limit is on CPU time, which a busy machine does not stretch; this one ends a parser that sleeps
MAX_MEMORY_BYTES = 4 << 30
# Most pages fit, and pass with one switch between the processes. A user who is not root has 64 MiB for all pipes.
PIPE_BYTES = 1 << 18
_TIMED_OUT = (-signal.SIGPROF, -signal.SIGALRM)


class Sandbox:
    def __init__(self, reader: PageParser = read_page) -> None:
        self._reader = reader
        self._child: subprocess.Popen[bytes] | None = None
        self._settings: Settings | None = None
        self._lock = threading.Lock()

    def read(self, page: Page, settings: Settings, limit_s: float) -> ParseResult:
        if page.body is None:
            return _read(self._reader, page, settings)
        with self._lock:
            result = self._ask(page, settings, limit_s)
            if isinstance(result, int) and result not in _TIMED_OUT:  # the child may have been killed from outside
                result = self._ask(page, settings, limit_s)
        if isinstance(result, int):
            if result in _TIMED_OUT:
                return ParseResult(blank_document(page, Reason.PARSER_TIMEOUT))
            return crashed(page, f"The parser's process ended with status {result}.")
        return result

    def _ask(self, page: Page, settings: Settings, limit_s: float) -> ParseResult | int:
        """Send a page to the child. Returns its result, or its exit status if it died."""
        child = self._child or self._start()
        new_settings, self._settings = None if settings is self._settings else settings, settings
        try:
            reading: ParseResult = exchange(child, (page, new_settings, limit_s))
        except CHILD_DIED:
            self._child = self._settings = None
            child.communicate()
            return child.returncode
        return reading

    def _start(self) -> subprocess.Popen[bytes]:
        child = start_child(__name__)
        if sys.platform == "linux" and child.stdin:
            with contextlib.suppress(PermissionError):
                fcntl.fcntl(child.stdin, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        exchange(child, self._reader)  # a child that cannot start is our fault, and raises
        self._child = child
        return child


@cache
def shared_sandbox() -> Sandbox:
    """The process's one sandbox. Spark reuses its Python workers, so the child starts only once."""
    return Sandbox()


def _read(reader: PageParser, page: Page, settings: Settings) -> ParseResult:
    with containing_crashes(page.url) as crash:
        return reader(page, settings)
    return crashed(page, str(crash.traceback))


def serve() -> None:
    """The main loop of the child process. Its own timers kill it, even inside C code and when the parent is gone."""
    import resource

    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    questions, answers = pipes_to_parent()
    reader: PageParser = pickle.load(questions)
    reading, settings = None, Settings()
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    while True:
        pickle.dump(reading, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        try:
            page, new_settings, limit_s = pickle.load(questions)
        except EOFError:
            return
        settings = new_settings or settings
        _set_timers(limit_s)
        try:
            reading = _read(reader, page, settings)
        finally:
            _set_timers(0)


def _set_timers(cpu_s: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, cpu_s)
    signal.setitimer(signal.ITIMER_REAL, cpu_s * WALL_PER_CPU)
