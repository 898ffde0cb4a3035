"""The new rows of the hosts that a round touched. Each source of updates is a few columns keyed by host."""

from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.records.vocabulary import NO_ANSWER, Status
from crawler_lib.tables.columns import HOST_COLUMNS, among, among_far_more, instant, struct_of


def frontier_updates(changes: DataFrame) -> DataFrame:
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


def yield_updates(documents: DataFrame, earlier_texts: DataFrame, most_rows: int) -> DataFrame:
    """Count each host's pages and fresh pages by URL pattern. A page is fresh if it is the first with its gist."""
    first_visits = documents.where(F.col("pattern").isNotNull() & F.col("change").isNull())
    pages = first_visits.select("host", "pattern", "gist", "fetched_at")
    seen = among_far_more(earlier_texts.select("gist"), pages.select("gist"), most_rows)
    occurrences = pages.unionByName(seen, allowMissingColumns=True)
    first = F.row_number().over(Window.partitionBy("gist").orderBy(F.asc_nulls_first("fetched_at"), "host")) == 1
    judged = occurrences.withColumn("is_fresh", first & F.col("gist").isNotNull()).where(F.col("host").isNotNull())
    sums = judged.groupBy("host", "pattern").agg(F.count("*").alias("pages"), F.count_if("is_fresh").alias("fresh"))
    return sums.select("host", F.struct("pattern", "pages", "fresh").alias("new_yield"))


def folder_updates(folders: DataFrame) -> DataFrame:
    return folders.select("host", F.col("folder").alias("new_folder"))


def refresh_updates(refreshed: DataFrame) -> DataFrame:
    """The hosts of refreshed URLs read their robots.txt and their other files again."""
    return refreshed.select("host", F.lit(True).alias("is_refreshed")).distinct()


def fetcher_updates(snapshots: DataFrame) -> DataFrame:
    return snapshots.select("state.host", "step", "state")


def file_request_updates(snapshots: DataFrame) -> DataFrame:
    """The file requests for hosts in other slots. Snapshots repeat them, so they are later collected as a set."""
    return snapshots.select(F.explode("outbox").alias("file_request")).select(
        "file_request.host", "file_request.domain", "file_request"
    )


def lost_slot_updates(assignments: DataFrame, quiet_at: float) -> DataFrame:
    """Rest the hosts of a slot that died from `quiet_at`, since the time of its last requests is unknown."""
    return assignments.select("state.host", instant(quiet_at).alias("quiet_at"))


def absent_region_updates(hosts: DataFrame, until: float) -> DataFrame:
    """Postpone the hosts of a region that is down, so that the crawl can go on without them or end as waiting."""
    return hosts.select("host", instant(until).alias("absent_until"))


def updated_hosts(
    updates: list[DataFrame],
    hosts: DataFrame,
    *,
    now: float,
    round_number: int,
    delay_s: float,
    outage: bool,
    most_rows: int,
) -> DataFrame:
    stored = among(hosts, reduce(DataFrame.union, (part.select("host") for part in updates)), most_rows)
    sums = _summed(updates, stored) if len(updates) > 1 else _summed_counts(updates[0], stored)
    columns = {name: _kept(name) for name in HOST_COLUMNS} | {
        "host": F.col("host"),
        "domain": F.coalesce("state.domain", "domain"),
        "seeded": _kept("seeded") | (F.col("seeds") > 0),
        "known": _kept("known") + F.col("more_known"),
        "queued": _kept("queued") + F.col("more_queued"),
        "revisits": _kept("revisits") + F.col("more_revisits"),
        "rank": _kept("rank") + F.col("more_rank"),
        "pages": _kept("pages") + F.col("new_yield_pages"),
        "fresh": _kept("fresh") + F.col("new_yield_fresh"),
        "yields": F.concat(_kept("yields"), "new_yields"),
        "errands": F.concat(_kept("errands"), "new_file_requests"),
        "next_allowed_at": F.greatest("state.next_allowed_at", _after_delay(F.col("quiet_at"), delay_s)),
        "last_request_at": F.greatest("state.last_request_at", "quiet_at"),
        "last_round": F.lit(round_number).cast("long"),
    }
    if any("new_folder" in part.columns for part in updates):
        columns["folders"] = F.array_union(F.coalesce("state.folders", F.array()), "new_folders")
    if any("is_refreshed" in part.columns for part in updates):
        for name in ("robots", "tdm", "licenses"):
            expired = F.transform(columns[name], lambda copy: copy.withField("expires_epoch_s", F.lit(now)))
            columns[name] = F.when(F.col("is_refreshed"), expired).otherwise(columns[name])
    if outage or any("absent_until" in part.columns for part in updates):
        # One failure stays, so that the same hosts cannot prove an outage twice: they may really be down.
        hit_by_outage = F.col("state.last_error").isin(*NO_ANSWER) & (F.col("absent_until").isNotNull() | outage)
        rested_at = F.greatest(_after_delay(instant(now), delay_s), _after_delay(F.col("quiet_at"), delay_s))
        for name, reset in (("failures", F.lit(1)), ("next_allowed_at", rested_at)):
            columns[name] = F.when(hit_by_outage, reset).otherwise(columns[name])
    rows = sums.select(*(value.alias(name) for name, value in columns.items()), "absent_until")
    return rows.withColumn("due_at", _due_at(now)).drop("absent_until")


