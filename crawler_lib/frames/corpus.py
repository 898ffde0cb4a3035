"""Which page stands for each document, and why each of the others is left out."""

from collections.abc import Collection

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frames.aliases import redirect_ends
from crawler_lib.frames.columns import KEY, without_scheme
from crawler_lib.frames.views import current_documents
from crawler_lib.records.vocabulary import Exclusion, Status
from crawler_lib.settings.export import Keep

LABELS = ("language", "language_score", "words", "quality_failures")


def pages_with_text(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    pages = current_documents(documents, frontier).where(F.col("text_hash").isNotNull())
    kept = ("host", "title", "canonical", "landed_on", "opt_outs", "restricted", "fields", "text_hash", "shape")
    return pages.select(*KEY, F.col("known_as").alias("url"), *kept, "fetched_at", "round")


def redirect_pairs(pages: DataFrame, labels: DataFrame) -> DataFrame:
    """Texts that came from one place, by way of temporary redirects or directly, at different times."""
    landed = pages.where(F.col("landed_on").isNotNull()).select("text_hash", without_scheme("landed_on").alias("place"))
    targets = landed.select("place")
    # An error page that two places each gave once must not make them one.
    stray = landed.groupBy("text_hash").agg(F.count_distinct("place").alias("places")).where("places > 1")
    stray = stray.select("text_hash").union(labels.where(F.col("junk").isNotNull()).select("text_hash"))
    placed = pages.select("text_hash", without_scheme(F.coalesce("landed_on", "url")).alias("place"))
    placed = placed.join(targets, "place", "left_semi").join(stray, "text_hash", "left_anti")
    least = F.min("text_hash").over(Window.partitionBy("place"))
    paired = placed.select("text_hash", least.alias("other_hash"))
    return paired.where(F.col("text_hash") != F.col("other_hash")).distinct()


def stored_groups(duplicates: DataFrame) -> DataFrame:
    joined = duplicates.where(F.col("text_hash") != F.col("group_id"))
    return joined.select("text_hash", "group_id").distinct()


def judged(
    pages: DataFrame,
    labels: DataFrame,
    groups: DataFrame,
    duplicates: DataFrame,
    ranks: DataFrame,
    keep: Collection[str] = (),
    filtered: Column | None = None,
) -> DataFrame:
    """Adds the labels, `group_id`, `canonical_url`, `exclusion`, and `is_kept` under the policy `keep`.

    `duplicates` names the incumbents. A text that has no labels or group yet stands alone. A page for which
    `filtered` is not null gives way to a duplicate for which it is.
    """
    incumbents = duplicates.where(F.col("url") == F.col("canonical_url")).select(*KEY, F.lit(True).alias("incumbent"))
    rows = (
        pages.join(incumbents, KEY, "left")
        .join(ranks.select(*KEY, "rank"), KEY, "left")
        .join(labels.select("text_hash", *LABELS, "characters", "junk"), "text_hash", "left")
        .join(groups, "text_hash", "left")
        .withColumns({"group_id": F.coalesce("group_id", "text_hash"), "place": without_scheme("url")})
    )
    # rel=canonical counts only where it names a page of the same group.
    votes = rows.groupBy("group_id", without_scheme("canonical").alias("place")).agg(F.count("*").alias("votes"))
    flaws = {
        Keep.OPT_OUTS: F.when(F.size("opt_outs") > 0, Exclusion.OPT_OUT),
        Keep.RESTRICTED: F.when(F.col("restricted"), Exclusion.RESTRICTED),
        Keep.JUNK: F.col("junk"),
    }
    unfit = F.coalesce(*(why for word, why in flaws.items() if word not in keep), F.lit(None).cast("string"))
    rows = rows.join(votes, ["group_id", "place"], "left").withColumn("unfit", unfit)
    landing = without_scheme(F.coalesce("landed_on", "url"))
    best = F.min_by(
        F.struct("url", "text_hash", landing.alias("landing")),
        _preference(F.lit(None) if filtered is None else filtered),
    )
    rows = rows.withColumn("best", best.over(Window.partitionBy("group_id")))
    duplicate = (
        F.when(F.col("url") == F.col("best.url"), None)
        .when(F.col("text_hash") == F.col("best.text_hash"), Exclusion.SAME_TEXT)
        .when(landing == F.col("best.landing"), Exclusion.SAME_TARGET)
        .otherwise(Exclusion.NEAR_DUPLICATE)
    )
    return rows.withColumns(
        {
            "canonical_url": F.col("best.url"),
            "exclusion": F.coalesce("unfit", duplicate, *flaws.values()),
            "is_kept": F.col("unfit").isNull() & (duplicate.isNull() | F.lit(Keep.DUPLICATES in keep)),
        }
    ).drop("incumbent", "place", "votes", "rank", "unfit", "best")


def _preference(filtered: Column) -> Column:
    """The least wins. Being shorter is not enough to unseat an incumbent."""
    return F.struct(
        F.col("unfit").isNotNull(),
        filtered.isNotNull(),
        -F.coalesce("votes", F.lit(0)),
        F.col("landed_on").isNotNull(),
        ~F.col("url").startswith("https"),
        -F.round(F.coalesce("rank", F.lit(0.0)), 2),
        F.col("incumbent").isNull(),
        F.length("url"),
        "url",
    )


def duplicate_rows(verdicts: DataFrame, frontier: DataFrame) -> DataFrame:
    """A row for each page with text, and for each redirect that ends at one."""
    hops = frontier.where(F.col("status") == Status.REDIRECTED).select(*KEY, "url")
    hops = hops.join(redirect_ends(frontier), without_scheme("url") == F.col("place"), "inner")
    hops = hops.select(*KEY, "url", without_scheme("end").alias("place"))
    targets = verdicts.select(without_scheme("url").alias("place"), "canonical_url", "group_id")
    redirects = hops.join(targets, "place", "inner").drop("place").withColumn("exclusion", F.lit(Exclusion.REDIRECT))
    own = verdicts.select(*KEY, "url", "canonical_url", "text_hash", "group_id", "exclusion")
    return own.unionByName(redirects, allowMissingColumns=True)


def exclusions(
    documents: DataFrame, frontier: DataFrame, labels: DataFrame, duplicates: DataFrame, ranks: DataFrame
) -> DataFrame:
    rows = judged(pages_with_text(documents, frontier), labels, stored_groups(duplicates), duplicates, ranks)
    return rows.select("url", "host", "text_hash", "exclusion", "canonical_url", "opt_outs").dropna(subset="exclusion")


def corpus(
    documents: DataFrame,
    frontier: DataFrame,
    labels: DataFrame,
    duplicates: DataFrame,
    ranks: DataFrame,
    texts: DataFrame,
) -> DataFrame:
    rows = judged(pages_with_text(documents, frontier), labels, stored_groups(duplicates), duplicates, ranks)
    kept = rows.where("is_kept").join(texts.select("text_hash", "text"), "text_hash", "inner")
    return kept.select(F.col("text_hash").alias("id"), "url", "host", "title", "text", "fetched_at", *LABELS, "fields")
