"""What a round changes in the frontier: one row for each URL, before any MERGE."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frames.columns import ENTRY_COLUMNS, KEY, among, domains, in_scope
from crawler_lib.records.vocabulary import SILENCE, Reason, Status, Via
from crawler_lib.settings.model import Settings
from crawler_lib.storage.inbox import RetryRequest

_BY_THE_PARSER = (Reason.META_REFRESH, Reason.PARSER_TIMEOUT, Reason.PARSER_CRASH)
_BY_THE_BUDGET = (Reason.BARREN_PATTERN, Reason.BARREN_HOST)
_BY_WHERE_IT_WAS_FOUND = (Reason.TOO_DEEP, Reason.OUT_OF_SCOPE)


def last_outcomes(outcomes: DataFrame, outage: bool) -> DataFrame:
    """Each URL as the fetcher left it. In an outage of ours, silence is held against no URL."""
    if outage:
        outcomes = outcomes.where(~F.coalesce(F.col("entry.reason").isin(*SILENCE), F.lit(False)))
    return (
        outcomes.groupBy(*(F.col(f"entry.{name}") for name in KEY))
        .agg(F.max_by("entry", "step").alias("entry"))
        .select("entry.*")
    )


def to_read_again(frontier: DataFrame, rounds: Sequence[int]) -> DataFrame:
    """The URLs whose status came from parsing a page of these rounds, as they were before it."""
    was_read = (F.col("status") == Status.PARSED) | F.col("reason").isin(*_BY_THE_PARSER)
    return frontier.where(was_read & F.col("fetch_round").isin(*rounds)).withColumn("status", F.lit(Status.FETCHED))


def with_readings(entries: DataFrame, documents: DataFrame) -> DataFrame:
    """A fetched URL takes its status from its document. Without one it stays `fetched`, which the gate refuses."""
    readings = documents.select(
        *KEY, F.struct("fetched_at", "status", "reason", "text_hash", "redirect_to").alias("read")
    )
    fetched = (F.col("status") == Status.FETCHED) & F.col("read").isNotNull()
    # A URL that was fetched in two rounds has two documents, and the one of its last request counts.
    same_request = [entries[name] == readings[name] for name in KEY] + [
        entries["fetched_at"] == F.col("read.fetched_at")
    ]
    read = entries.join(readings, same_request, "left").select(entries["*"], "read")
    taken = {name: F.col(f"read.{name}") for name in ("status", "reason", "text_hash")}
    taken["final_url"] = F.coalesce("read.redirect_to", "final_url")
    columns = {name: F.when(fetched, value).otherwise(F.col(name)) for name, value in taken.items()}
    return read.withColumns(columns).select(*ENTRY_COLUMNS)


def requeued(frontier: DataFrame, requests: Sequence[RetryRequest]) -> DataFrame:
    asked = F.lit(False)
    for reason, host in requests:
        ended_so = F.col("status") == Status.FAILED if reason is None else F.col("reason") == reason
        asked = asked | (ended_so & (F.lit(True) if host is None else F.col("host") == host))
    cleared = {name: F.when(F.lit(False), F.col(name)) for name in ("reason", "next_fetch_at", "final_url")}
    zeroed = {name: F.lit(0).cast("long") for name in ("attempts", "redirects")}
    again = frontier.where(asked & (F.col("status") != Status.QUEUED))
    return again.withColumns({"status": F.lit(Status.QUEUED), **cleared, **zeroed})


def frontier_changes(
    results: DataFrame, found: DataFrame, frontier: DataFrame, hosts: DataFrame, settings: Settings, most_rows: int
) -> DataFrame:
    """Entries, each with `old_status`, `only_linked`, `shortened`, and `rejected` if it is not to be merged.

    `results` are whole new rows. `found` are seeds and links, which leave a known URL alone unless they
    reach it by a shorter way.
    """
    both = results.withColumn("linked", F.lit(False)).unionByName(found.withColumn("linked", F.lit(True)))
    preference = F.struct("linked", "depth", F.col("scheme") != "https", "redirects", "found_on", "url")
    redirected_to = F.col("linked") & (F.col("found_via") == Via.REDIRECT) & (F.col("scheme") == "https")
    one_each = both.groupBy(*KEY).agg(
        F.min_by(F.struct(*ENTRY_COLUMNS, "linked"), preference).alias("entry"),
        F.min(F.when(redirected_to, F.struct(*ENTRY_COLUMNS, F.lit(False).alias("linked")))).alias("https_twin"),
        F.min("depth").alias("least_depth"),
    )
    known = among(frontier, both.select(*KEY), most_rows)
    known = known.select(*KEY, F.struct("status", "reason", "depth", "scheme").alias("old"))
    # An http URL may redirect to its https twin by way of a meta refresh or another host. The twin has its key,
    # so it takes its row.
    status, scheme = (
        F.when(F.col("entry.linked"), F.col(f"old.{name}")).otherwise(F.col(f"entry.{name}"))
        for name in ("status", "scheme")
    )
    entry = F.coalesce(F.when((status == Status.REDIRECTED) & (scheme == "http"), F.col("https_twin")), "entry")
    rows = one_each.join(known, KEY, "left").withColumn("entry", entry).select("entry.*", "least_depth", "old")

    is_new = F.col("old").isNull()
    shortened = F.col("least_depth") < F.coalesce("old.depth", "depth")
    seeded_after_all = F.col("old.reason").isin(*_BY_THE_BUDGET) & (F.col("least_depth") == 0)
    revived = F.coalesce(F.col("old.reason").isin(*_BY_WHERE_IT_WAS_FOUND) | seeded_after_all, F.lit(False))
    only_linked = F.col("linked") & ~is_new
    rows = rows.where(~only_linked | shortened | revived).withColumns(
        {
            "old_status": F.col("old.status"),
            "only_linked": only_linked,
            "shortened": shortened,
            "depth": F.least("least_depth", "old.depth"),
            "status": F.when(only_linked & ~revived, F.col("old.status")).otherwise(F.col("status")),
            "reason": F.when(only_linked & ~revived, F.col("old.reason")).otherwise(F.col("reason")),
            "applies": F.col("linked") & (is_new | revived) & (F.col("least_depth") > 0),
        }
    )
    return _with_rejections(rows, hosts, settings).select(
        *ENTRY_COLUMNS, "old_status", "only_linked", "shortened", "rejected"
    )


def _with_rejections(rows: DataFrame, hosts: DataFrame, settings: Settings) -> DataFrame:
    """Scope and caps, for the rows that apply for a place in the queue. Seeds need not apply."""
    rows = rows.join(domains(hosts), "domain", "left").join(hosts.select("host", "seeded", "queued"), "host", "left")
    new_host = F.col("queued").isNull()
    in_domain = Window.partitionBy("domain", "applies", new_host).orderBy("host")
    in_host = Window.partitionBy("domain", "applies", "host").orderBy(F.desc("score"), "key_hi")
    host_number = _or_zero("domain_hosts") + F.dense_rank().over(in_domain)
    allowed_hosts = 2 * settings.trap_patience + 4 * _or_zero("domain_proven_hosts")
    place = _or_zero("queued") + F.row_number().over(in_host)
    reason = (
        F.when(~in_scope(settings.scope), Reason.OUT_OF_SCOPE)
        .when(new_host & (host_number > allowed_hosts), Reason.TOO_MANY_SUBDOMAINS)
        .when(place > settings.max_queued_per_host, Reason.HOST_QUEUE_FULL)
    )
    return rows.repartition("domain").withColumn("rejected", F.when(F.col("applies"), reason))


def repaired(changes: DataFrame) -> DataFrame:
    """One row for each key. A URL whose row is left out stays as it was, and so is fetched again."""
    return changes.dropna(subset=[*KEY, "url"]).where(F.col("status") != Status.FETCHED).dropDuplicates(KEY)


def tally(changes: DataFrame) -> DataFrame:
    """A few dozen rows, however large the round."""
    return changes.groupBy("old_status", "status", "reason", "only_linked", "shortened", "rejected").count()


def _or_zero(name: str) -> Column:
    return F.coalesce(name, F.lit(0))
