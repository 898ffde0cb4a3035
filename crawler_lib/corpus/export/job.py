"""Runs an export: curates, chooses the rows, writes their shards, and sums them up."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from crawler_lib.corpus.curate import run_curation
from crawler_lib.corpus.export import selection, target, where
from crawler_lib.corpus.export.card import dataset_card
from crawler_lib.corpus.export.filters import FILTERS, failed_filter
from crawler_lib.corpus.export.provenance import public_options, public_settings, public_source
from crawler_lib.corpus.export.summary import Totals, span_of, totals_of
from crawler_lib.corpus.export.task import COUNTS, ShardFormat, write_shard
from crawler_lib.corpus.export.text_files import file_schema, jsonl_types
from crawler_lib.corpus.export.tokens import read_tokenizer
from crawler_lib.corpus.history import page_changes, reparsed_pages
from crawler_lib.corpus.job import SCRATCH
from crawler_lib.corpus.scores.step import remembered
from crawler_lib.corpus.views import described, with_dedup_verdicts
from crawler_lib.errors import InputError
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.logs import log
from crawler_lib.records.vocabulary import Exclusion
from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import rounds_of_imports, versions_of
from crawler_lib.tables.sql import tables_in
from crawler_lib.version import VERSION

WARC_BYTES_PER_PAGE = 50_000
LEAST_ROWS_PER_SHARD = 20  # so that hashing leaves no shard empty
ROWS_WORTH_A_CORE = 10_000
_WORK = f"{SCRATCH}/export"
_DESCRIBED = described(PAGES_WITH_TEXT)


@dataclass(frozen=True)
class ExportReport:
    pages: int  # with text, before any step
    removed: dict[str, int]
    rows: int
    files: list[str]
    withdrawn: int
    round: int  # the last that it has
    tokens: int | None


def run_export(lake: Lake, out: Store, options: ExportOptions, settings: Settings) -> ExportReport:
    """Curate, write the shards, and publish them with their manifest. The caller holds the curation's lease."""
    store, scores = lake.store, {name: choice.source for name, choice in remembered(lake.store).items()}
    tokenizer = read_tokenizer(options.tokenizer) if options.tokenizer else None
    if options.where:
        no_rows = {name: lake.part_of(name, []) for name in (*tables_in(_DESCRIBED), "labels")}
        where.check_where(lake.query(_DESCRIBED, **no_rows), no_rows["labels"], options.where, scores)
    target.begin(out)
    last, versions = source = published(store)
    versions = (
        versions | run_curation(lake, source, {}).versions | versions_of(store, ("labels", "duplicates", "scores"))
    )
    with lake.tuned_for(0):
        rows, withdrawn = _judged(lake, versions, options, scores)
        steps = {step.removed_by: step for step in selection.removals(rows).collect()}
        if unlabelled := sum(step.unlabelled for step in steps.values()):
            raise catalog.damaged(store, "labels", f"it lacks the labels of {unlabelled:,} pages")
        kept, chosen = steps.pop(None, None), rows.where(F.col("removed_by").isNull())
        span = span_of(chosen) if kept else None
        import_rounds = rounds_of_imports(store)
        lacks_files = F.col("round").isin(import_rounds) & ~F.col("has_site_files").eqNullSafe(True)
        without_site_files = chosen.where(lacks_files).count() if import_rounds else 0
        form = ShardFormat(
            options, file_schema(span.metadata_keys if span else [], list(scores), bool(tokenizer)), tokenizer
        )
        written, tokens = _write(lake, out, form, chosen, kept, versions) if kept else ({}, Totals({}, {}))
        totals = {"rows": totals_of(chosen, "1L")} | ({"tokens": tokens} if tokenizer else {})
    report = ExportReport(
        pages=sum(written.values()) + sum(step.pages for step in steps.values()),
        removed={step: steps[step].pages for step in sorted(steps, key=_order_of_steps)},
        rows=sum(written.values()),
        files=[f"{target.DATA}/{name}" for name in written],
        withdrawn=0 if withdrawn is None else withdrawn.count(),
        round=last.round if last else 0,
        tokens=sum(tokens.by_language.values()) if tokenizer else None,
    )
    if options.exclude and "exclude" not in report.removed:
        log.warning(
            "--exclude has removed no page. A pattern starts with a host, as example.org/private/* or */*.zip do."
        )
    manifest: dict[str, Any] = {
        "lakecrawl": VERSION,
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "table_versions": versions,
        "options": public_options(options, totals["rows"].by_host),
        "settings": public_settings(settings, totals["rows"].by_host),
        "scores": {name: public_source(source) for name, source in scores.items()},
        "has_imports": bool(import_rounds),
        "rows_without_site_files": without_site_files,
        "first_fetched_at": span and span.first_fetched.isoformat(),
        "last_fetched_at": span and span.last_fetched.isoformat(),
        **asdict(report),
        **{f"{what}_{by}": counts for what, one in totals.items() for by, counts in one._asdict().items()},
    }
    columns = jsonl_types(form.schema) if options.format == "jsonl" else {}
    card = dataset_card(str(out).rpartition("/")[2], manifest, options, columns)
    target.publish(out, manifest, card, None if withdrawn is None else (row.url for row in withdrawn.toLocalIterator()))
    store.delete_folder(_WORK)
    return report


