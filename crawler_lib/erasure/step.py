"""Erases what is forgotten from every table, and then deletes the files that held it."""

from collections import Counter
from functools import partial

from pyspark.sql import functions as F

from crawler_lib.erasure.task import REWRITTEN, covered_rows, mark_documents, rewrite, scrub_entries
from crawler_lib.frontier.inbox import INCOMING
from crawler_lib.records.rows import FrontierRow, Key
from crawler_lib.records.vocabulary import Status
from crawler_lib.storage.steps import Erasable
from crawler_lib.storage.store import SET_ASIDE
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import catalog, merges
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.commits import swap_rewrites
from crawler_lib.tables.jobs import JOBS
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.queries import data_files
from crawler_lib.web.forgotten import Forgotten

TASKS_PER_CORE = 4
_NAMING = (*KEY, "url", "host", "depth", "redirects", "fetched_at", "status", "redirect_to", "round", "text_hash")
_MARKED = "key_hi long, key_lo long, round long, text_hash string, theirs boolean"


def find_erasable(lake: Lake, gone: Forgotten, work: Workspace | None) -> Erasable:
    """Count what is to be erased. With a workspace, also stage it, and write the replacement files."""
    documents = lake.snapshot("documents").select(*_NAMING)
    frontier = lake.snapshot("frontier")
    suspect = F.concat_ws(" ", "url", "redirect_to").rlike(gone.pattern)
    marked = documents.where(suspect).mapInArrow(partial(mark_documents, gone), _MARKED)
    losing = marked.where("theirs").select(*KEY, F.col("round").alias("read_round"), "theirs").distinct()
    suspects = frontier.join(losing, [*KEY, "read_round"], "left")
    suspects = suspects.where(F.col("theirs") | F.concat_ws(" ", "url", "final_url", "found_on").rlike(gone.pattern))
    changed = suspects.mapInArrow(partial(scrub_entries, gone), spark_schema(FrontierRow))
    changed = lake.staged(changed, work.key("entries")) if work else changed
    marked = marked.select("text_hash", "theirs").union(documents.where(~suspect).select("text_hash", F.lit(False)))
    # Every text that no document will name goes: nobody can say whose those are that `reparse` left behind.
    owners = marked.groupBy("text_hash").agg(F.max("theirs").alias("theirs"), F.min("theirs").alias("only_theirs"))
    texts = lake.snapshot("texts").select("text_hash").join(owners, "text_hash", "left")
    with lake.tuned_for(0):
        if work:
            texts = lake.staged(texts, work.key("owners"))
            lake.stage(texts.where(F.coalesce("only_theirs", F.lit(True))).select("text_hash"), work.key("texts"))
            hosts = lake.snapshot("hosts").select("host")
            lake.stage(hosts.where(F.col("host").rlike(gone.domain_pattern)), work.key("hosts"))
        theirs, doomed = texts.agg(F.count_if("theirs"), F.count_if("only_theirs")).collect()[0]
        urls = changed.where(F.col("status") == Status.DELETED).count()
        counts = Counter(urls=urls, texts=doomed, shared_texts=theirs - doomed, pages=0, anchors=0)
        feeds = _feeds_naming(lake, gone)
    tables = (table for table in REWRITTEN if catalog.exists(lake.store, table))  # a dry run does not migrate
    files = [file for table in tables for file in data_files(lake.store, table)]
    tasks = lake.spark.sparkContext.parallelize(files, max(min(len(files), TASKS_PER_CORE * lake.cores), 1))
    rewrites = tasks.flatMap(partial(rewrite, lake.store, gone, feeds, work is None)).collect()
    for one in rewrites:
        counts.update(one.removed)
    return Erasable(counts=dict(counts), rewrites=rewrites)


def _feeds_naming(lake: Lake, gone: Forgotten) -> frozenset[Key]:
    """The feeds that have had an item for an erased page, and so may hold its text."""
    items = lake.snapshot("documents").where("kind = 'feed'").selectExpr(*KEY, "explode(listed.url) as url")
    covered = items.where(F.col("url").rlike(gone.pattern)).mapInArrow(partial(covered_rows, gone), items.schema)
    return frozenset((row.key_hi, row.key_lo) for row in covered.select(KEY).distinct().collect())


def erase(lake: Lake, work: Workspace, erasable: Erasable) -> None:
    for name in REWRITTEN:
        swap_rewrites(lake.store, name, erasable.rewrites)
    for name, table in TABLES.items():
        if table.holds.text:
            merges.delete_rows(lake, name, lake.store.keys(work.key("texts")), "text_hash")
        if table.holds.derived and data_files(lake.store, name):
            merges.replace_all(lake, name, [])
    merges.delete_rows(lake, "hosts", lake.store.keys(work.key("hosts")), "host")


def purge(lake: Lake) -> None:
    """Rewrites the files that only hide a row, and deletes every file that is not part of a table now."""
    store = lake.store
    for name, table in TABLES.items():
        if table.deletion_vectors and lake.small_files(name) is None:
            with store.syncing(name):
                lake.spark.sql(f"reorg table delta.`{store.spark_uri(name)}` apply (purge)")
        live = {file.key for file in data_files(store, name)} | {f"{name}/_delta_log"}
        folders = [key for key in store.keys(name) if "=" in key] if table.by_round else []
        for folder in folders or [name]:
            store.keep_only(folder, live)
    for folder in (*(folder for job in JOBS for folder in job.scratch), INCOMING, SET_ASIDE):
        store.delete_folder(folder)
