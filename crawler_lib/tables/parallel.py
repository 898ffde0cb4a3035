"""Runs independent Spark actions side by side. A small one is mostly planning, which uses one core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_in_parallel(*actions: Callable[[], Any]) -> list[Any]:
    """Run actions in threads, and return their results in order. A failure is raised only when all have ended."""
    with ThreadPoolExecutor(len(actions)) as pool:
        futures = [pool.submit(action) for action in actions]
    return [future.result() for future in futures]