def _judged(
    lake: Lake, versions: dict[str, int], options: ExportOptions, scores: Collection[str]
) -> tuple[DataFrame, DataFrame | None]:
    """Each page with the step that removes it, and for an export since a round, the URLs to withdraw."""

    def query(sql: str, **frames: DataFrame) -> DataFrame:
        tables = {name: lake.snapshot(name, versions.get(name)) for name in tables_in(sql) if name not in frames}
        return lake.query(sql, **tables, **frames)

    pages = lake.staged(query(_DESCRIBED), f"{_WORK}/pages")
    for name in where.scores_in(options.where, scores):
        if lacking := pages.where(F.try_element_at("scores", F.lit(name)).isNull()).count():
            raise InputError(
                f"{lacking:,} pages lack the score {name}. Run `lakecrawl curate --score {name}=...` again."
            )
    pages = where.with_where(pages, lake.snapshot("labels", versions["labels"]), options.where, scores)
    with where.explaining_mistakes(options.where, scores):
        pages = lake.staged(pages, f"{_WORK}/filtered") if options.where else pages
    filtered, preference = failed_filter(options), selection.preference(options)
    verdicts = query(
        with_dedup_verdicts("select * from $described", keep=options.keep, filtered=filtered, preference=preference),
        described=pages,
    )
    rows = lake.staged(selection.with_removals(verdicts, options), f"{_WORK}/all")
    if options.since is None:
        return rows, None
    changes = query(page_changes(options.since, None))
    changes = changes.unionByName(query(reparsed_pages(options.since)), allowMissingColumns=True)
    changes = lake.staged(changes, f"{_WORK}/changes")
    rows = lake.staged(selection.only_changed(rows, changes, lake.snapshot("near_pairs")), f"{_WORK}/changed")
    return rows, lake.staged(selection.withdrawn(rows, changes), f"{_WORK}/withdrawn")


def _write(
    lake: Lake, out: Store, form: ShardFormat, chosen: DataFrame, kept: Row, versions: dict[str, int]
) -> tuple[dict[str, int], Totals]:
    """Write the shards, and return the rows in each and the totals of tokens. `kept` has the counts."""
    root, options = lake.store, form.options
    size = kept.pages * WARC_BYTES_PER_PAGE if options.format == "warc" else kept.characters
    shards = max(math.ceil(size / (options.shard_mb * 1e6)), min(lake.cores, kept.pages // ROWS_WORTH_A_CORE))
    shards = max(min(shards, kept.pages // LEAST_ROWS_PER_SHARD), 1)

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context
        yield write_shard(root, out, target.UNFINISHED, form, context.partitionId(), shards, batches)

    if options.format == "warc":
        places = selection.page_places(chosen, lake.snapshot("pages", versions["pages"]))
        by_shard = places.repartition(shards, "round", "file")
    else:
        by_shard = selection.text_rows(chosen, lake.snapshot("texts", versions["texts"]), kept.pages, shards)
    counts = by_shard.mapInArrow(task, COUNTS)
    counts = lake.staged(counts, f"{_WORK}/counts") if form.tokenizer else counts
    written = dict(sorted((row.name, row.rows) for row in counts.where("name != ''").collect()))
    out.keep_only(target.UNFINISHED, {f"{target.UNFINISHED}/{name}" for name in written})
    if sum(written.values()) != kept.pages:
        table = "pages" if options.format == "warc" else "texts"
        raise catalog.damaged(root, table, f"it gave {sum(written.values()):,} of the export's {kept.pages:,} rows")
    return written, totals_of(counts.where("name = ''"), "tokens") if form.tokenizer else Totals({}, {})


def _order_of_steps(step: str) -> tuple[int, str]:
    order = [*Exclusion, *(one.option for one in FILTERS)]
    return order.index(step) if step in order else len(order), step
