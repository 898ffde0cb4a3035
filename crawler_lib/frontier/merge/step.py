"""Runs the reducer on Spark, and so stages the new rows of `frontier` and `hosts` before either table is touched.

The staged rows are whole values, never increments, so merging them twice is the same as merging them once.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from crawler_lib.frontier.merge import gather
from crawler_lib.frontier.merge.counts import MergeCounts
from crawler_lib.frontier.merge.inputs import MergeContext
from crawler_lib.frontier.merge.task import TASK_RESULT, reduce_partition
from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.storage.steps import StagedFiles
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import UNMEASURED_ROWS, Lake
from crawler_lib.tables.queries import data_files

LEAST_ROWS_PER_TASK = 5_000  # each task writes files of its own
MOST_ROWS_PER_TASK = 2_000_000


@dataclass(frozen=True)
class MergeInputs:
    frames: Sequence[DataFrame]  # from the functions of `gather`
    rows: int  # in all of them, which decides how they are joined
    bucket: Bucket = EVERYTHING  # in which all their URLs lie
    has_new_pages: bool = False  # whose texts count towards their hosts' yields


def stage_changes(lake: Lake, folder: str, inputs: MergeInputs, context: MergeContext) -> StagedFiles:
    """Write the rows that the inputs change to files in `folder`."""
    results = []
    if inputs.frames:
        with lake.tuned_for(inputs.rows), lake.configured(UNMEASURED_ROWS), _read_once(lake, inputs) as given:
            task = partial(reduce_partition, lake.store, folder, context)
            collected = _sorted_for_tasks(lake, given, inputs, context).mapInArrow(task, "result binary").collect()
        results = [TASK_RESULT.validate_json(row.result) for row in collected]
    counts = MergeCounts()
    for result in results:
        counts.update(result.counts)

    def files_of(table: str) -> list[str]:
        return [result.files[table] for result in results if table in result.files]

    return StagedFiles(
        files_of("frontier"), files_of("hosts"), files_of("removals"), **vars(counts), bucket=inputs.bucket
    )


@contextmanager
def _read_once(lake: Lake, inputs: MergeInputs) -> Iterator[DataFrame]:
    """All the inputs as one frame. Several joins read it, and on S3 each would request all its files again."""
    given = lake.narrowed(gather.union_of(inputs.frames))
    if lake.is_tiny:  # a checkpoint is quicker to plan with, and would not outlive a large job's executor
        yield given.localCheckpoint(eager=False)
    elif len(inputs.frames) == 1 or not lake.store.is_remote:
        yield given
    else:
        try:
            yield given.persist(StorageLevel.DISK_ONLY)
        finally:
            given.unpersist()


def _sorted_for_tasks(lake: Lake, given: DataFrame, inputs: MergeInputs, context: MergeContext) -> DataFrame:
    """The inputs with the stored rows that they concern. A task gets whole hosts, and all of a domain's new ones."""
    parts = [given]
    named = given.select("host")
    if data_files(lake.store, "frontier"):
        frontier = lake.snapshot("frontier").where(inputs.bucket.condition())
        parts = [gather.with_stored_urls(given, frontier, inputs.rows)]
    if "snapshots" in given.columns:
        parts.append(gather.file_requests(given))
        named = named.union(parts[-1].select("host"))
    if inputs.has_new_pages:
        parts.append(gather.fresh_patterns(given, lake.snapshot("texts"), inputs.rows))
    if context.settings.scope == "path" and not context.erasing:
        parts += gather.new_seeds(given)
    rows = lake.narrowed(gather.union_of(parts))
    together = "domain"
    if data_files(lake.store, "hosts"):
        hosts = lake.snapshot("hosts")
        rows = lake.narrowed(gather.with_stored_hosts(rows, hosts, lake.narrowed(named), inputs.rows))
        together = "together"
        if "links" in given.columns:
            rows = rows.join(gather.domain_counts(hosts.where(inputs.bucket.condition())), "domain", "left")
    tasks = max(min(inputs.rows // LEAST_ROWS_PER_TASK + 1, lake.cores), inputs.rows // MOST_ROWS_PER_TASK)
    rows = rows.coalesce(1) if lake.is_tiny and tasks == 1 else rows.repartition(tasks, together)
    return gather.in_lists(rows.sortWithinPartitions("domain", "host", *KEY))
