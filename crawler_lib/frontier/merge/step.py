"""Runs the reducer on Spark, and so stages the new rows of `frontier` and `hosts` before either table is touched.

The staged rows are whole values, never increments, so merging them twice is the same as merging them once.
"""

from collections.abc import Sequence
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
from crawler_lib.tables.lake import NARROW_ROWS, Lake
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
        with lake.tuned_for(inputs.rows), lake.configured(NARROW_ROWS):
            task = partial(reduce_partition, lake.store, folder, context)
            collected = _by_domain(lake, inputs, context).mapInArrow(task, "result binary").collect()
        results = [TASK_RESULT.validate_json(row.result) for row in collected]
    counts = MergeCounts()
    for result in results:
        counts.update(result.counts)

    def files_of(table: str) -> list[str]:
        return [result.files[table] for result in results if table in result.files]

    return StagedFiles(
        files_of("frontier"), files_of("hosts"), files_of("removals"), **vars(counts), bucket=inputs.bucket
    )


def _by_domain(lake: Lake, inputs: MergeInputs, context: MergeContext) -> DataFrame:
    """All the inputs with the stored rows that they concern, sorted as the task takes them."""
    # Several joins read these rows, and each would open all their files again.
    given = lake.narrowed(gather.union_of(inputs.frames)).localCheckpoint(
        eager=False, storageLevel=StorageLevel.DISK_ONLY
    )
    parts = [given]
    named = given.select("host")
    if data_files(lake.store, "frontier"):
        parts = [
            gather.with_stored_urls(given, lake.snapshot("frontier").where(inputs.bucket.condition()), inputs.rows)
        ]
    if "snapshots" in given.columns:
        parts.append(gather.file_requests(given))
        named = named.union(parts[-1].select("host"))
    if inputs.has_new_pages:
        parts.append(gather.fresh_patterns(given, lake.snapshot("texts"), inputs.rows))
    if context.settings.scope == "path" and not context.erasing:
        parts += gather.new_seeds(given)
    rows = lake.narrowed(gather.union_of(parts))
    tasks = max(min(inputs.rows // LEAST_ROWS_PER_TASK + 1, lake.cores), inputs.rows // MOST_ROWS_PER_TASK)
    if data_files(lake.store, "hosts"):
        hosts = lake.snapshot("hosts")
        rows = lake.narrowed(gather.with_stored_hosts(rows, hosts, lake.narrowed(named), inputs.rows))
        if "links" in given.columns:
            rows = rows.join(gather.domain_counts(hosts.where(inputs.bucket.condition())), "domain", "left")
    rows = rows.repartition(tasks, "domain") if tasks > 1 else rows.coalesce(1)
    return rows.sortWithinPartitions("domain", "host", *KEY)
