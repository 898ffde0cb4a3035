"""Which pages an export takes, and the step that removes each of the others."""

from collections.abc import Collection

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.corpus.export.filters import failed_filter, matches
from crawler_lib.corpus.export.where import COSTLY_COLUMNS, names_in
from crawler_lib.frontier.seed_views import without_secrets
from crawler_lib.records.curation import EXPORTED_COLUMNS, FILTER_COLUMNS
from crawler_lib.settings.export import ExportOptions, Keep
from crawler_lib.settings.patterns import pattern_regex
from crawler_lib.tables.columns import KEY, MAX_BROADCAST_ROWS, semi_join
from crawler_lib.tables.sql import for_spark, literal

UNCHANGED = "unchanged"


def with_removals(verdicts: DataFrame, options: ExportOptions) -> DataFrame:
    """Adds `removed_by`, the first step that leaves a page out."""
    return verdicts.withColumn(
        "removed_by", F.when(F.col("is_kept"), F.expr(failed_filter(options))).otherwise(F.col("exclusion"))
    )


def only_changed(rows: DataFrame, changes: DataFrame) -> DataFrame:
    """Mark the pages that an earlier export had already. `changes` are the later rows of `corpus_changes`."""
    changed = changes.select(F.col("url").alias("changed_url"))
    rows = rows.withColumn("public_url", public_url()).join(changed, F.expr("public_url = changed_url"), "left")
    unchanged = F.when(F.col("changed_url").isNull(), UNCHANGED)
    return rows.withColumn("removed_by", F.coalesce("removed_by", unchanged)).drop("public_url", "changed_url")


def withdrawn(rows: DataFrame, changes: DataFrame, options: ExportOptions, scores: Collection[str]) -> DataFrame:
    """The URLs that have changed and get no new row, unless no export with these options can have had them."""
    may_have_had = F.col("first_round") <= F.lit(options.since)
    if Keep.OPT_OUTS not in options.keep:
        may_have_had &= ~F.col(
            "always_opted_out_itself" if Keep.AI_CRAWLER_BANS in options.keep else "always_opted_out"
        )
    if Keep.RESTRICTED not in options.keep:
        may_have_had &= ~F.col("always_restricted")
    if options.exclude:
        may_have_had &= ~F.expr(matches(options.exclude))
    if options.include:
        may_have_had &= F.expr(matches(options.include))
    other_columns = {*FILTER_COLUMNS, *COSTLY_COLUMNS, *scores} - {"url", "host"}
    if options.where and not names_in(options.where, other_columns):
        changes = changes.withColumn("host", F.expr("regexp_extract(url, '//(.*?)(:[0-9]+)?/')"))
        may_have_had &= F.expr(options.where)
    written = rows.where(F.col("removed_by").isNull()).select(public_url())
    return changes.where(may_have_had).select("url").join(written, "url", "left_anti")


def public_url() -> Column:
    return F.expr(for_spark(without_secrets("url"))).alias("url")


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
        "url": public_url(),
        "opt_outs": F.array_distinct("opt_outs.name"),
        "fields": F.to_json("fields"),
        **{name: F.coalesce(name, F.lit("")) for name in ("title", "exclusion", "seed")},
        **{name: F.coalesce(name, F.create_map()) for name in ("metadata", "scores")},
    }
    rows = chosen.join(texts, "text_hash", "inner").coalesce(shards)
    return rows.withColumns(written).select(*EXPORTED_COLUMNS, *({"tokens"} & {*rows.columns}), "round")


def page_places(chosen: DataFrame, pages: DataFrame) -> DataFrame:
    """For each file of `pages`, the requests to take from it. Their bodies are read in Python."""
    file = F.substring_index(F.input_file_name(), "/", -1).alias("file")
    same_request = [*KEY, "round", "fetched_at"]
    found = pages.select(*same_request, file).join(chosen.select(same_request), same_request, "left_semi")
    request = F.struct("key_hi", F.unix_micros("fetched_at").alias("microseconds"))
    return found.groupBy("round", "file").agg(F.collect_list(request).alias("requests"))
