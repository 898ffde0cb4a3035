"""Works out which pages an export takes, from the tables as its curation has left them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.export import selection, where
from crawler_lib.corpus.export.budget import token_counts, within_budget
from crawler_lib.corpus.export.comparing import Comparer
from crawler_lib.corpus.export.editing import EditedText, edit_texts
from crawler_lib.corpus.export.filters import failed_filter
from crawler_lib.corpus.export.work import Work
from crawler_lib.corpus.views import LABELS, described, with_dedup_verdicts
from crawler_lib.errors import InputError
from crawler_lib.frontier.views import PAGES_WITH_TEXT
from crawler_lib.settings.export import ExportOptions
from crawler_lib.tables.columns import KEY
from crawler_lib.tables.lake import spark_schema

DESCRIBED = described(PAGES_WITH_TEXT)
_EDITED_LABELS = [*LABELS, "characters"]


@dataclass(frozen=True)
class Choice:
    rows: DataFrame  # each page with text, and the step by which it is `removed_by`, if any
    texts: DataFrame  # `text_hash` and `text`, as it is written
    edits: DataFrame | None  # rows of `EditedText`
    withdrawn: DataFrame | None  # the `url` of what an earlier export has to drop
    matches: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Chooser:
    work: Work
    options: ExportOptions
    scores: Collection[str]
    tokenizer: str | None
    comparer: Comparer

    def choose(self) -> Choice:
        work = self.work
        options = self.options
        pages = work.staged(work.query(DESCRIBED), "pages")
        self._require_scores(pages)
        changes = None
        if options.since is not None:
            changes = work.table("corpus_changes").where(F.col("changed_round") > options.since)
        wanted = self._texts_that_matter(pages, changes)
        edits = self._edits(wanted)
        rows = self._judged(self.comparer.with_marks(work, pages, wanted), wanted, edits)
        rows = work.staged(rows if changes is None else selection.only_changed(rows, changes), "all")
        if options.dedupe_passages:
            rows, edits = self._with_passages_once(rows, pages)
        texts = _overlaid(work.texts(), edits, ["text"])
        if self.tokenizer:
            counts = token_counts(work, self.tokenizer, _chosen_texts(rows), edits)
            rows = work.staged(rows.join(counts, "text_hash", "left"), "with_tokens")
        if options.max_tokens:
            rows = within_budget(work, rows, texts, options, self.scores)
        withdrawn = None
        if changes is not None:
            withdrawn = work.staged(selection.withdrawn(rows, changes, options, self.scores), "withdrawn")
        return Choice(rows, texts, edits, withdrawn, self.comparer.record(work, rows))

    def _require_scores(self, pages: DataFrame) -> None:
        for name in where.names_in(f"{self.options.where or ''} {self.options.best_by or ''}", self.scores):
            if lacking := pages.where(F.try_element_at("scores", F.lit(name)).isNull()).count():
                raise InputError(
                    f"{lacking:,} pages lack the score {name}. Run `lakecrawl curate --score {name}=...` again."
                )

    def _texts_that_matter(self, pages: DataFrame, changes: DataFrame | None) -> DataFrame:
        """The `text_hash` of all pages, or of the groups that have a change."""
        if changes is None:
            return pages.select("text_hash").distinct()
        grouped = self.work.table("duplicates").where("text_hash is not null")
        changed = grouped.select("group_id", selection.public_url()).join(changes, "url", "left_semi")
        return grouped.join(changed, "group_id", "left_semi").select("text_hash").distinct()

    def _edits(self, wanted: DataFrame, surplus: DataFrame | None = None) -> DataFrame | None:
        """`surplus` has the `passages` that texts lose."""
        if not (self.options.mask or self.options.drop_repeated or surplus is not None):
            return None
        rows = wanted.join(self.work.table("labels").select("text_hash", "repeated"), "text_hash", "inner")
        unwanted = [F.col("repeated")] if self.options.drop_repeated else []
        if surplus is not None:
            rows = rows.join(surplus, "text_hash", "left")
            unwanted.append(F.col("passages"))
        nothing = F.array().cast("array<long>")
        rows = rows.select(
            "text_hash", F.concat(nothing, *(F.coalesce(one, nothing) for one in unwanted)).alias("unwanted")
        )
        rows = rows if self.options.mask else rows.where("size(unwanted) > 0")
        edited = self.work.with_texts(rows, "to_edit").mapInArrow(
            partial(edit_texts, self.options), spark_schema(EditedText)
        )
        return self.work.staged(edited, "edits" if surplus is None else "all_edits")

    def _judged(self, pages: DataFrame, wanted: DataFrame, edits: DataFrame | None) -> DataFrame:
        query = with_dedup_verdicts(
            "select * from $described",
            keep=self.options.keep,
            filtered=failed_filter(self.options),
            preference=selection.preference(self.options),
        )
        labels = _overlaid(self.work.table("labels"), edits, _EDITED_LABELS)
        pages = self._with_where(pages, wanted, edits, "filtered")
        return selection.with_removals(self.work.query(query, described=pages, labels=labels), self.options)

    def _with_passages_once(self, rows: DataFrame, pages: DataFrame) -> tuple[DataFrame, DataFrame | None]:
        """Edit the chosen texts again, and judge what is left of them. No duplicate takes the place of one."""
        wanted = _chosen_texts(rows)
        chosen = rows.where(F.col("removed_by").isNull())
        edits = self._edits(wanted, self.comparer.surplus_passages(self.work, chosen, self.options.drop_repeated))
        again = _overlaid(chosen, edits, _EDITED_LABELS)
        if self.options.where:
            verdicts = self._with_where(pages, wanted, edits, "filtered_again").select(*KEY, "fails_where")
            again = again.drop("fails_where").join(verdicts, KEY, "inner")
        again = selection.with_removals(again, self.options).unionByName(rows.where(F.col("removed_by").isNotNull()))
        return self.work.staged(again, "deduped"), edits

    def _with_where(self, pages: DataFrame, wanted: DataFrame, edits: DataFrame | None, name: str) -> DataFrame:
        """Add `fails_where`. A page for which the condition is null fails, as in SQL."""
        work = self.work
        condition = self.options.where
        if not condition:
            return pages
        rows = pages.join(_overlaid(work.table("labels"), edits, _EDITED_LABELS), "text_hash", "left")
        named = where.names_in(condition, where.COSTLY_COLUMNS - {*self.scores})
        if "text" in named:
            texts = _overlaid(work.texts(), edits, ["text"])
            rows = rows.join(texts.join(wanted, "text_hash", "left_semi"), "text_hash", "left")
        if "tokens" in named and self.tokenizer:
            rows = rows.join(token_counts(work, self.tokenizer, wanted, edits), "text_hash", "left")
        if "copies" in named:
            sizes = work.table("duplicates").where("text_hash is not null")
            sizes = sizes.selectExpr(*KEY, "count(*) over (partition by group_id) as copies")
            rows = rows.join(sizes, KEY, "left")
        with where.explaining_mistakes(condition, self.scores):
            passing = where.passing(rows, condition, self.scores).withColumn("passes", F.lit(True))
            judged = pages.join(passing, KEY, "left").withColumn("fails_where", F.col("passes").isNull())
            return work.staged(judged.drop("passes"), name)


def _chosen_texts(rows: DataFrame) -> DataFrame:
    return rows.where(F.col("removed_by").isNull()).select("text_hash").distinct()


def _overlaid(stored: DataFrame, edits: DataFrame | None, columns: list[str]) -> DataFrame:
    """The stored rows, with these columns from the edit of their text where it has one."""
    if edits is None:
        return stored
    edited = edits.select("text_hash", F.struct(*columns).alias("edit"))
    rows = stored.join(edited, "text_hash", "left")
    return rows.withColumns({name: F.coalesce(f"edit.{name}", name) for name in columns}).drop("edit")
