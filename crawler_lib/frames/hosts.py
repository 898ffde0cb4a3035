"""The new rows of the hosts that a round touched. Each source of news is a few columns keyed by host."""

from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frames.columns import HOST_COLUMNS, among, instant, struct_of
from crawler_lib.records.vocabulary import SILENCE, Status


def frontier_news(changes: DataFrame) -> DataFrame:
    def is_queued(name: str) -> Column:
        return F.col(name).eqNullSafe(Status.QUEUED).cast("long")

    is_deleted = F.col("status") == Status.DELETED
    return changes.select(
        "host",
        "domain",
        (F.col("old_status").isNull().cast("long") - is_deleted.cast("long")).alias("more_known"),
        (is_queued("status") - is_queued("old_status")).alias("more_queued"),
        "more_revisits",
        "more_rank",
        (F.col("depth") == 0).alias("has_seed"),
    )


def harvest_news(documents: DataFrame, earlier_texts: DataFrame, most_rows: int) -> DataFrame:
    """A page is fresh if it is the crawl's first with its gist."""
    first_visits = documents.where(F.col("pattern").isNotNull() & F.col("change").isNull())
    pages = first_visits.select("host", "pattern", "gist", "fetched_at")
    seen = among(earlier_texts.select("gist"), pages.select("gist"), most_rows)
    sightings = pages.unionByName(seen, allowMissingColumns=True)
    first = F.row_number().over(Window.partitionBy("gist").orderBy(F.asc_nulls_first("fetched_at"), "host")) == 1
    judged = sightings.withColumn("is_fresh", first & F.col("gist").isNotNull()).where(F.col("host").isNotNull())
    sums = judged.groupBy("host", "pattern").agg(F.count("*").alias("pages"), F.count_if("is_fresh").alias("fresh"))
    return sums.select("host", F.struct("pattern", "pages", "fresh").alias("harvest"))


def fetcher_news(snapshots: DataFrame) -> DataFrame:
    return snapshots.select("state.host", "step", "state")


def errand_news(snapshots: DataFrame) -> DataFrame:
    """Every snapshot of a host repeats its outbox, so errands are gathered as a set."""
    return snapshots.select(F.explode("outbox").alias("errand")).select("errand.host", "errand.domain", "errand")


def lost_slot_news(assignments: DataFrame, quiet_at: float) -> DataFrame:
    """Nobody knows when a slot that died made its last requests, so its hosts rest from when it surely had."""
    return assignments.select("state.host", instant(quiet_at).alias("quiet_at"))


def absence_news(hosts: DataFrame, until: float) -> DataFrame:
    """The hosts of a region that is down step aside, so that the crawl can go on without them, or end as waiting."""
    return hosts.select("host", instant(until).alias("absent_until"))


def updated_hosts(
    news: list[DataFrame],
    hosts: DataFrame,
    *,
    now: float,
    round_number: int,
    delay_s: float,
    outage: bool,
    most_rows: int,
) -> DataFrame:
    stored = among(hosts, reduce(DataFrame.union, (part.select("host") for part in news)), most_rows)
    stored = stored.select("host", F.lit(0).cast("long").alias("step"), struct_of(HOST_COLUMNS).alias("state"))
    everything = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), news, stored)
    empty = {
        "domain": F.lit(None).cast("string"),
        "errand": F.get(F.col("state.errands"), F.lit(-1)),
        "harvest": F.get(F.col("state.yields"), F.lit(-1)),
        **dict.fromkeys(("quiet_at", "absent_until"), F.lit(None).cast("timestamp")),
    }
    everything = everything.withColumns({name: none for name, none in empty.items() if name not in everything.columns})
    sums = everything.groupBy("host").agg(
        F.max_by("state", "step").alias("state"),
        F.max("domain").alias("domain"),
        *(F.coalesce(F.sum(name), F.lit(0)).alias(name.replace(".", "_")) for name in _SUMMED),
        F.count_if("has_seed").alias("seeds"),
        F.collect_list("harvest").alias("harvests"),
        F.collect_set("errand").alias("new_errands"),
        F.max("quiet_at").alias("quiet_at"),
        F.max("absent_until").alias("absent_until"),
    )
    columns = {name: _kept(name) for name in HOST_COLUMNS} | {
        "host": F.col("host"),
        "domain": F.coalesce("state.domain", "domain"),
        "seeded": _kept("seeded") | (F.col("seeds") > 0),
        "known": _kept("known") + F.col("more_known"),
        "queued": _kept("queued") + F.col("more_queued"),
        "revisits": _kept("revisits") + F.col("more_revisits"),
        "rank": _kept("rank") + F.col("more_rank"),
        "pages": _kept("pages") + F.col("harvest_pages"),
        "fresh": _kept("fresh") + F.col("harvest_fresh"),
        "yields": F.concat(_kept("yields"), "harvests"),
        "errands": F.concat(_kept("errands"), "new_errands"),
        "next_allowed_at": F.greatest("state.next_allowed_at", _after_delay(F.col("quiet_at"), delay_s)),
        "last_request_at": F.greatest("state.last_request_at", "quiet_at"),
        "last_round": F.lit(round_number).cast("long"),
    }
    if outage or any("absent_until" in part.columns for part in news):
        # One failure stays, so that the same hosts cannot prove an outage twice: they may really be down.
        wronged = F.col("state.last_error").isin(*SILENCE) & (F.col("absent_until").isNotNull() | outage)
        rested_at = F.greatest(_after_delay(instant(now), delay_s), _after_delay(F.col("quiet_at"), delay_s))
        for name, pardon in (("failures", F.lit(1)), ("next_allowed_at", rested_at)):
            columns[name] = F.when(wronged, pardon).otherwise(columns[name])
    rows = sums.select(*(value.alias(name) for name, value in columns.items()), "absent_until")
    return rows.withColumn("due_at", _due_at(now)).drop("absent_until")


def without_urls(hosts: DataFrame) -> DataFrame:
    """After an erasure, since these two can spell out a path."""
    return hosts.withColumns({"failing_url": F.lit(None).cast("string"), "yields": F.slice("yields", 1, 0)})


def repaired(hosts: DataFrame) -> DataFrame:
    possible = F.greatest(F.least("queued", "known"), F.lit(0))
    return hosts.dropna(subset="host").dropDuplicates(["host"]).withColumn("queued", possible)


_AT_FIRST = {
    **dict.fromkeys(("robots", "tdm", "errands", "yields"), "array()"),
    **dict.fromkeys(("failures", "refused", "feeds", "known", "queued", "revisits", "rank", "pages", "fresh"), "0"),
    "seeded": "false",
}
_SUMMED = ("more_known", "more_queued", "more_revisits", "more_rank", "harvest.pages", "harvest.fresh")


def _kept(name: str) -> Column:
    """A column of the host's latest state, or its value for a new host."""
    return F.expr(f"coalesce(state.{name}, {_AT_FIRST.get(name, 'null')})")


def _after_delay(moment: Column, least_delay_s: float) -> Column:
    return F.timestamp_seconds(moment.cast("double") + F.greatest("state.delay_s", F.lit(least_delay_s)))


def _due_at(now: float) -> Column:
    """When the host next has something to do. A host that nothing happens to keeps its time, and so moves up."""
    has_errands, has_urls = F.size("errands") > 0, F.col("queued") > 0
    passed_over = F.when(F.col("demand") == 0, instant(now))  # else it would keep its place in every plan
    rested_at = F.greatest(F.coalesce("next_allowed_at", instant(now)), passed_over, "absent_until")
    return F.when(has_errands, rested_at).when(has_urls, F.greatest(rested_at, "closed_until"))
