"""Compares an export's texts with other corpora, with benchmarks and with each other. The table `matches` has why."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.corpus.export.benchmark_files import read_items
from crawler_lib.corpus.export.contamination import FOUND, ItemIndex, find_items
from crawler_lib.corpus.export.editing import PASSAGES, long_passages
from crawler_lib.corpus.export.other_corpus import OtherCorpus, find_corpus, matches_in
from crawler_lib.corpus.export.selection import public_url
from crawler_lib.corpus.export.signing import Signed, sign_texts
from crawler_lib.corpus.export.work import Work
from crawler_lib.errors import InputError
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import keys_of
from crawler_lib.tables import merges
from crawler_lib.tables.lake import Lake, spark_schema

SMALL_BYTES = 8 << 20
_SIGNED = ["text_hash", "signature", "bands", "paragraphs", "lead", "later_leads"]


@dataclass
class Comparer:
    others: Sequence[OtherCorpus]
    items: ItemIndex | None
    similarity: float
    _matches: list[DataFrame] = field(default_factory=list)  # `text_hash`, and the other columns of `Match`

    @staticmethod
    def of(lake: Lake, options: ExportOptions, similarity: float) -> "Comparer":
        """Raises if a file cannot be used, before any work."""
        others = [find_corpus(lake, place) for place in options.without]
        if options.since is not None and any(other.is_crawl for other in others):
            raise InputError("A crawl changes, so no delta can follow --without it. Give an export of that crawl.")
        return Comparer(
            others, ItemIndex(read_items(options.decontaminate)) if options.decontaminate else None, similarity
        )

    @property
    def is_large(self) -> bool:
        return any(other.size > SMALL_BYTES for other in self.others)

    def with_marks(self, work: Work, pages: DataFrame, wanted: DataFrame) -> DataFrame:
        """Add `is_in_other_corpus` and `is_contaminated`, as far as they are asked for. `wanted` are the texts."""
        if self.others:
            known = self._note(work, "without", self._in_others(work, wanted))
            # Or a near-duplicate would take the place of the text that is left out.
            groups = work.table("duplicates").select("text_hash", "group_id").where("text_hash is not null")
            known = groups.join(groups.join(known, "text_hash", "left_semi"), "group_id", "left_semi")
            pages = _marked(pages, known, "is_in_other_corpus")
        if self.items:
            found = work.with_texts(wanted, "to_search").mapInArrow(partial(find_items, self.items), FOUND)
            pages = _marked(pages, self._note(work, "decontaminate", found), "is_contaminated")
        return pages

    def surplus_passages(self, work: Work, chosen: DataFrame, drops_repeated: bool) -> DataFrame:
        """The `passages` that each `text_hash` loses. One stays with the page that has had text for the longest."""
        ages = work.table("corpus_changes").select("url", "first_round")
        age = F.min(F.struct("first_round", "url")).alias("age")
        texts = chosen.select("text_hash", public_url()).join(ages, "url", "left").groupBy("text_hash").agg(age)
        own = F.array_except("paragraphs", F.coalesce("repeated", F.array())) if drops_repeated else F.col("paragraphs")
        labels = work.table("labels").select("text_hash", own.alias("paragraphs"))
        rows = work.with_texts(texts.select("text_hash").join(labels, "text_hash", "inner"), "to_compare")
        passages = rows.mapInArrow(long_passages, PASSAGES).join(texts, "text_hash", "inner")
        passages = passages.withColumn("first", F.min("age").over(Window.partitionBy("passage"))).where("age != first")
        surplus = passages.selectExpr("text_hash", "passage", "first.url as source", "item", "1D as similarity")
        surplus = self._note(work, "dedupe_passages", surplus)
        return surplus.groupBy("text_hash").agg(F.collect_set("passage").alias("passages"))

    def record(self, work: Work, rows: DataFrame) -> dict[str, dict[str, int]]:
        """Write the table `matches`. Returns the pages of each step, by the corpus or the file that they matched."""
        if not self._matches:
            return {}
        # A page that is left out for another reason, such as an opt-out, counts for none.
        pages = rows.select("text_hash", "url", F.coalesce("removed_by", F.lit("dedupe_passages")).alias("step"))
        matches = reduce(DataFrame.unionByName, self._matches).join(pages, ["text_hash", "step"], "inner")
        matches = matches.select("url", "step", "source", "item", "similarity")
        files = work.lake.stage(matches, work.key("matches"))
        merges.replace_all(work.lake, "matches", keys_of(files))
        source = F.when(F.col("step") == "dedupe_passages", "other pages").otherwise(F.col("source"))
        counted = work.lake.read_staged(matches.schema, files).groupBy("step", source).agg(F.count_distinct("url"))
        counts: dict[str, dict[str, int]] = {}
        for step, place, pages_matched in sorted(counted.collect()):
            counts.setdefault(step, {})[place] = pages_matched
        return counts

    def _in_others(self, work: Work, wanted: DataFrame) -> DataFrame:
        # A stored signature leaves out what the host repeats, which the other corpus may well have.
        labels = work.table("labels").join(wanted, "text_hash", "left_semi")
        is_partial = F.coalesce(F.size("repeated") > 0, F.lit(False))
        again = work.with_texts(labels.where(is_partial).selectExpr("text_hash", "'' as item"), "to_sign")
        own = (
            labels.where(~is_partial)
            .select(_SIGNED)
            .union(again.mapInArrow(sign_texts, spark_schema(Signed)).select(_SIGNED))
        )
        own = work.staged(own, "signed")
        found = (
            matches_in(work.lake, other, own, self.similarity, work.key(f"other-{number}")).withColumn(
                "source", F.lit(other.place)
            )
            for number, other in enumerate(self.others)
        )
        return reduce(DataFrame.unionByName, found)

    def _note(self, work: Work, step: str, found: DataFrame) -> DataFrame:
        found = work.staged(found, step)
        self._matches.append(found.select("text_hash", F.lit(step).alias("step"), "source", "item", "similarity"))
        return found


def _marked(pages: DataFrame, texts: DataFrame, name: str) -> DataFrame:
    marks = texts.select("text_hash").distinct().withColumn(name, F.lit(True))
    return pages.join(marks, "text_hash", "left").withColumn(name, F.col(name).isNotNull())
