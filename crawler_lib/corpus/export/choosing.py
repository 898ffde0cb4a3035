"""Works out which pages an export takes, from the tables as its curation has left them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.export import selection, where
from crawler_lib.corpus.export.editing import EditedText, count_all_tokens, edit_texts
from crawler_lib.corpus.export.filters import failed_filter
from crawler_lib.corpus.job import SCRATCH
from crawler_lib.corpus.texts import with_texts
from crawler_lib.corpus.views import LABELS, described, with_dedup_verdicts
from crawler_lib.errors import InputError
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import rows_in
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.sql import tables_in

WORK = f"{SCRATCH}/export"
DESCRIBED = described(PAGES_WITH_TEXT)


@dataclass(frozen=True)
class Choice:
    rows: DataFrame  # each page with text, and the step by which it is `removed_by`, if any
    texts: DataFrame  # `text_hash` and `text`, as it is written
    edits: DataFrame | None  # rows of `EditedText`
    withdrawn: DataFrame | None  # the `url` of what an earlier export has to drop


@dataclass(frozen=True)
class Chooser:
    lake: Lake
    versions: dict[str, int]
    options: ExportOptions
    scores: Collection[str]
    tokenizer: str | None

    def choose(self) -> Choice:
        lake = self.lake
        options = self.options
        pages = lake.staged(self._query(DESCRIBED), f"{WORK}/pages")
        self._require_scores(pages)
        changes = None
        if options.since is not None:
            changes = self._table("corpus_changes").where(F.col("changed_round") > options.since)
        wanted = self._texts_that_matter(pages, changes)
        texts = self._table("texts").select("text_hash", "text")
        labels = self._table("labels")
        edits = self._edits(wanted, texts, labels)
        if edits is not None:
            texts = _overlaid(texts, edits, ["text"])
            labels = _overlaid(labels, edits, [*LABELS, "characters"])
        pages = self._with_where(pages, labels, texts, wanted)
        query = with_dedup_verdicts(
            "select * from $described",
            keep=options.keep,
            filtered=failed_filter(options),
            preference=selection.preference(options),
        )
        rows = selection.with_removals(self._query(query, described=pages, labels=labels), options)
        rows = lake.staged(rows if changes is None else selection.only_changed(rows, changes), f"{WORK}/all")
        if changes is None:
            return Choice(rows, texts, edits, None)
        return Choice(
            rows,
            texts,
            edits,
            lake.staged(selection.withdrawn(rows, changes, options, self.scores), f"{WORK}/withdrawn"),
        )

    def _require_scores(self, pages: DataFrame) -> None:
        for name in where.names_in(self.options.where, self.scores):
            if lacking := pages.where(F.try_element_at("scores", F.lit(name)).isNull()).count():
                raise InputError(
                    f"{lacking:,} pages lack the score {name}. Run `lakecrawl curate --score {name}=...` again."
                )

    def _texts_that_matter(self, pages: DataFrame, changes: DataFrame | None) -> DataFrame:
        """The `text_hash` of all pages, or of the groups that have a change."""
        if changes is None:
            return pages.select("text_hash").distinct()
        grouped = self._table("duplicates").where("text_hash is not null")
        changed = grouped.select("group_id", selection.public_url()).join(changes, "url", "left_semi")
        return grouped.join(changed, "group_id", "left_semi").select("text_hash").distinct()

    def _edits(self, wanted: DataFrame, texts: DataFrame, labels: DataFrame) -> DataFrame | None:
        if not (self.options.mask or self.options.drop_repeated):
            return None
        rows = wanted.join(labels.select("text_hash", "repeated"), "text_hash", "inner")
        rows = rows if self.options.mask else rows.where("size(repeated) > 0")
        edited = self._with_texts(rows, texts, "to_edit").mapInArrow(
            partial(edit_texts, self.options), spark_schema(EditedText)
        )
        return self.lake.staged(edited, f"{WORK}/edits")

    def _with_where(self, pages: DataFrame, labels: DataFrame, texts: DataFrame, wanted: DataFrame) -> DataFrame:
        """Add `fails_where`. A page for which the condition is null fails, as in SQL."""
        condition = self.options.where
        if not condition:
            return pages
        rows = pages.join(labels, "text_hash", "left")
        named = where.names_in(condition, where.COSTLY_COLUMNS - {*self.scores})
        if "text" in named:
            rows = rows.join(texts.join(wanted, "text_hash", "left_semi"), "text_hash", "left")
        if "tokens" in named and self.tokenizer:
            counting = self._with_texts(wanted, texts, "to_count")
            counts = counting.mapInArrow(partial(count_all_tokens, self.tokenizer), "text_hash string, tokens long")
            rows = rows.join(counts, "text_hash", "left")
        if "copies" in named:
            sizes = self._table("duplicates").where("text_hash is not null")
            sizes = sizes.selectExpr(*KEY, "count(*) over (partition by group_id) as copies")
            rows = rows.join(sizes, KEY, "left")
        with where.explaining_mistakes(condition, self.scores):
            passing = where.passing(rows, condition, self.scores).withColumn("passes", F.lit(True))
            judged = pages.join(passing, KEY, "left").withColumn("fails_where", F.col("passes").isNull())
            return self.lake.staged(judged.drop("passes"), f"{WORK}/filtered")

    def _with_texts(self, rows: DataFrame, texts: DataFrame, name: str) -> DataFrame:
        files = self.lake.stage(rows, f"{WORK}/{name}")
        return with_texts(self.lake, texts, self.lake.read_staged(rows.schema, files), rows_in(files))

    def _table(self, name: str) -> DataFrame:
        return self.lake.snapshot(name, self.versions.get(name))

    def _query(self, query: str, **frames: DataFrame) -> DataFrame:
        tables = {name: self._table(name) for name in tables_in(query) if name not in frames}
        return self.lake.query(query, **tables, **frames)


def _overlaid(stored: DataFrame, edits: DataFrame, columns: list[str]) -> DataFrame:
    """The stored rows, with these columns from the edit of their text where it has one."""
    edited = edits.select("text_hash", F.struct(*columns).alias("edit"))
    rows = stored.join(edited, "text_hash", "left")
    return rows.withColumns({name: F.coalesce(f"edit.{name}", name) for name in columns}).drop("edit")
