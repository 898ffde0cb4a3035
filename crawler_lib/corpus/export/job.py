"""Writes the corpus in shards. They gather in a hidden folder and move together, and the manifest comes last."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from crawler_lib.corpus.curate import SCRATCH, run_curation
from crawler_lib.corpus.export import selection
from crawler_lib.corpus.export.task import write_shard
from crawler_lib.corpus.history import page_changes, reparsed_pages
from crawler_lib.corpus.views import judged
from crawler_lib.errors import InputError
from crawler_lib.records.vocabulary import Exclusion
from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import versions_of
from crawler_lib.tables.sql import tables_in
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
    """Curate, write the shards, and publish them with their manifest. The caller holds the curation's lease."""
    last, versions = source = published(lake.store)
    versions = versions | run_curation(lake, source).versions | versions_of(lake.store, ("labels", "duplicates"))
    with lake.tuned_for(0):
        rows, withdrawn = _judged(lake, versions, options)
        steps = {step.removed_by: step for step in selection.removals(rows).collect()}
        if unlabelled := sum(step.unlabelled for step in steps.values()):
            raise catalog.damaged(lake.store, "labels", f"it lacks the labels of {unlabelled:,} pages")
        kept = steps.pop(None, None)
        written = _write(lake, out, options, rows, kept, versions) if kept else {}
    report = ExportReport(
        pages=sum(written.values()) + sum(step.pages for step in steps.values()),
        removed={step: steps[step].pages for step in sorted(steps, key=_order_of_steps)},
        rows=sum(written.values()),
        files=[f"{_DATA}/{name}" for name in written],
        withdrawn=0 if withdrawn is None else withdrawn.count(),
        round=last.round if last else 0,
    )
    facts = {
        "lakecrawl": VERSION,
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "table_versions": versions,
        "options": options.model_dump(mode="json"),
        "settings": settings.model_dump(mode="json", exclude={"forgotten"}),
    }
    _publish(out, report, facts, withdrawn)
    lake.store.delete_folder(_WORK)
    return report


def _judged(lake: Lake, versions: dict[str, int], options: ExportOptions) -> tuple[DataFrame, DataFrame | None]:
    """Each page with the step that removes it, and for an export since a round, the URLs to withdraw."""

    def query(sql: str) -> DataFrame:
        return lake.query(sql, **{name: lake.snapshot(name, versions[name]) for name in tables_in(sql)})

    verdicts = query(
        judged(keep=options.keep, filtered=selection.failed_filter(options), preference=selection.preference(options))
    )
    rows = lake.staged(selection.with_removals(verdicts, options), f"{_WORK}/all")
    if options.since is None:
        return rows, None
    changes = query(page_changes(options.since, None))
    changes = changes.unionByName(query(reparsed_pages(options.since)), allowMissingColumns=True)
    changes = lake.staged(changes, f"{_WORK}/changes")
    rows = lake.staged(selection.only_changed(rows, changes, lake.snapshot("near_pairs")), f"{_WORK}/changed")
    return rows, lake.staged(selection.withdrawn(rows, changes), f"{_WORK}/withdrawn")


def _publish(out: Store, report: ExportReport, facts: dict[str, Any], withdrawn: DataFrame | None) -> None:
    out.delete(MANIFEST)
    out.delete(WITHDRAWN)
    out.delete_folder(_DATA)
    if withdrawn is not None:
        with out.writing(WITHDRAWN) as draft, draft.open("w") as file:
            file.writelines(f"{row.url}\n" for row in withdrawn.toLocalIterator())
    if report.files:
        out.move_folder(_UNFINISHED, _DATA)
    out.delete_folder(_UNFINISHED)
    out.put(MANIFEST, facts | asdict(report))


def _write(
    lake: Lake, out: Store, options: ExportOptions, rows: DataFrame, kept: Row, versions: dict[str, int]
) -> dict[str, int]:
    """Write the shards, and return the rows in each. `kept` has the counts."""
    root, chosen = lake.store, rows.where(F.col("removed_by").isNull())
    size = kept.pages * WARC_BYTES_PER_PAGE if options.format == "warc" else kept.characters
    shards = max(math.ceil(size / (options.shard_mb * 1e6)), min(lake.cores, kept.pages // ROWS_WORTH_A_CORE))
    shards = max(min(shards, kept.pages // LEAST_ROWS_PER_SHARD), 1)

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context
        yield write_shard(root, out, _UNFINISHED, options, context.partitionId(), shards, batches)

    if options.format == "warc":
        places = selection.page_places(chosen, lake.snapshot("pages", versions["pages"]))
        by_shard = places.repartition(shards, "round", "file")
    else:
        by_shard = selection.text_rows(chosen, lake.snapshot("texts", versions["texts"]), kept.pages, shards)
    written = {row.name: row.rows for row in by_shard.mapInArrow(task, "name string, rows long").collect()}
    out.keep_only(_UNFINISHED, {f"{_UNFINISHED}/{name}" for name in written})
    if sum(written.values()) != kept.pages:
        table = "pages" if options.format == "warc" else "texts"
        raise catalog.damaged(root, table, f"it gave {sum(written.values()):,} of the export's {kept.pages:,} rows")
    return written


def _order_of_steps(step: str) -> tuple[int, str]:
    order = [*Exclusion, "language", "min_language_score", "min_words", "max_words"]
    return order.index(step) if step in order else len(order), step
