"""Runs an export: curates, chooses the rows, writes their shards, and sums them up."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from crawler_lib.corpus.curate import run_curation
from crawler_lib.corpus.export import selection, target, where
from crawler_lib.corpus.export.budget import OVER_BUDGET
from crawler_lib.corpus.export.card import dataset_card
from crawler_lib.corpus.export.choosing import DESCRIBED, Choice, Chooser
from crawler_lib.corpus.export.comparing import Comparer
from crawler_lib.corpus.export.domains import write_domains
from crawler_lib.corpus.export.filters import FILTERS
from crawler_lib.corpus.export.parquet_copies import LONGEST_LINE_BYTES, copy_name, write_copy
from crawler_lib.corpus.export.provenance import public_matches, public_options, public_settings, public_source
from crawler_lib.corpus.export.summary import common_crawl_sets, rows_by_license, span_of, totals_of
from crawler_lib.corpus.export.task import Count, ShardFormat, write_shard
from crawler_lib.corpus.export.text_files import file_schema, jsonl_types
from crawler_lib.corpus.export.tokens import read_tokenizer
from crawler_lib.corpus.export.work import WORK, Work
from crawler_lib.corpus.job import CURATION
from crawler_lib.corpus.scores.memory import remembered
from crawler_lib.logs import log
from crawler_lib.plurals import plural
from crawler_lib.records.vocabulary import Exclusion
from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import rounds_of_imports, versions_of
from crawler_lib.tables.sql import tables_in
from crawler_lib.version import VERSION

WARC_BYTES_PER_PAGE = 50_000
LEAST_ROWS_PER_SHARD = 20  # so that hashing leaves no shard empty
ROWS_WORTH_A_CORE = 10_000


@dataclass(frozen=True)
class ExportReport:
    pages: int  # with text, before any step
    removed: dict[str, int]
    rows: int
    files: list[str]
    withdrawn: int
    round: int  # the last that it has
    tokens: int | None
    masked: dict[str, int]  # the replacements of each kind
    matches: dict[str, int]  # the pages that have a row in `matches`, by the corpus or the file that they matched


class _Written(NamedTuple):
    rows: dict[str, int]  # in each shard
    counts: DataFrame | None  # rows of `Count`
    masked: Counter[str]
    copies: list[str]  # in Parquet


def run_export(
    lake: Lake, out: Store, options: ExportOptions, settings: Settings, on_step: Callable[[str], None]
) -> ExportReport:
    """Curate, write the shards, and publish them with their manifest. The caller holds the curation's lease."""
    store = lake.store
    scores = {name: choice.source for name, choice in remembered(store).items()}
    tokenizer = read_tokenizer(options.tokenizer) if options.tokenizer else None
    check_sql(lake, options, scores)
    comparer = Comparer.of(lake, options, settings.near_duplicate_similarity)
    target.begin(out)
    last, versions = source = published(store)
    on_step("curating")
    versions = versions | run_curation(lake, source, settings, {}).versions | versions_of(store, CURATION.tables)
    # Another corpus can be of any size.
    with nullcontext() if comparer.is_large else lake.tuned_for(0):
        on_step("choosing the rows")
        choice = Chooser(Work(lake, versions), options, scores, tokenizer, comparer).choose()
        steps = {step.removed_by: step for step in selection.removals(choice.rows).collect()}
        if unlabelled := sum(step.unlabelled for step in steps.values()):
            raise catalog.damaged(store, "labels", f"it lacks the labels of {unlabelled:,} pages")
        kept = steps.pop(None, None)
        chosen = choice.rows.where(F.col("removed_by").isNull())
        span = span_of(chosen) if kept else None
        import_rounds = rounds_of_imports(store)
        lacks_files = F.col("round").isin(import_rounds) & ~F.col("has_site_files").eqNullSafe(True)
        without_site_files = chosen.where(lacks_files).count() if import_rounds else 0
        schema = file_schema(
            span.metadata_keys if span else [], list(scores), bool(tokenizer), bool(options.chunk_tokens)
        )
        form = ShardFormat(options, schema, tokenizer, frozenset(import_rounds))
        on_step(f"writing {plural(kept.pages if kept else 0, 'page')}")
        written = _write(lake, out, form, choice, kept, versions) if kept else _Written({}, None, Counter(), [])
        by_host = None if written.counts is None else written.counts.where("host is not null")
        totals = {"rows": totals_of(by_host, "rows") if options.chunk_tokens else totals_of(chosen, "1L")}
        if tokenizer:
            totals["tokens"] = totals_of(by_host, "tokens")
        licenses = rows_by_license(chosen)
        with out.writing(target.UNFINISHED_DOMAINS) as draft:
            domains = write_domains(draft, written.counts, bool(tokenizer))
    withdrawn = choice.withdrawn
    report = ExportReport(
        pages=(kept.pages if kept else 0) + sum(step.pages for step in steps.values()),
        removed={step: steps[step].pages for step in sorted(steps, key=_order_of_steps)},
        rows=sum(written.rows.values()),
        files=[f"{target.DATA}/{name}" for name in written.rows],
        withdrawn=0 if withdrawn is None else withdrawn.count(),
        round=last.round if last else 0,
        tokens=sum(totals["tokens"].by_language.values()) if tokenizer else None,
        masked={kind: written.masked[kind] for kind in options.mask},
        matches={place: pages for counts in choice.matches.values() for place, pages in counts.items()},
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
        "common_crawl_sets": common_crawl_sets(store) if import_rounds else [],
        "rows_without_site_files": without_site_files,
        "first_fetched_at": span and span.first_fetched.isoformat(),
        "last_fetched_at": span and span.last_fetched.isoformat(),
        **asdict(report),
        "matches": public_matches(choice.matches),
        "domains": asdict(domains),
        "rows_by_license": licenses,
        "parquet_copies": [f"{target.COPIES}/{name}" for name in written.copies],
        **{f"{what}_{by}": counts for what, one in totals.items() for by, counts in one._asdict().items()},
    }
    columns = jsonl_types(schema) if options.format == "jsonl" else {}
    card = dataset_card(str(out).rpartition("/")[2], manifest, options, columns)
    target.publish(out, manifest, card, None if withdrawn is None else (row.url for row in withdrawn.toLocalIterator()))
    store.delete_folder(WORK)
    return report


