"""Finds the rows of `pages` that a compaction or a restoration needs, from their small columns alone."""

import math
from functools import partial

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import Source
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files
from crawler_lib.versions.shuffle import SORTED_BYTES, KeyRange, key_ranges
from crawler_lib.versions.task import gather

CHAIN = [*KEY, "url"]  # so that `forget`, which goes by either, takes a chain whole or not at all
TASKS_PER_CORE = 2


def stored_versions(lake: Lake) -> DataFrame:
    """The rows with a body or a patch, each with its `file` and its `number` there."""
    pages = lake.part_of("pages", [file.key for file in data_files(lake.store, "pages")])
    has_bytes = F.col("body_hash").isNotNull() & (F.col("source") == Source.WEB) & F.col("key_hi").isNotNull()
    # `forget` also erases a single row whose Location it covers, so no chain may lead through one.
    has_location = F.array_contains("headers.name", "location")
    return pages.where(has_bytes & ~has_location).select(
        *CHAIN,
        "round",
        "fetched_at",
        F.col("prior").isNotNull().alias("is_revisit"),
        F.col("patch_base").isNotNull().alias("is_patch"),
        F.concat(F.lit("pages/round="), "round", F.lit("/"), "_metadata.file_name").alias("file"),
        F.col("_metadata.row_index").alias("number"),
    )


def to_compact(versions: DataFrame, frontier: DataFrame, after_round: int) -> DataFrame:
    """The new versions of the URLs that have one, and the last version before those."""
    is_new = F.col("round") > after_round
    revisited = versions.where(is_new & F.col("is_revisit")).select(*KEY).distinct()
    rows = _in_runs(versions.join(revisited, KEY, "left_semi"))
    next_is_new = F.lead(is_new).over(Window.partitionBy(*CHAIN).orderBy("round", "fetched_at"))
    rows = rows.withColumn("wanted", is_new | next_is_new).where("wanted")
    # An export reads a URL's current copy, and `reparse` can make its last one current.
    current = frontier.join(revisited, KEY, "left_semi").select(
        *KEY, F.array("read_round", "fetch_round").alias("kept")
    )
    stays_whole = F.coalesce(F.array_contains("kept", F.col("round")), F.lit(False))
    return rows.join(current, KEY, "left").withColumn("stays_whole", stays_whole)


def to_restore(versions: DataFrame, rounds: list[int]) -> DataFrame:
    """The patches of these rounds, and the later versions that they lead through."""
    is_wanted = F.col("is_patch") & F.col("round").isin(rounds)
    later = versions.where(F.col("round") >= min(rounds))
    rows = _in_runs(later.join(later.where(is_wanted).select(*KEY), KEY, "left_semi"))
    rows = rows.withColumn("wanted", F.bool_or(is_wanted).over(Window.partitionBy(*CHAIN, "run")))
    return rows.where("wanted").withColumn("stays_whole", F.lit(True))


def gathered(lake: Lake, work: Workspace, rows: DataFrame) -> tuple[list[str], list[KeyRange]]:
    """Copy these rows to sorted files. Returns those, and ranges of keys that each fit a task."""
    wanted = F.collect_list(F.struct("number", "round", "patches_before", "stays_whole")).alias("wanted")
    by_file = rows.groupBy("file").agg(wanted).repartition(TASKS_PER_CORE * lake.cores)
    with lake.tuned_for(0):
        files = by_file.mapInArrow(
            partial(gather, work.store, work.key("versions")), "key string, bytes long"
        ).collect()
    tasks = max(math.ceil(sum(file.bytes for file in files) / SORTED_BYTES), lake.cores)
    return [file.key for file in files], key_ranges(tasks) if files else []


def _in_runs(versions: DataFrame) -> DataFrame:
    """A `run` is a whole version, with the `patches_before` it that lead to it."""
    later = Window.partitionBy(*CHAIN).orderBy(F.desc("round"), F.desc("fetched_at"))
    rows = versions.withColumn("run", F.count_if(~F.col("is_patch")).over(later))
    return rows.withColumn("patches_before", F.count_if("is_patch").over(Window.partitionBy(*CHAIN, "run")))
