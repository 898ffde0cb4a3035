"""Limits a round to the best URLs of all its hosts, when it cannot take all that they could serve."""

import math
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.tables.columns import QUANTILE_ERROR, is_revisit, with_tie_break


class Limits(NamedTuple):
    """The most URLs that a round may take, in all and never fetched. None is no limit."""

    urls: int | None = None
    new_urls: int | None = None


def places(new: int, revisits: int, limits: Limits, new_url_share: float) -> tuple[int, int]:
    """How many new URLs and how many revisits a round takes. What one leaves of its share goes to the other."""
    new = new if limits.new_urls is None else min(new, limits.new_urls)
    if limits.urls is None:
        return new, revisits
    new = min(new, max(math.ceil(new_url_share * limits.urls), limits.urls - revisits))
    return new, min(revisits, limits.urls - new)


def within_limits(servable: DataFrame, limits: Limits, new_url_share: float) -> Column | None:
    """A condition on `priority`, from its quantiles and with no sort. None where every URL gets a place."""
    priority = with_tie_break(F.col("priority"))
    scores = servable.select(is_revisit().alias("revisit"), priority.alias("score")).localCheckpoint()
    counts = {row.revisit: row["count"] for row in scores.groupBy("revisit").count().collect()}
    waiting = (counts.get(False, 0), counts.get(True, 0))
    taken = places(*waiting, limits, new_url_share)
    if taken == waiting:
        return None

    def threshold(revisit: bool) -> float:
        if taken[revisit] in (0, waiting[revisit]):
            return -math.inf if taken[revisit] else math.inf
        share_below = (waiting[revisit] - taken[revisit] + 0.5) / waiting[revisit]
        return scores.where(F.col("revisit") == revisit).approxQuantile("score", [share_below], QUANTILE_ERROR)[0]

    return priority >= F.when(is_revisit(), threshold(True)).otherwise(threshold(False))
