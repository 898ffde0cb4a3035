"""Combines a round's fetch outcomes and parse results into new rows of `frontier`."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.recrawl import observed
from crawler_lib.records.vocabulary import NO_ANSWER, UNREADABLE_PDF, Reason, Status
from crawler_lib.tables.columns import KEY, struct_of, where_true

_BY_THE_PARSER = (Reason.META_REFRESH, Reason.PARSER_TIMEOUT, Reason.PARSER_CRASH, Reason.NOT_INCLUDED, *UNREADABLE_PDF)
_COPY = ("text_hash", "parser", "sketch")
_READ = ("status", "reason", "redirect_to", "change", *_COPY)


def last_outcomes(outcomes: DataFrame, outage: bool) -> DataFrame:
    """The last outcome of each URL. During an outage of our own, requests that got no answer are ignored."""
    if outage:
        outcomes = outcomes.where(~F.coalesce(F.col("entry.reason").isin(*NO_ANSWER), F.lit(False)))
    return (
        outcomes.where(~F.col("only_found"))
        .groupBy(*(F.col(f"entry.{name}") for name in KEY))
        .agg(F.max_by("entry", "step").alias("entry"))
        .select("entry.*")
    )


def found_by_fetcher(outcomes: DataFrame) -> DataFrame:
    return outcomes.where("only_found").select("entry.*")


def with_parse_results(entries: DataFrame, documents: DataFrame, has_revisits: bool) -> DataFrame:
    """Give fetched URLs the result of their parse.

    A fetched URL takes its status from its document. Without one it stays `fetched`, which the gate refuses.
    """
    same_request = [*KEY, "fetched_at"]
    rows = entries.join(documents.select(*same_request, struct_of(_READ).alias("read")), same_request, "left")
    fetched = (F.col("status") == Status.FETCHED) & F.col("read").isNotNull()
    # If the parser fails on a new version, the old one stays.
    copy = where_true(fetched & (F.col("read.status") != Status.FAILED), _copy(F.col("fetch_round")))
    rows = rows.withColumns(where_true(fetched, _verdict()) | copy)
    return (observed(rows, F.col("read.change")) if has_revisits else rows).drop("read")


def with_reparse_results(frontier: DataFrame, documents: DataFrame) -> DataFrame:
    """The new rows of the URLs whose current or failed document was parsed again. `documents` have their `round`."""
    parser_failed = (F.col("status") == Status.FAILED) & F.col("reason").isin(*_BY_THE_PARSER)
    of_bodies = documents.where((F.col("status") != Status.REDIRECTED) | F.col("reason").isNotNull())
    reads = of_bodies.groupBy(*KEY).agg(F.collect_list(F.struct("round", *_READ)).alias("reads"))

    def of_round(name: str) -> Column:
        return F.get(F.filter("reads", lambda one: one["round"] == F.col(name)), 0)

    last, current = of_round("fetch_round"), of_round("read_round")
    read = F.coalesce(F.when(parser_failed & (last["status"] != Status.FAILED), last), current)
    rows = frontier.join(reads, KEY, "inner").withColumn("read", read).where(F.col("read").isNotNull())
    from_parser = (F.col("status") == Status.PARSED) | F.col("reason").isin(*_BY_THE_PARSER)
    copy, verdict = _copy(F.col("read.round")), _verdict()
    copy["body_hash"] = verdict.pop("body_hash")
    return rows.withColumns(where_true(from_parser, verdict) | copy).drop("read", "reads")


def _verdict() -> dict[str, Column]:
    """The columns that a parse result sets. With a null `body_hash`, the next visit always downloads and parses."""
    return {
        "status": F.col("read.status"),
        "reason": F.col("read.reason"),
        "final_url": F.coalesce("read.redirect_to", "final_url"),
        "body_hash": F.when(F.col("read.status") == Status.PARSED, F.col("body_hash")),
    }


def _copy(read_round: Column) -> dict[str, Column]:
    return {"read_round": read_round} | {name: F.col(f"read.{name}") for name in _COPY}


def replaced_texts(old: DataFrame, new: DataFrame, round_number: int) -> DataFrame:
    """The rows of `replacements`, from the stored documents and those that were parsed again."""
    same_request = [*KEY, "round", "fetched_at"]
    pairs = old.select(*same_request, "url", F.col("text_hash").alias("old_text_hash")).join(
        new.select(*same_request, "text_hash"), same_request, "inner"
    )
    return pairs.where(~F.col("text_hash").eqNullSafe(F.col("old_text_hash"))).select(
        *KEY,
        "url",
        F.lit(round_number).cast("long").alias("round"),
        F.col("round").alias("document_round"),
        "old_text_hash",
    )
