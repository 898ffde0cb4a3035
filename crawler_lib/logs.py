"""The logger `lakecrawl`. Decisions that an operator may ask about are logged at INFO, and single URLs at DEBUG."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("lakecrawl")


@contextmanager
def logging_at(level: str) -> Iterator[None]:
    """Log at this level or lower during the block, to standard error if the program has set up no handler."""
    wanted, before = logging.getLevelNamesMapping()[level.upper()], log.level
    if wanted >= min(log.getEffectiveLevel(), logging.WARNING):
        yield
        return
    handler = logging.NullHandler() if log.hasHandlers() else logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(wanted)
    try:
        yield
    finally:
        log.setLevel(before)
        log.removeHandler(handler)
