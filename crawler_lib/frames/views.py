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


def corpus(documents: DataFrame, frontier: DataFrame, texts: DataFrame) -> DataFrame:
    """Each current text once, under the best of its URLs: one that answers itself, https, then the shortest."""
    pages = current_documents(documents, frontier).where(F.col("text_hash").isNotNull())
    url = F.col("known_as")
    preference = F.struct(F.col("url") != url, ~url.startswith("https"), F.length(url), url)
    best = pages.groupBy("text_hash").agg(
        F.min_by(F.struct(url.alias("url"), "host", "title", "fetched_at"), preference).alias("page")
    )
    return best.join(texts, "text_hash", "inner").select(
        F.col("text_hash").alias("id"), "page.url", "page.host", "page.title", "text", "page.fetched_at"
    )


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
