"""How much memory this machine, or this container, has, and when Python frees what it no longer needs."""

import ctypes
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

OBJECTS_PER_COLLECTION = 50_000
MANY_REQUESTS = 2_000  # after fewer, there is too little to give back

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


def give_back() -> None:
    """Return freed memory to the system. glibc would keep it, in a pool for each thread that there has been."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
