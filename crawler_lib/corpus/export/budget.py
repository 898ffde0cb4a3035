"""The tokens of each text, which `token_counts` keeps for later exports, and the best texts within a budget."""

import hashlib
from collections.abc import Collection
from functools import partial

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.corpus.export import where
from crawler_lib.corpus.export.editing import count_all_tokens
from crawler_lib.corpus.export.work import Work
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import keys_of, rows_in
from crawler_lib.tables import merges
from crawler_lib.tables.columns import KEY

OVER_BUDGET = "max_tokens"
ROWS_PER_RANGE = 1_000_000
_COUNTED = "text_hash string, tokens long"
_NEW_COUNTS = merges.insert_only("token_counts", "text_hash", "tokenizer")


def token_counts(work: Work, tokenizer: str, wanted: DataFrame, edits: DataFrame | None) -> DataFrame:
    """The `tokens` of each wanted `text_hash`, as it is exported. Only an edited text is counted each time."""
    name = hashlib.sha256(tokenizer.encode()).hexdigest()[:16]
    count = partial(count_all_tokens, tokenizer)

    def stored() -> DataFrame:
        return work.lake.snapshot("token_counts").where(F.col("tokenizer") == name).drop("tokenizer")

    unedited = wanted if edits is None else wanted.join(edits, "text_hash", "left_anti")
    new = work.with_texts(unedited.join(stored(), "text_hash", "left_anti"), "to_count").mapInArrow(count, _COUNTED)
    files = work.lake.stage(new.withColumn("tokenizer", F.lit(name)), work.key("counted"))
    merges.run_merge(work.lake, _NEW_COUNTS, keys_of(files))
    counts = stored().join(unedited, "text_hash", "left_semi")
    if edits is None:
        return counts
    edited = edits.join(wanted, "text_hash", "left_semi").select("text_hash", "text").mapInArrow(count, _COUNTED)
    return counts.unionByName(edited)


def within_budget(
    work: Work, rows: DataFrame, texts: DataFrame, options: ExportOptions, scores: Collection[str]
) -> DataFrame:
    """The rows, of which those are `removed_by` the budget that come after the last that fits."""
    assert options.best_by and options.max_tokens
    chosen = rows.where(F.col("removed_by").isNull())
    if where.names_in(options.best_by, {"text"}):
        chosen = chosen.join(texts, "text_hash", "inner")
    with where.explaining_mistakes(options.best_by, scores, "best_by"):
        merit = F.expr(options.best_by).alias("merit")
        merits = where.nameable(chosen, scores).select(*KEY, "tokens", merit)
        if dict(merits.dtypes)["merit"] in ("double", "float"):  # Spark sorts NaN above all
            merits = merits.withColumn("merit", F.nanvl("merit", F.lit(None)))
        files = work.lake.stage(merits, work.key("merits"))
    # One running sum over all rows would be one task. So each range has its own, after those of the ranges before it.
    order = [F.col("merit").desc_nulls_last(), *map(F.col, KEY)]
    ranges = work.lake.read_staged(merits.schema, files).repartitionByRange(
        rows_in(files) // ROWS_PER_RANGE + 1, *order
    )
    ranked = work.staged(ranges.withColumn("part", F.spark_partition_id()), "ranked")
    left = options.max_tokens
    for part, tokens in sorted(ranked.groupBy("part").sum("tokens").collect()):
        if tokens > left:
            last_part = part
            break
        left -= tokens
    else:
        return rows
    so_far = F.sum("tokens").over(Window.partitionBy("part").orderBy(*order))
    over = ranked.where(F.col("part") == last_part).withColumn("so_far", so_far).where(F.col("so_far") > left)
    over = (
        over.select(KEY)
        .union(ranked.where(F.col("part") > last_part).select(KEY))
        .withColumn("step", F.lit(OVER_BUDGET))
    )
    return work.staged(
        rows.join(over, KEY, "left").withColumn("removed_by", F.coalesce("removed_by", "step")).drop("step"), "best"
    )