def check_sql(lake: Lake, options: ExportOptions, scores: Collection[str]) -> None:
    """Refuse a `where` or a `best_by` that cannot run. It reads no table."""
    if not (options.where or options.best_by):
        return
    no_rows = {name: lake.part_of(name, []) for name in (*tables_in(DESCRIBED), "labels")}
    pages = lake.query(DESCRIBED, **no_rows)
    if options.where:
        where.check_where(pages, no_rows["labels"], options.where, scores, bool(options.tokenizer))
    if options.best_by:
        where.check_best_by(pages, no_rows["labels"], options.best_by, scores)


def _write(lake: Lake, out: Store, form: ShardFormat, choice: Choice, kept: Row, versions: dict[str, int]) -> _Written:
    """Write the shards. `kept` has the counts of their pages and characters."""
    chosen = choice.rows.where(F.col("removed_by").isNull())
    root = lake.store
    options = form.options
    size = kept.pages * WARC_BYTES_PER_PAGE if options.format == "warc" else kept.characters
    shards = max(math.ceil(size / (options.shard_mb * 1e6)), min(lake.cores, kept.pages // ROWS_WORTH_A_CORE))
    shards = max(min(shards, kept.pages // LEAST_ROWS_PER_SHARD), 1)

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context
        yield from write_shard(root, out, target.UNFINISHED, form, context.partitionId(), shards, batches)

    if options.format == "warc":
        places = selection.page_places(chosen, lake.snapshot("pages", versions["pages"]))
        by_shard = places.repartition(shards, "round", "file")
    else:
        by_shard = selection.text_rows(chosen, choice.texts, kept.pages, shards)
    counts = lake.staged(by_shard.mapInArrow(task, spark_schema(Count)), f"{WORK}/counts")
    shard_rows = counts.where("name is not null").collect()
    written = dict(sorted((row.name, row.rows) for row in shard_rows))
    out.keep_only(target.UNFINISHED, {f"{target.UNFINISHED}/{name}" for name in written})
    if (pages := sum(row.pages for row in shard_rows)) != kept.pages:
        table = "pages" if options.format == "warc" else "texts"
        raise catalog.damaged(root, table, f"it gave {pages:,} of the export's {kept.pages:,} rows")
    masked = Counter[str]()
    if options.mask and choice.edits is not None:
        in_texts = chosen.join(choice.edits, "text_hash", "inner").selectExpr("explode(masked) as (mask, replacements)")
        everywhere = in_texts.union(counts.where("mask is not null").select("mask", "replacements"))
        masked.update({row[0]: row[1] for row in everywhere.groupBy("mask").sum().collect()})
    copies = []
    if max(row.longest for row in shard_rows) > LONGEST_LINE_BYTES:
        copy = partial(write_copy, out, jsonl_types(form.schema))
        lake.spark.sparkContext.parallelize(list(written), len(written)).foreach(copy)
        copies = list(map(copy_name, written))
        out.keep_only(target.UNFINISHED_COPIES, {f"{target.UNFINISHED_COPIES}/{name}" for name in copies})
    return _Written(written, counts, masked, copies)


def _order_of_steps(step: str) -> tuple[int, str]:
    order = [*Exclusion, *(one.option for one in FILTERS), OVER_BUDGET]
    return order.index(step) if step in order else len(order), step
