"""Chooses one capture for each URL of an import, and only one that the crawl lacks."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import Reason
from crawler_lib.tables.columns import ENTRY_COLUMNS, KEY, among, host_suffixes, struct_of


def without_blocked(captures: DataFrame, names: DataFrame) -> DataFrame:
    """Leave out the hosts of the block list, whose column is `name`, with their subdomains."""
    suffixes = captures.select("host").distinct().select("host", F.explode(host_suffixes()).alias("name"))
    return captures.join(suffixes.join(names, "name", "left_semi").select("host"), "host", "left_anti")


def chosen_by_file(captures: DataFrame, frontier: DataFrame, most_rows: int) -> DataFrame:
    """For each `file` of pages, the `number` of each row to keep, with the URL's `stored` row if there is one.

    A whole page beats a redirect or an error, and then the latest wins. Of those, only a page replaces what the crawl
    has: an older copy, or an outcome that never gave one. What robots.txt has closed to the crawl stays out.
    """
    is_page = F.col("body_hash").isNotNull()
    best = Window.partitionBy(*KEY).orderBy(F.desc(is_page), F.desc("fetched_at"), "body_hash", "file", "number")
    rows = captures.withColumn("place", F.row_number().over(best)).where("place = 1")
    known = among(frontier, captures.select(*KEY), most_rows).select(*KEY, struct_of(ENTRY_COLUMNS).alias("stored"))
    is_newer = F.col("fetched_at") > F.col("stored.fetched_at")
    never_had_a_copy = F.col("stored.changed_at").isNull()
    is_closed = F.col("stored.reason").isin(Reason.ROBOTS_TXT, Reason.FORGOTTEN)
    is_news = (F.col("stored").isNull() | (is_page & (is_newer | never_had_a_copy))) & ~F.coalesce(
        is_closed, F.lit(False)
    )
    chosen = rows.join(known, KEY, "left").where(is_news)
    return chosen.groupBy("file").agg(F.collect_list(F.struct("number", "stored")).alias("chosen"))
