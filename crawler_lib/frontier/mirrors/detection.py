"""Hosts that copy another, and their URLs that need no request."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.tables.columns import is_revisit

LEAST_PAGES = 10
LEAST_SHARE = 0.8
SAMPLE_ONE_IN = 20  # these are still fetched, so that a host that stops copying is noticed


def mirrors(pages: DataFrame, hosts: DataFrame) -> DataFrame:
    """The rows of `mirrors`.

    Of the hosts that share pages, the original is a seeded one, then the largest, then the shortest name.
    """
    standing = F.struct(~F.col("seeded"), -F.col("known"), F.length("host"), "host").alias("standing")
    pages = pages.select("host", _path().alias("path"), "text_hash", "shape")
    marks = F.create_map(F.lit("content"), F.col("text_hash"), F.lit("links"), F.col("shape").cast("string"))
    marked = pages.select("host", F.explode(marks).alias("seen_by", "mark")).dropna().distinct()
    marked = marked.join(hosts.select("host", standing), "host", "inner")
    copies = marked.withColumn("original", F.min("standing").over(Window.partitionBy("seen_by", "mark"))["host"])
    pairs = copies.where(F.col("host") != F.col("original")).groupBy("host", "original", "seen_by").count()
    place = F.row_number().over(Window.partitionBy("host", "seen_by").orderBy(F.desc("count"), "original"))
    pairs = pairs.where(F.col("count") >= LEAST_PAGES).withColumn("place", place).where("place = 1")

    # Two large sites are fetched in different orders, so only the paths that both have given can be compared.
    theirs = pages.select(F.col("host").alias("original"), "path", F.lit(True).alias("in_both")).distinct()
    own = pairs.join(pages.select("host", "path"), "host", "inner").join(theirs, ["original", "path"], "left")
    compared = F.when(F.count("in_both") >= F.col("count"), F.count("in_both")).otherwise(F.count("*"))
    shares = own.groupBy("host", "original", "seen_by", "count").agg((F.col("count") / compared).alias("share"))
    found = F.struct(F.col("seen_by") == "content", F.col("count").alias("pages"), "share", "original", "seen_by")
    best = shares.where(F.col("share") >= LEAST_SHARE).groupBy("host").agg(F.max(found).alias("it"))
    return best.select("host", "it.original", "it.seen_by", "it.pages", "it.share")


def with_copies_marked(frontier: DataFrame, known_mirrors: DataFrame, originals: DataFrame) -> DataFrame:
    """Give a mirror's queued URL the reason `mirror` if the original has the same path, parsed or queued.

    `originals` are rows of the frontier that include the originals'.
    Two sites of one template can have the same links and other texts, so links alone cost a host no page.
    """
    pairs = F.broadcast(known_mirrors.where(F.col("seen_by") == "content").select("host", "original"))
    at_originals = originals.where(F.col("status").isin(Status.QUEUED, Status.PARSED))
    twins = at_originals.select(F.col("host").alias("original"), _path().alias("path")).join(pairs, "original", "inner")
    twins = twins.select("host", "path", F.lit(True).alias("has_twin")).distinct()
    spared = (F.col("depth") == 0) | is_revisit() | (F.pmod("key_lo", F.lit(SAMPLE_ONE_IN)) == 0)
    is_copy = F.col("has_twin") & (F.col("status") == Status.QUEUED) & ~spared
    rows = frontier.join(pairs, "host", "left_semi").withColumn("path", _path()).join(twins, ["host", "path"], "left")
    marked = rows.withColumn("reason", F.when(is_copy, Reason.MIRROR).otherwise(F.col("reason")))
    return frontier.join(pairs, "host", "left_anti").unionByName(marked.select(frontier.columns))


def _path() -> Column:
    return F.regexp_replace("url", r"^\w+://[^/]*", "")
