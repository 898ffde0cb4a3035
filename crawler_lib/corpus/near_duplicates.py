"""Near-duplicate texts: candidates from the bands of their signatures, and groups from the confirmed pairs."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.corpus.labels.minhash import BANDS, PLACE_BYTES, PLACES, SIMILARITY_OF_BANDS
from crawler_lib.tables.columns import semi_join, without_scheme

BUCKET_CAP = 5


def bands_for(similarity: float) -> Column:
    """The stored bands, or for a lower similarity twice as many, of half the width."""
    if similarity >= SIMILARITY_OF_BANDS:
        return F.col("bands")
    width = PLACES * PLACE_BYTES // (2 * BANDS)
    halves = (f"xxhash64({number}, substring(signature, {number * width + 1}, {width}))" for number in range(2 * BANDS))
    return F.when(F.col("signature").isNotNull(), F.array(*map(F.expr, halves)))


def candidates(new: DataFrame, old: DataFrame, new_count: int, similarity: float) -> DataFrame:
    """Pairs of texts that share a band. A new text meets only the first few of each bucket, however full it is."""
    bands = bands_for(similarity)
    most_bands = BANDS * new_count * (2 if similarity < SIMILARITY_OF_BANDS else 1)

    def buckets(labels: DataFrame, is_new: bool) -> DataFrame:
        return labels.select(F.explode(bands).alias("band"), "text_hash", F.lit(is_new).alias("is_new"))

    members = buckets(new, True).unionByName(
        semi_join(buckets(old, False), buckets(new, True).select("band"), most_bands)
    )
    earlier = Window.partitionBy("band").orderBy("is_new", "text_hash").rowsBetween(Window.unboundedPreceding, -1)
    firsts = F.array(*(F.nth_value("text_hash", place + 1).over(earlier) for place in range(BUCKET_CAP)))
    met = members.withColumn("firsts", firsts).where("is_new")
    pairs = met.select("text_hash", F.explode(F.array_compact("firsts")).alias("other_hash")).distinct()
    return pairs.where(F.col("text_hash") != F.col("other_hash"))


def with_signatures(pairs: DataFrame, labels: DataFrame, most_pairs: int) -> DataFrame:
    """Add what decides a pair: both texts' signatures, leads and paragraphs."""
    named = pairs.select(F.explode(F.array("text_hash", "other_hash")).alias("text_hash"))
    leads = F.array_compact(F.concat(F.array("lead"), F.coalesce("later_leads", F.array()))).alias("leads")
    own = semi_join(labels.select("text_hash", "signature", leads, "paragraphs"), named, 2 * most_pairs)
    others = own.toDF("other_hash", "other_signature", "other_leads", "other_paragraphs")
    return pairs.join(own, "text_hash", "inner").join(others, "other_hash", "inner")


def both_ways(pairs: DataFrame) -> DataFrame:
    forth = pairs.select("text_hash", "other_hash")
    return forth.union(forth.select("other_hash", "text_hash"))


def first_groups(edges: DataFrame) -> DataFrame:
    """Give each text a provisional group: the least hash among itself and its neighbours."""
    return edges.groupBy("text_hash").agg(F.min(F.least("text_hash", "other_hash")).alias("group_id"))


def joins_between(groups: DataFrame, edges: DataFrame) -> DataFrame:
    """The edges between different groups, as edges of a smaller graph. None is left when the groups are final."""
    ends = edges.join(groups, "text_hash", "inner").join(
        groups.toDF("other_hash", "other_group"), "other_hash", "inner"
    )
    apart = ends.where(F.col("group_id") != F.col("other_group"))
    return apart.select(F.col("group_id").alias("text_hash"), F.col("other_group").alias("other_hash")).distinct()


def regrouped(groups: DataFrame, merged: DataFrame) -> DataFrame:
    """Rename groups to those of the smaller graph, which are in `merged`."""
    renamed = groups.join(merged.toDF("group_id", "new_id"), "group_id", "left")
    return renamed.select("text_hash", F.coalesce("new_id", "group_id").alias("group_id"))


def redirect_pairs(pages: DataFrame, labels: DataFrame) -> DataFrame:
    """Pairs of texts that one URL gave at different times, directly or through temporary redirects."""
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
