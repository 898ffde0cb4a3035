"""URLs that stand for another. A *place* is a URL without its scheme, which is what a key is made of."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frames.columns import without_scheme
from crawler_lib.records.vocabulary import Reason, Status

REDIRECT_DOUBLINGS = 3  # enough for a chain of five hops


def redirect_ends(frontier: DataFrame) -> DataFrame:
    """The `place` of each redirect, and the URL at the `end` of its chain."""
    hops = frontier.where(F.col("status") == Status.REDIRECTED)
    hops = hops.select(without_scheme("url").alias("place"), F.col("final_url").alias("end"))
    for _ in range(REDIRECT_DOUBLINGS):
        hops = resolved(hops, "end", hops)
    return hops


def aliases(frontier: DataFrame, duplicates: DataFrame) -> DataFrame:
    """The `place` of each permanent redirect and each duplicate, and the URL at the `end` that its links count for."""
    moved = redirect_ends(frontier.where(F.col("reason").isin(Reason.MOVED_PERMANENTLY, Reason.META_REFRESH)))
    copies = duplicates.where(F.col("text_hash").isNotNull() & (F.col("url") != F.col("canonical_url")))
    copies = copies.select(without_scheme("url").alias("place"), F.col("canonical_url").alias("end"))
    both = resolved(moved, "end", copies).unionByName(copies.join(moved, "place", "left_anti"))
    return both.where(F.col("place") != without_scheme("end"))


def resolved(rows: DataFrame, column: str, ends: DataFrame) -> DataFrame:
    """Replaces the URLs of a column by what they stand for."""
    joined = rows.join(ends.toDF("alias", "alias_end"), without_scheme(column) == F.col("alias"), "left")
    return joined.withColumn(column, F.coalesce("alias_end", column)).drop("alias", "alias_end")
