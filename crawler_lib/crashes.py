"""Keeps a crash on one response, in our code or in a library's, from costing more than that response's row."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from crawler_lib.logs import log

LONGEST_TRACEBACK = 4_000
DEEPEST_FRAMES = 12


@dataclass
class Crash:
    traceback: str | None = None  # None if the block ran to its end


@contextmanager
def containing_crashes(url: str) -> Iterator[Crash]:
    """Catch whatever the block raises, and keep its traceback. The block must not write to the crawl's store.

    A panic in a Rust library is no `Exception`, so this catches `BaseException`.
    """
    crash = Crash()
    try:
        yield crash
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        text = "".join(traceback.format_exception(error, limit=-DEEPEST_FRAMES))
        crash.traceback = text[-LONGEST_TRACEBACK:].encode(errors="replace").decode()
        log.info("Reading %s crashed:\n%s", url, crash.traceback)
