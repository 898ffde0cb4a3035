"""What comes first: among hosts, among URLs that were never fetched, and among revisits. Higher is sooner."""

import math

from pyspark.sql import Column
from pyspark.sql import functions as F

from crawler_lib.frontier.recrawl import daily_score, floored_rank
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import with_tie_break
from crawler_lib.web.change_rate import DAY_S
from crawler_lib.web.rank import LEAST_RANK

FIRST = 1e30


def host_priority(settings: Settings, horizon: float) -> Column:
    """A host's priority. It grows with the wait, so that no host starves."""
    waited_s = F.lit(horizon) - F.col("due_at").cast("double")
    if settings.order == "best-first":
        return waited_s * (1 + F.sqrt(F.greatest("rank", F.lit(0.0))))
    return waited_s / pace_s(settings) if settings.order == "efficiency" else waited_s


def pace_s(settings: Settings) -> Column:
    """What one request to a host takes, with the rest after it."""
    return F.coalesce("delay_s", F.lit(settings.delay_s)) + F.coalesce("latency_s", F.lit(0.0)) + 0.001


def new_url_priority(order: str) -> Column:
    """The priority of a URL that was never fetched.

    `score` falls with depth. It is far lower for what looks like a file, and negative for a suspect of a trap.
    """
    score = F.col("score")
    steps = 1 + F.col("depth")
    if order == "best-first":
        return F.when(F.col("depth") == 0, FIRST).otherwise(_importance())
    if order == "depth-first":
        return score * steps * steps
    return score if order == "breadth-first" else score * steps * (1 + 0.001 / steps) / F.col("pace_s")


def crawl_score(settings: Settings, now: float) -> Column:
    """A revisit's priority.

    Rank squared, times change frequency, times age. A revisit that has waited a whole cycle goes ahead of all.
    """
    age_days = (F.lit(now) - F.coalesce("checked_at", "scheduled_at").cast("double")) / DAY_S
    waited_days = (F.lit(now) - F.col("scheduled_at").cast("double")) / DAY_S
    score = daily_score() * F.greatest(age_days, F.lit(1 / DAY_S))
    return F.when(waited_days >= (settings.recrawl_days or math.inf), FIRST * waited_days).otherwise(score)


def keep_score() -> Column:
    """A never-fetched URL's claim to stay in a full frontier. The lowest are evicted."""
    return with_tie_break(_importance() / (1 + F.col("attempts")))


def _importance() -> Column:
    """A URL's score weighted by its rank. URLs without a rank come last, the shallowest first."""
    ranked = F.when(F.col("rank").isNotNull(), floored_rank() * (1 + F.col("depth")))
    return F.col("score") * F.coalesce(ranked, F.lit(LEAST_RANK))
