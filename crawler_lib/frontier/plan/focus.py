"""The plan of a focused crawl: hosts and URLs go by their estimates, and a share of each round by lot."""

import math

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import Status, Via
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import KEY, is_revisit

EXPLORED_SHARE = 0.1
HUB_WORTH = 0.25  # of a wanted page
UNKNOWN = 0.05  # the worth of a URL that was found since the last lesson
URLS_THAT_RATE_A_HOST = 20
ROUNDS_FOR_A_BUDGET = 12
FIRST_ROUND_URLS = 200
LEAST_ROUND_URLS = 20
# What is added to a worth, which is at most 1, to put a URL or a host ahead.
_BY_LOT = 1.0
_ASKED_FOR = 2.0


def with_worth(frontier: DataFrame, estimates: DataFrame) -> DataFrame:
    """Add each URL's `worth`. Seeds go first, and so do the targets of redirects, whose sources were chosen."""
    worth = F.col("wanted") + HUB_WORTH * F.col("hub") * (1 - F.col("wanted"))
    rows = frontier.join(estimates.select(*KEY, worth.alias("worth")), KEY, "left")
    is_asked_for = (F.col("depth") == 0) | (F.col("found_via") == Via.REDIRECT)
    return rows.withColumn("worth", F.coalesce("worth", F.lit(UNKNOWN)) + F.when(is_asked_for, _ASKED_FOR).otherwise(0))


def with_host_priorities(due: DataFrame, frontier: DataFrame, settings: Settings, horizon: float) -> DataFrame:
    """Add `priority`: the mean worth of a host's best URLs. With revisits, it grows with the wait."""
    new = frontier.where((F.col("status") == Status.QUEUED) & ~is_revisit())
    best = new.withColumn("place", F.row_number().over(Window.partitionBy("host").orderBy(F.desc("worth"))))
    worth = best.where(F.col("place") <= URLS_THAT_RATE_A_HOST).groupBy("host").agg(F.avg("worth").alias("worth"))
    hosts = due.join(worth, "host", "left")
    waited_rounds = (F.lit(horizon) - F.col("due_at").cast("double")) / settings.round_s
    explored = EXPLORED_SHARE * settings.hosts_per_slot / max(due.count(), 1)
    ahead = (
        F.when(F.size("errands") > 0, _ASKED_FOR)
        .when(_lot("host", horizon) < min(explored, EXPLORED_SHARE), _BY_LOT)
        .when(F.col("revisits") > 0, waited_rounds / 10)
        .otherwise(0)
    )
    return hosts.withColumn("priority", F.coalesce("worth", F.lit(0.0)) + ahead)


def most_new_urls(pages: int, max_pages: int | None, queued: int) -> int:
    """A round is small enough to be learned from before the next, and leaves URLs to choose among."""
    most = max(min(pages, queued // 2), FIRST_ROUND_URLS)
    return min(most, max(math.ceil(max_pages / ROUNDS_FOR_A_BUDGET), LEAST_ROUND_URLS)) if max_pages else most


def url_priority(taken_share: float, now: float) -> Column:
    """For URLs with their `worth`, and their hosts' `quota` and `queued`. The round takes `taken_share` of them all."""
    explored = EXPLORED_SHARE * F.least(F.lit(taken_share), F.col("quota") / F.greatest("queued", F.lit(1)))
    plausibility = F.col("score") * (1 + F.col("depth"))  # under 1 for what looks like a file, or like a trap
    return plausibility * (F.col("worth") + F.when(_lot("key_hi", now) < explored, _BY_LOT).otherwise(0))


def _lot(column: str, now: float) -> Column:
    """A number from 0 to 1, which is drawn anew in each round."""
    return F.pmod(F.xxhash64(column, F.lit(now)), F.lit(1 << 40)) / (1 << 40)
