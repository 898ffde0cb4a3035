"""Writes the corpus in shards. They gather in a hidden folder and move together, and the manifest comes last."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.errors import CrawlError, InputError
from crawler_lib.frames import corpus, export, history
from crawler_lib.records.vocabulary import Exclusion
from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.model import Settings
from crawler_lib.stages.curate import SCRATCH, SOURCES, run_curation
from crawler_lib.stages.export_task import write_shard
from crawler_lib.storage.store import Store
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import last_round, versions_of
from crawler_lib.version import VERSION

MANIFEST = "manifest.json"
WITHDRAWN = "withdrawn.txt"
WARC_BYTES_PER_PAGE = 50_000
LEAST_ROWS_PER_SHARD = 20  # so that hashing leaves no shard empty
ROWS_WORTH_A_CORE = 10_000
_DATA = "data"
_UNFINISHED = ".unfinished"
_WORK = f"{SCRATCH}/export"


@dataclass(frozen=True)
class ExportReport:
    pages: int  # with text, before any step
    removed: dict[str, int]
    rows: int
    files: list[str]
    withdrawn: int
    round: int  # the last that it has


def prepare_target(out: Store, root: Store, overwrite: bool) -> None:
    if f"{out}/".startswith(f"{root}/"):
        raise InputError(f"{out} is inside the crawl. Export to a folder outside it.")
    if os.path.isfile(str(out)):
        raise InputError(f"{out} is a file. Give a folder: an export is several files.")
    names = out.names("")
    foreign = [name for name in names if name not in (MANIFEST, WITHDRAWN, _DATA)]
    if foreign := foreign or [name for name in out.names(_DATA) if not (name.startswith("train-") and "-of-" in name)]:
        raise InputError(f"{out} holds other files (such as {foreign[0]}). Give a new or empty folder.")
    if names and not overwrite:
        raise InputError(f"{out} holds an export already. Give another folder, or --overwrite to replace it.")
    out.put(f"{_UNFINISHED}/started", True)  # so that a place that cannot be written fails before the work


def run_export(lake: Lake, out: Store, options: ExportOptions, settings: Settings) -> ExportReport:
    """The caller holds the curation's lease."""
    last = last_round(lake.store)
    versions = run_curation(lake).versions | versions_of(lake.store, ("pages", "labels", "duplicates", "removals"))
    frontier, documents, texts = (lake.snapshot(name, versions[name]) for name in SOURCES)
    labels, duplicates = lake.snapshot("labels"), lake.snapshot("duplicates")
    pages = corpus.pages_with_text(documents, frontier)
    groups, ranks = corpus.stored_groups(duplicates), lake.snapshot("ranks", versions["ranks"])
    verdicts = corpus.judged(pages, labels, groups, duplicates, ranks, options.keep, export.failed_filter(options))
    with lake.tuned_for(0):
        # A page of a round that is being published may not have its text yet, and so has no labels.
        rows = lake.staged(export.with_removals(verdicts.where(F.col("words").isNotNull()), options), f"{_WORK}/all")
        withdrawn = None
        if options.since is not None:
            changes = history.page_changes(
                documents, lake.snapshot("removals", versions["removals"]), frontier, options.since, None
            )
            changes = lake.staged(changes, f"{_WORK}/changes")
            rows = lake.staged(export.only_news(rows, changes, lake.snapshot("near_pairs")), f"{_WORK}/news")
            withdrawn = lake.staged(export.withdrawn(rows, changes), f"{_WORK}/withdrawn")
        steps = {step.removed_by: step for step in export.removals(rows).collect()}
        written: dict[str, int] = {}
        if kept := steps.pop(None, None):
            chosen = rows.where(F.col("removed_by").isNull())
            if options.format == "warc":
                content, size = export.page_places(chosen, lake.snapshot("pages")), kept.pages * WARC_BYTES_PER_PAGE
            else:
                content, size = export.text_rows(chosen, texts), kept.characters
            shards = max(math.ceil(size / (options.shard_mb * 1e6)), min(lake.cores, kept.pages // ROWS_WORTH_A_CORE))
            written = _write(lake, out, options, content, max(min(shards, kept.pages // LEAST_ROWS_PER_SHARD), 1))
            if sum(written.values()) != kept.pages:
                raise CrawlError(f"The export wrote {sum(written.values())} of {kept.pages} rows. Run it again.")
    removed = {step: steps[step].pages for step in sorted(steps, key=_order_of_steps)}
    total = sum(written.values())
    files, gone = [f"{_DATA}/{name}" for name in written], 0 if withdrawn is None else withdrawn.count()
    report = ExportReport(total + sum(removed.values()), removed, total, files, gone, last.round if last else 0)
    facts = {
        "lakecrawl": VERSION,
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "table_versions": versions,
        "options": options.model_dump(mode="json"),
        "settings": settings.model_dump(mode="json", exclude={"forgotten"}),
    }
    out.delete(MANIFEST)
    out.delete(WITHDRAWN)
    out.delete_folder(_DATA)
    if withdrawn is not None:
        with out.writing(WITHDRAWN) as draft, draft.open("w") as file:
            file.writelines(f"{row.url}\n" for row in withdrawn.toLocalIterator())
    lake.store.delete_folder(_WORK)
    if written:
        out.move_folder(_UNFINISHED, _DATA)
    out.delete_folder(_UNFINISHED)
    out.put(MANIFEST, facts | asdict(report))
    return report


def _write(lake: Lake, out: Store, options: ExportOptions, content: DataFrame, shards: int) -> dict[str, int]:
    root = lake.store

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context
        yield write_shard(root, out, _UNFINISHED, options, context.partitionId(), shards, batches)

    by_shard = content.repartition(shards, *content.columns[:2])
    written = {row.name: row.rows for row in by_shard.mapInArrow(task, "name string, rows long").collect()}
    out.keep_only(_UNFINISHED, {f"{_UNFINISHED}/{name}" for name in written})
    return written


def _order_of_steps(step: str) -> tuple[int, str]:
    order = [*Exclusion, "language", "min_language_score", "min_words", "max_words"]
    return order.index(step) if step in order else len(order), step
