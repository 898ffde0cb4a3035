"""Runs the parse step: divides a round's stored pages among tasks."""

import heapq
import math
from collections.abc import Mapping, Sequence
from functools import partial

from crawler_lib.extract.task import FileSplit, combine, parse_splits
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.slot_results import parsed_in_slots
from crawler_lib.storage.steps import Parsed
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake

SPLITS_PER_TASK = 16
MIN_SPLIT_BYTES = 1_000_000  # about a row group


def run_parse(lake: Lake, work: Workspace, settings: Settings, pages: Mapping[int, Sequence[DataFile]]) -> Parsed:
    """Parse the stored pages that no fetch task has parsed, on Spark. `pages` has the files of each round."""
    in_slots = parsed_in_slots(work, pages.get(work.round, ()))
    results, done = [one.parsed for one in in_slots], {key for one in in_slots for key in one.pages}
    missing = {number: [file for file in files if file.key not in done] for number, files in pages.items()}
    if tasks := balance_splits(missing, lake.cores):
        rdd = lake.spark.sparkContext.parallelize(tasks, len(tasks))
        task_log = TaskLog(work)
        results += rdd.map(partial(parse_splits, task_log, work, settings)).collect()
        task_log.relay()
    return combine(results)


def balance_splits(pages: Mapping[int, Sequence[DataFile]], most_tasks: int) -> list[list[FileSplit]]:
    """Divide the files among at most `most_tasks` tasks, in loads of about the same size."""
    files = sorted(((file.size, number, file.key) for number in pages for file in pages[number]), reverse=True)
    split_bytes = max(sum(size for size, _, _ in files) / (most_tasks * SPLITS_PER_TASK), MIN_SPLIT_BYTES)
    loads: list[tuple[float, list[FileSplit]]] = [(0, []) for _ in range(most_tasks)]
    for size, number, key in files:
        parts = math.ceil(size / split_bytes)
        for part in range(parts):
            load, splits = loads[0]
            splits.append(FileSplit(number, key, part, parts))
            heapq.heapreplace(loads, (load + size / parts, splits))
    return [splits for _, splits in loads if splits]
