"""Runs the two steps of an import that come before the parse: reading the files, and choosing among their captures."""

import json
import os
from collections import Counter, defaultdict
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.block_list import blocked_hosts, blocked_names
from crawler_lib.importer import choice
from crawler_lib.importer.keeping import KEPT, KEPT_FILE, KEPT_REVISIT, WITHOUT_SITE_FILES, apply_new_terms, keep_chosen
from crawler_lib.importer.sources import without_query
from crawler_lib.importer.task import read_warc
from crawler_lib.records.rows import FrontierRow, ImportedFile, Page, SiteFile
from crawler_lib.records.vocabulary import LeftOut, Reason
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import proxy_of
from crawler_lib.storage.parquet import describe, keys_of, rows_in, write_records
from crawler_lib.storage.steps import Captures, WarcFile, WarcResult
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import FRONTIER_COLUMNS, KEY, semi_join, struct_of
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.queries import data_files, rounds_of_imports

TASKS_PER_CORE = 4
PARTS_OF_A_HOST = 16  # so that a large host's pages make no huge row


def read_warcs(lake: Lake, work: Workspace, settings: Settings, files: list[WarcFile]) -> list[WarcResult]:
    needs_proxy = settings.proxy and any(file.source.startswith("http") for file in files)
    proxy = proxy_of(str(settings.proxy), os.environ) if needs_proxy else None
    tasks = lake.spark.sparkContext.parallelize(files, min(len(files), TASKS_PER_CORE * lake.cores))
    return tasks.map(partial(read_warc, work, settings, proxy)).collect()


def choose_captures(lake: Lake, work: Workspace, settings: Settings, results: list[WarcResult]) -> Captures:
    """Keep each URL's latest word, and stage the rows of `frontier` and `imports` that follow."""
    store, files = work.store, [file for result in results for file in result.pages]
    site_files = [key for result in results for key in result.site_files]
    archived = None
    if site_files or data_files(store, "site_files"):
        archived = lake.snapshot("site_files").unionByName(lake.read(SiteFile, site_files))
    earlier_rounds = rounds_of_imports(store)
    kept = []
    with lake.tuned_for(rows_in(files)):
        if files:
            captures = _unblocked(lake, settings, _placed(lake, keys_of(files)))
            originals = None
            if any(result.revisits for result in results):
                originals = _placed(lake, keys_of([*files, *data_files(store, "pages", earlier_rounds)]))
            latest = choice.latest_words(
                choice.with_originals(captures, originals), lake.snapshot("frontier"), rows_in(files)
            )
            hosts = choice.host_files(
                captures.select("host").distinct(), archived, lake.snapshot("hosts"), rows_in(files)
            )
            chosen = choice.by_file(latest, hosts).repartition(min(len(files), TASKS_PER_CORE * lake.cores))
            kept = chosen.mapInArrow(partial(keep_chosen, work), KEPT_FILE).collect()
        outcomes = [row.outcomes for row in kept]
        if site_files and data_files(store, "frontier"):
            outcomes += _apply_to_stored_pages(lake, work, site_files, archived, outcomes, earlier_rounds)
    counts = defaultdict[str, Counter[str]](Counter)
    for row in kept:
        for file, more in json.loads(row.counts).items():
            counts[file].update(more)
    imports = work.key("imports.parquet")
    write_records(store, imports, ImportedFile, [_row(result, counts, work.round) for result in results])
    return Captures(describe(store, [row.pages for row in kept if row.pages]), outcomes, imports, site_files)


def _placed(lake: Lake, keys: list[str]) -> DataFrame:
    """The rows of these files of `pages`, each with its `file` and its `number` there."""
    file = F.concat(F.lit("pages/"), F.substring_index(F.url_decode("_metadata.file_path"), "/", -2))
    return lake.read(Page, keys).select("*", file.alias("file"), F.col("_metadata.row_index").alias("number"))


def _unblocked(lake: Lake, settings: Settings, captures: DataFrame) -> DataFrame:
    names = blocked_names(lake, settings)
    return captures if names is None else captures.join(blocked_hosts(captures, names), "host", "left_anti")


def _apply_to_stored_pages(
    lake: Lake,
    work: Workspace,
    site_files: list[str],
    archived: DataFrame | None,
    outcomes: list[str],
    import_rounds: list[int],
) -> list[str]:
    """Stage the rows of stored pages whose site's files came only with this import, and return their keys."""
    most_rows = rows_in(describe(lake.store, site_files))
    hosts = lake.read(SiteFile, site_files).select("host").distinct()
    stored = semi_join(lake.snapshot("frontier").where(F.col("text_hash").isNotNull()), hosts, most_rows)
    stored = stored.join(lake.read(FrontierRow, outcomes).select(*KEY), KEY, "left_anti")
    part = F.pmod("key_lo", F.lit(PARTS_OF_A_HOST))
    entries = stored.groupBy("host", part).agg(F.collect_list(struct_of(FRONTIER_COLUMNS)).alias("entries"))
    pages = entries.join(choice.host_files(hosts, archived, lake.snapshot("hosts"), most_rows), "host", "inner")
    changed = pages.select("files", "entries").mapInArrow(
        partial(apply_new_terms, {*import_rounds}), spark_schema(FrontierRow)
    )
    return keys_of(lake.stage(changed, work.key("under_new_terms")))


def _row(result: WarcResult, counts_by_file: dict[str, Counter[str]], round_number: int) -> ImportedFile:
    counts = sum((counts_by_file[file.key] for file in result.pages), Counter[str]())
    left_out = {
        Reason.ROBOTS_TXT: counts[Reason.ROBOTS_TXT],
        LeftOut.REVISIT: result.revisits - counts[KEPT_REVISIT],
        LeftOut.KNOWN: rows_in(result.pages) - result.revisits - counts[KEPT] - counts[Reason.ROBOTS_TXT],
    }
    return ImportedFile(
        source=without_query(result.file.source),
        fingerprint=result.file.fingerprint,
        round=round_number,
        records=result.records,
        skipped=dict(Counter(result.skipped) + Counter({str(why): count for why, count in left_out.items()})),
        damage=result.damage,
        is_missing=result.is_missing,
        without_site_files=counts[WITHOUT_SITE_FILES],
    )
