"""Finds the paragraphs that a host repeats on most of its pages."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

SAMPLE = 200  # texts of a host. Those with the least hashes are a fair sample, and one that changes slowly.
LEAST_TEXTS = 5
LEAST_SHARE = 0.5


def with_changed_repeats(pages: DataFrame, labels: DataFrame) -> DataFrame:
    """The labels whose `repeated` is out of date, with its new value."""
    owners = pages.select("host", "text_hash").distinct()
    of_hosts = owners.join(_host_repeats(owners, labels), "host", "left")
    of_texts = of_hosts.groupBy("text_hash").agg(F.flatten(F.collect_list("repeats")).alias("repeats"))
    rows = labels.join(of_texts, "text_hash", "inner").withColumn("repeats", F.array_intersect("paragraphs", "repeats"))
    changed = rows.where(F.col("repeats") != F.col("repeated"))
    return changed.withColumn("repeated", F.col("repeats")).drop("repeats")


def _host_repeats(owners: DataFrame, labels: DataFrame) -> DataFrame:
    by_host = Window.partitionBy("host")
    sample = owners.withColumn("place", F.row_number().over(by_host.orderBy("text_hash"))).where(f"place <= {SAMPLE}")
    sample = sample.withColumn("texts", F.count("*").over(by_host)).where(f"texts >= {LEAST_TEXTS}")
    paragraphs = sample.join(labels, "text_hash", "inner").select("host", "texts", F.explode("paragraphs").alias("one"))
    counted = paragraphs.groupBy("host", "texts", "one").count()
    repeated = counted.where((F.col("count") >= LEAST_TEXTS) & (F.col("count") > LEAST_SHARE * F.col("texts")))
    return repeated.groupBy("host").agg(F.collect_list("one").alias("repeats"))
