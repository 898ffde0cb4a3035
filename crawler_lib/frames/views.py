"""The views that `Crawl.table` serves."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frames.columns import KEY
from crawler_lib.records.vocabulary import Status


def current_documents(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    """The document of each URL's last fetch, at the depth that the URL has now."""
    current = frontier.where(F.col("status").isin(Status.PARSED, Status.REDIRECTED))
    current = current.select(*KEY, F.col("fetch_round").alias("round"), "depth", F.col("url").alias("known_as"))
    return documents.drop("depth").join(current, [*KEY, "round"], "inner")


def links(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    pages = current_documents(documents, frontier).withColumn("link", F.explode("links"))
    return pages.select(
        F.col("known_as").alias("source"),
        F.col("link.url").alias("target"),
        F.col("link.text").alias("anchor"),
        (F.col("link.nofollow") | F.array_contains("directives", "nofollow")).alias("nofollow"),
        (F.col("status") == Status.REDIRECTED).alias("redirect"),
        "round",
    )


def dead_letters(frontier: DataFrame) -> DataFrame:
    failed = frontier.where(F.col("status") == Status.FAILED)
    return failed.select("url", "host", "reason", "attempts", "http_status", "fetched_at", "found_on")
