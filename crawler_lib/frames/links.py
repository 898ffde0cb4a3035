"""The views of the link graph."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frames.aliases import aliases, redirect_ends, resolved
from crawler_lib.frames.columns import without_scheme
from crawler_lib.frames.views import current_documents
from crawler_lib.records.vocabulary import Kind, Status


def links(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    pages = current_documents(documents.where(F.col("kind") == Kind.PAGE), frontier)
    return pages.withColumn("link", F.explode("links")).select(
        F.col("known_as").alias("source"),
        F.col("link.url").alias("target"),
        F.col("link.text").alias("anchor"),
        F.col("link.context").alias("context"),
        (F.col("link.nofollow") | F.array_contains("directives", "nofollow")).alias("nofollow"),
        (F.col("status") == Status.REDIRECTED).alias("redirect"),
        "round",
    )


def anchors(documents: DataFrame, frontier: DataFrame, duplicates: DataFrame) -> DataFrame:
    """They come from the sources alone, so a target has them even if it was never fetched."""
    rows = resolved(_written_links(documents, frontier), "target", aliases(frontier, duplicates))
    rows = _with_target(rows, frontier.select("url"), "left").withColumn("target", F.coalesce("url", "target"))
    return rows.select("target", "source", "anchor", "context", "nofollow", "linked_as")


def broken_links(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    broken = frontier.where(F.col("status").isin(Status.GONE, Status.FAILED))
    rows = resolved(_written_links(documents, frontier), "target", redirect_ends(frontier))
    rows = _with_target(rows, broken.select("url", "status", "reason", "http_status", "fetched_at"), "inner")
    return rows.select("source", "linked_as", "anchor", "target", "status", "reason", "http_status", "fetched_at")


def _written_links(documents: DataFrame, frontier: DataFrame) -> DataFrame:
    return links(documents, frontier).where(~F.col("redirect")).withColumn("linked_as", F.col("target"))


def _with_target(rows: DataFrame, urls: DataFrame, how: str) -> DataFrame:
    return rows.join(urls, without_scheme("target") == without_scheme("url"), how)
