"""Which pages an export takes, and the step that removes each of the others."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.export.filters import failed_filter
from crawler_lib.corpus.history import REMOVED
from crawler_lib.corpus.near_duplicates import both_ways
from crawler_lib.frontier.seed_views import without_secrets
from crawler_lib.records.curation import EXPORTED_COLUMNS
from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.patterns import pattern_regex
from crawler_lib.tables.columns import KEY, MAX_BROADCAST_ROWS, semi_join
from crawler_lib.tables.sql import for_spark, literal

UNCHANGED = "unchanged"


def with_removals(verdicts: DataFrame, options: ExportOptions) -> DataFrame:
    """Adds `removed_by`, the first step that leaves a page out."""
    return verdicts.withColumn(
        "removed_by", F.when(F.col("is_kept"), F.expr(failed_filter(options))).otherwise(F.col("exclusion"))
    )


def only_changed(rows: DataFrame, changes: DataFrame, near_pairs: DataFrame) -> DataFrame:
    """Marks the pages that an earlier export had already. `changes` are from `history.page_changes`.

    A page also counts as changed if a duplicate of it has gone, since the earlier export may have had that one.
    """
    changes = _mattering(changes)
    left = changes.select(F.col("old_text_hash").alias("text_hash")).dropna()
    near_them = both_ways(near_pairs).join(left, "text_hash", "left_semi").select("other_hash")
    vacated = rows.join(left.union(near_them), "text_hash", "left_semi").select("group_id").distinct()
    rows = rows.join(vacated.withColumn("vacated", F.lit(True)), "group_id", "left")
    rows = rows.join(changes.select(*KEY, F.lit(True).alias("edited")).distinct(), KEY, "left")
    unchanged = F.when(F.coalesce("edited", "vacated").isNull(), UNCHANGED)
    return rows.withColumn("removed_by", F.coalesce("removed_by", unchanged)).drop("vacated", "edited")


def withdrawn(rows: DataFrame, changes: DataFrame) -> DataFrame:
    """The URLs whose rows, if an earlier export has any, are out of date and get no new one."""
    changes, written = _mattering(changes), rows.where(F.col("removed_by").isNull())
    replaced = rows.where(F.col("removed_by") != UNCHANGED).join(written, "group_id", "left_semi").select("url")
    replaced = replaced.join(changes.where(F.col("old_text_hash").isNull()), "url", "left_anti")
    outdated = changes.where(F.col("old_text_hash").isNotNull() | (F.col("change") == REMOVED)).select("url")
    return outdated.union(replaced).distinct().join(written, "url", "left_anti").select(_public_url())


def _public_url() -> Column:
    return F.expr(for_spark(without_secrets("url"))).alias("url")


def _mattering(changes: DataFrame) -> DataFrame:
    has_new_stamp = F.col("old_text_hash") != F.col("text_hash")
    return changes.where(F.col("change").isNotNull() | F.col("new_terms") | has_new_stamp)


def preference(options: ExportOptions) -> str | None:
    """Spark SQL for the place in `prefer` of the first pattern that a page's URL matches."""

    cases = (
        f"when url rlike {literal(pattern_regex(pattern))} then {place}" for place, pattern in enumerate(options.prefer)
    )
    return f"case {' '.join(cases)} else {len(options.prefer)} end" if options.prefer else None


def removals(rows: DataFrame) -> DataFrame:
    """Count pages and characters by the step that removes them. The row with a null `removed_by` is what stays."""
    return rows.groupBy("removed_by").agg(
        F.count("*").alias("pages"),
        F.sum("characters").alias("characters"),
        F.count_if(F.col("words").isNull()).alias("unlabelled"),
    )


def text_rows(chosen: DataFrame, texts: DataFrame, count: int, shards: int) -> DataFrame:
    """The `count` rows to export, in a partition for each shard. The texts are shuffled once, for the join."""
    texts = semi_join(texts, chosen.select("text_hash"), count) if count <= MAX_BROADCAST_ROWS else texts
    texts = texts.select("text_hash", "text").repartition(shards, "text_hash")
    chosen = chosen.repartition(shards, "text_hash").hint("shuffle_hash")
    is_canonical = F.col("url") == F.col("canonical_url")
    own_id = F.concat("text_hash", F.lit("-"), F.lower(F.hex("key_hi")))
    written = {
        "id": F.when(is_canonical, F.col("text_hash")).otherwise(own_id),
        "url": _public_url(),
        "opt_outs": F.array_distinct("opt_outs.name"),
        "fields": F.to_json("fields"),
        **{name: F.coalesce(name, F.lit("")) for name in ("title", "exclusion", "seed")},
        **{name: F.coalesce(name, F.create_map()) for name in ("metadata", "scores")},
    }
    rows = chosen.join(texts, "text_hash", "inner").coalesce(shards)
    return rows.withColumns(written).select(*EXPORTED_COLUMNS, "repeated")


def page_places(chosen: DataFrame, pages: DataFrame) -> DataFrame:
    """For each file of `pages`, the requests to take from it. Their bodies are read in Python."""
    file = F.substring_index(F.input_file_name(), "/", -1).alias("file")
    same_request = [*KEY, "round", "fetched_at"]
    found = pages.select(*same_request, file).join(chosen.select(same_request), same_request, "left_semi")
    request = F.struct("key_hi", F.unix_micros("fetched_at").alias("microseconds"))
    return found.groupBy("round", "file").agg(F.collect_list(request).alias("requests"))
