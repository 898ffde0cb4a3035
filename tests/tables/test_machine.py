"""Spark's size on machines of several sizes."""

import pytest

from crawler_lib.tables.machine import GB, sized_for


@pytest.mark.parametrize(
    ("cores", "memory_gb", "heap", "master", "is_parallel"),
    [
        (2, 4, "2g", None, False),
        (16, 64, "8g", None, True),
        (16, 8, "2g", "local[8,3]", True),
        (128, 512, "31g", None, True),
    ],
)
def test_heap_slots_and_collector_follow_the_machine(cores, memory_gb, heap, master, is_parallel):
    options = sized_for(cores, memory_gb * GB)
    assert (options["spark.driver.memory"], options.get("spark.master")) == (heap, master)
    assert ("ParallelGC" in options.get("spark.driver.extraJavaOptions", "")) == is_parallel
