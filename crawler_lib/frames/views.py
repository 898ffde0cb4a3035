"""Each URL's current document, and the URLs that failed."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frames.columns import KEY
from crawler_lib.records.vocabulary import Status


def current_documents(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    """The last good document of each URL, at the depth and rank that the URL has now."""
    current = frontier.where(F.col("read_round").isNotNull())
    current = current.select(*KEY, F.col("read_round").alias("round"), "depth", "rank", F.col("url").alias("known_as"))
    return documents.drop("depth", "rank").join(current, [*KEY, "round"], "inner")


def dead_letters(frontier: DataFrame) -> DataFrame:
    failed = frontier.where(F.col("status") == Status.FAILED)
    return failed.select("url", "host", "reason", "attempts", "http_status", "fetched_at", "found_on")
