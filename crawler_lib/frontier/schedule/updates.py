"""The schedule step's changes to the frontier. Each function sets `touched` on the rows that it changes."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier import recrawl
from crawler_lib.frontier.order import keep_score
from crawler_lib.frontier.requeue import REVISITABLE
from crawler_lib.records.vocabulary import Exclusion, Kind, Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import KEY, QUANTILE_ERROR, instant, where_true

RANK_PRECISION = 0.05  # a smaller move is not worth rewriting the row
ROOM = 0.1  # of a full frontier is cleared, so that the next round does not find it full again
_COPIES = (Exclusion.SAME_TEXT, Exclusion.SAME_TARGET, Exclusion.NEAR_DUPLICATE)


def untouched(frontier: DataFrame) -> DataFrame:
    return frontier.withColumn("touched", F.lit(False))


def with_ranks(rows: DataFrame, ranks: DataFrame) -> DataFrame:
    rows = rows.join(ranks.select(*KEY, F.col("rank").alias("new_rank")), KEY, "left")
    is_close = F.abs(F.col("new_rank") - F.col("rank")) <= RANK_PRECISION * F.col("rank")
    moved = F.col("new_rank").isNotNull() & ~F.coalesce(is_close, F.lit(False))
    return rows.withColumns(where_true(moved, {"rank": F.col("new_rank"), "touched": F.lit(True)})).drop("new_rank")


def with_duplicates(rows: DataFrame, duplicates: DataFrame) -> DataFrame:
    copies = duplicates.where(F.col("exclusion").isin(*_COPIES)).select(*KEY, F.lit(True).alias("is_copy"))
    is_copy = F.col("is_copy").isNotNull()
    marked = where_true(is_copy != F.col("duplicate"), {"duplicate": is_copy, "touched": F.lit(True)})
    return rows.join(copies, KEY, "left").withColumns(marked).drop("is_copy")


def with_revisits(rows: DataFrame, settings: Settings, now: float) -> DataFrame:
    """Moves URLs between the layers, and queues those that are due. `due_epoch_s` is when the others will be."""
    assert settings.recrawl_days
    thresholds = recrawl.layer_thresholds(rows, settings, settings.recrawl_days)
    layer = recrawl.layer(thresholds)
    rows = rows.withColumns({"layer": layer, "touched": F.col("touched") | (layer != F.col("layer"))})
    rows = rows.withColumn("period_days", recrawl.period_days(thresholds, settings.recrawl_days))
    due_epoch_s = F.when(F.expr(REVISITABLE), recrawl.due_epoch_s(settings.recrawl_days, settings.round_s))
    queued = recrawl.queued_again() | {"scheduled_at": instant(now), "touched": F.lit(True), "due_epoch_s": F.lit(None)}
    return rows.withColumn("due_epoch_s", due_epoch_s).withColumns(where_true(F.col("due_epoch_s") <= now, queued))


def with_evictions(rows: DataFrame, excess: int, most_queued: int) -> DataFrame:
    """Deletes never-fetched pages of low keep score. Their links stay in `documents`, and can bring them back."""
    never_fetched = (F.col("status") == Status.QUEUED) & F.coalesce("fetched_at", "scheduled_at").isNull()
    may_go = never_fetched & (F.col("depth") > 0) & (F.col("kind") == Kind.PAGE)
    scores = rows.where(may_go).select(keep_score().alias("keep")).localCheckpoint()
    count = scores.count()
    if not count:
        return rows
    excess += int(ROOM * most_queued)
    (threshold,) = scores.approxQuantile("keep", [min((excess - 0.5) / count, 1)], QUANTILE_ERROR)
    gone = recrawl.verdict_columns(Reason.FRONTIER_FULL) | {"touched": F.lit(True)}
    return rows.withColumns(where_true(may_go & (keep_score() <= threshold), gone))