def _summed(updates: list[DataFrame], stored: DataFrame) -> DataFrame:
    """One row for each host, with its latest `state` and the sum of its updates."""
    stored = stored.select("host", F.lit(0).cast("long").alias("step"), struct_of(HOST_COLUMNS).alias("state"))
    everything = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), updates, stored)
    empty = {
        **dict.fromkeys(("domain", "new_folder"), F.lit(None).cast("string")),
        "file_request": F.get(F.col("state.errands"), F.lit(-1)),
        "new_yield": F.get(F.col("state.yields"), F.lit(-1)),
        "is_refreshed": F.lit(False),
        **dict.fromkeys(("quiet_at", "absent_until"), F.lit(None).cast("timestamp")),
    }
    everything = everything.withColumns({name: none for name, none in empty.items() if name not in everything.columns})
    return everything.groupBy("host").agg(
        F.max_by("state", "step").alias("state"),
        F.max("domain").alias("domain"),
        *(F.coalesce(F.sum(name), F.lit(0)).alias(name.replace(".", "_")) for name in _SUMMED),
        F.count_if("has_seed").alias("seeds"),
        F.collect_list("new_yield").alias("new_yields"),
        F.collect_set("new_folder").alias("new_folders"),
        F.collect_set("file_request").alias("new_file_requests"),
        F.max("is_refreshed").alias("is_refreshed"),
        F.max("quiet_at").alias("quiet_at"),
        F.max("absent_until").alias("absent_until"),
    )


def _summed_counts(updates: DataFrame, stored: DataFrame) -> DataFrame:
    """`_summed` of only `frontier_updates`. It sorts narrow rows, which counts when millions of seeds come in."""
    counts = (F.sum(name).alias(name) for name in _SUMMED if name in updates.columns)
    sums = updates.groupBy("host").agg(F.max("domain").alias("domain"), *counts, F.count_if("has_seed").alias("seeds"))
    return sums.join(stored.select("host", struct_of(HOST_COLUMNS).alias("state")), "host", "left").selectExpr(
        "*",
        *(f"0L as new_yield_{name}" for name in ("pages", "fresh")),
        *(f"array() as {name}" for name in ("new_yields", "new_file_requests")),
        *(f"cast(null as timestamp) as {name}" for name in ("quiet_at", "absent_until")),
    )


def without_urls(hosts: DataFrame) -> DataFrame:
    """Clear the columns of `hosts` that can hold a page's path, after an erasure."""
    emptied = {name: F.slice(name, 1, 0) for name in ("yields", "parameters")}
    return hosts.withColumns(emptied | {"failing_url": F.lit(None).cast("string")})


def repaired(hosts: DataFrame) -> DataFrame:
    possible = F.greatest(F.least("queued", "known"), F.lit(0))
    return hosts.dropna(subset="host").dropDuplicates(["host"]).withColumn("queued", possible)


_AT_FIRST = {
    **dict.fromkeys(("robots", "tdm", "errands", "yields"), "array()"),
    **dict.fromkeys(("failures", "refused", "feeds", "known", "queued", "revisits", "rank", "pages", "fresh"), "0"),
    "seeded": "false",
}
_SUMMED = ("more_known", "more_queued", "more_revisits", "more_rank", "new_yield.pages", "new_yield.fresh")


def _kept(name: str) -> Column:
    """A column of the host's latest state, or its value for a new host."""
    return F.expr(f"coalesce(state.{name}, {_AT_FIRST.get(name, 'null')})")


def _after_delay(moment: Column, least_delay_s: float) -> Column:
    return F.timestamp_seconds(moment.cast("double") + F.greatest("state.delay_s", F.lit(least_delay_s)))


def _due_at(now: float) -> Column:
    """When the host next has work. The time of an untouched host stays, so its priority grows."""
    has_file_requests, has_urls = F.size("errands") > 0, F.col("queued") > 0
    passed_over = F.when(F.col("demand") == 0, instant(now))  # else it would keep its place in every plan
    rested_at = F.greatest(F.coalesce("next_allowed_at", instant(now)), passed_over, "absent_until")
    return F.when(has_file_requests, rested_at).when(has_urls, F.greatest(rested_at, "closed_until"))
