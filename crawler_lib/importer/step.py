"""Runs the two steps of an import that come before the parse: reading the files, and choosing among their captures."""

import os
from collections import Counter
from functools import partial

from pyspark.sql import functions as F

from crawler_lib.importer.choice import chosen_by_file, without_blocked
from crawler_lib.importer.sources import without_query
from crawler_lib.importer.task import keep_chosen, read_warc
from crawler_lib.records.rows import ImportedFile, Page
from crawler_lib.records.vocabulary import LeftOut
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import proxy_of
from crawler_lib.storage.control import BLOCK_LIST
from crawler_lib.storage.parquet import describe, keys_of, rows_in, write_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.steps import Captures, WarcFile, WarcResult
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake

TASKS_PER_CORE = 4


def read_warcs(lake: Lake, work: Workspace, settings: Settings, files: list[WarcFile]) -> list[WarcResult]:
    needs_proxy = settings.proxy and any(file.source.startswith("http") for file in files)
    proxy = proxy_of(str(settings.proxy), os.environ) if needs_proxy else None
    tasks = lake.spark.sparkContext.parallelize(files, min(len(files), TASKS_PER_CORE * lake.cores))
    return tasks.map(partial(read_warc, work, settings, proxy)).collect()


def choose_captures(lake: Lake, work: Workspace, settings: Settings, results: list[WarcResult]) -> Captures:
    """Keep each URL's best capture, and stage the rows of `frontier` and `imports` that follow."""
    store, files = work.store, [file for result in results for file in result.pages]
    file = F.concat(F.lit(f"{pages_folder(work.round)}/"), F.col("_metadata.file_name")).alias("file")
    number = F.col("_metadata.row_index").alias("number")
    kept = []
    if files:
        captures = lake.read(Page, keys_of(files)).select(*KEY, "host", "fetched_at", "body_hash", file, number)
        if settings.block:
            captures = without_blocked(
                captures, lake.spark.range(1).select(F.explode(F.lit(list(settings.block))).alias("name"))
            )
        if settings.block_file:
            captures = without_blocked(captures, lake.spark.read.parquet(store.spark_uri(BLOCK_LIST)))
        chosen = chosen_by_file(captures, lake.snapshot("frontier"), rows_in(files)).repartition(
            min(len(files), TASKS_PER_CORE * lake.cores)
        )
        with lake.tuned_for(rows_in(files)):
            kept = chosen.mapInArrow(
                partial(keep_chosen, work), "file string, pages string, outcomes string, rows long"
            ).collect()
    rows_kept = {row.file: row.rows for row in kept}
    imported = [_row(result, rows_kept, work.round) for result in results]
    write_records(store, imports := work.key("imports.parquet"), ImportedFile, imported)
    return Captures(describe(store, [row.pages for row in kept]), [row.outcomes for row in kept], imports)


def _row(result: WarcResult, rows_kept: dict[str, int], round_number: int) -> ImportedFile:
    dropped = sum(file.rows - rows_kept.get(file.key, 0) for file in result.pages)
    skipped = dict(Counter(result.skipped) + Counter({str(LeftOut.KNOWN): dropped}))
    source = without_query(result.file.source)
    return ImportedFile(source, result.file.fingerprint, round_number, result.records, skipped, result.damage)
