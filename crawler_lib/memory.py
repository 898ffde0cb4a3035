"""How much memory this machine, or this container, has, and how often Python looks for garbage in it."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

OBJECTS_PER_COLLECTION = 50_000

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_bytes() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(memory, int(limit)) if limit.isdigit() else memory


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work that makes many records and few cycles. Python would search them after every 700 new objects."""
    before = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)
