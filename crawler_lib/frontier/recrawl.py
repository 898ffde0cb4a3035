"""How often each URL changes, which layer it is in, and when it is due again."""

import math
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import Kind, Layer
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import with_tie_break
from crawler_lib.web.change_rate import DAY_S
from crawler_lib.web.rank import LEAST_RANK
from crawler_lib.web.status import Event, verdict_for

SEGMENTS = 12
RARE_CYCLES = 4  # between two visits to a duplicate, or to a URL that gave no page
# Changes a day
UNKNOWN_RATE = 0.7  # what the estimate gives for no visit
LEAST_RATE = 1 / 365
REALTIME_RATE = 0.5
REALTIME_LISTING_RATE = 2.0


class Thresholds(NamedTuple):
    """The least daily score of each layer. None, or a missing entry, closes that layer."""

    realtime: float | None
    every: dict[int, float]  # for a visit every 1, 2, 4... days


def floored_rank() -> Column:
    return F.greatest(F.coalesce("rank", 1 / (1 + F.col("depth"))), F.lit(LEAST_RANK))


def daily_score() -> Column:
    return floored_rank() * floored_rank() * _rate()


def layer_thresholds(frontier: DataFrame, settings: Settings, cycle_days: float) -> Thresholds:
    """Find the layers' thresholds. Each admits a fixed share of the pages, so that the cost is known beforehand.

    Twice the days go with twice the share: between the daily layer and a whole cycle there is then no cliff.
    """
    days = [1, *(2**step for step in range(1, 12) if 1.5 * 2**step <= cycle_days)] if settings.daily_share else []
    shares = [settings.realtime_share + settings.daily_share * step for step in (0, *days)]
    pages = frontier.where(~_is_rare() & (F.col("kind") == Kind.PAGE))
    quantiles = F.percentile_approx(with_tie_break(daily_score()), [max(1 - share, 0.0) for share in shares], 100_000)
    realtime, *others = pages.agg(quantiles).collect()[0][0] or [math.inf] * len(shares)
    return Thresholds(realtime if settings.realtime_share else None, dict(zip(days, others, strict=True)))


def layer(thresholds: Thresholds) -> Column:
    """A URL's recrawl layer. Only a page that changes often is in the real-time layer, whatever its rank."""
    score = with_tie_break(daily_score())
    is_listing = F.col("kind") != Kind.PAGE
    listing = F.when(_rate() >= REALTIME_LISTING_RATE, Layer.REALTIME if thresholds.realtime else Layer.DAILY)
    return (
        F.when(_is_rare(), Layer.BASE)
        .when(is_listing, listing.otherwise(Layer.DAILY))
        .when((score >= F.lit(thresholds.realtime)) & (_rate() >= REALTIME_RATE), Layer.REALTIME)
        .when(score >= F.lit(thresholds.every.get(1)), Layer.DAILY)
        .otherwise(Layer.BASE)
    )


def period_days(thresholds: Thresholds, cycle_days: float) -> Column:
    period = F.when(F.col("layer") != Layer.BASE, min(cycle_days, 1.0)).when(_is_rare(), cycle_days)
    for days, threshold in thresholds.every.items():
        period = period.when(with_tie_break(daily_score()) >= threshold, min(cycle_days, days))
    return period.otherwise(cycle_days)


def due_epoch_s(cycle_days: float, round_s: float) -> Column:
    """When a URL is next due, for rows with `period_days`.

    The period is divided among the segments, and a URL is due at its segment's first turn after its last visit. So a
    missed turn is made up for, and rounds at fixed times do not drift.
    """
    cycle_s = cycle_days * DAY_S
    period_s = F.col("period_days") * DAY_S
    last_s = F.coalesce(F.greatest("scheduled_at", "fetched_at"), "checked_at").cast("double")
    turn_s = F.pmod("key_lo", F.lit(SEGMENTS)) * period_s / SEGMENTS
    rest_s = F.when(_is_rare(), (RARE_CYCLES - 1) * cycle_s).when(F.col("scheduled_at").isNull(), period_s / SEGMENTS)
    from_s = F.coalesce(last_s + F.coalesce(rest_s, F.lit(0.0)), F.lit(0.0))
    in_turn_s = (F.floor((from_s - turn_s) / period_s) + 1) * period_s + turn_s
    next_round_s = F.coalesce(F.col("scheduled_at").cast("double"), last_s) + round_s
    is_urgent = (F.col("layer") == Layer.REALTIME) | (F.col("modified_at").cast("double") > last_s)
    return F.when(is_urgent, F.least(next_round_s, in_turn_s)).otherwise(in_turn_s)


def verdict_columns(outcome: str) -> dict[str, Column]:
    """The `status` and `reason` that an outcome gives, for `withColumns`."""
    return {name: F.lit(value) for name, value in verdict_for(outcome)._asdict().items()}


def queued_again() -> dict[str, Column]:
    """The columns of a URL that is queued again. Its stored copy stays current meanwhile."""
    cleared = {name: F.lit(None) for name in ("next_fetch_at", "final_url")}
    zeroed = {name: F.lit(0) for name in ("attempts", "redirects")}
    return verdict_columns(Event.QUEUED) | cleared | zeroed


def _rate() -> Column:
    return F.greatest(F.coalesce("change_rate", F.lit(UNKNOWN_RATE)), F.lit(LEAST_RATE))


def _is_rare() -> Column:
    return F.col("duplicate") | F.col("sketch").isNull()
