"""What a round changes in the frontier: one row for each URL, before any MERGE."""

from collections.abc import Sequence
from dataclasses import Field, fields
from functools import cache, reduce
from operator import or_
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier.folders import in_folders
from crawler_lib.frontier.inbox import RefreshRequest, RetryRequest
from crawler_lib.frontier.recrawl import queued_again, verdict_columns
from crawler_lib.frontier.requeue import refresh_condition, retry_condition
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.rows import Entry
from crawler_lib.records.vocabulary import Kind, Reason, Status, Via
from crawler_lib.records.work import Change, FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import (
    ENTRY_COLUMNS,
    KEY,
    among,
    domains,
    in_scope,
    instant,
    only,
    struct_of,
    where_true,
)
from crawler_lib.tables.lake import spark_schema
from crawler_lib.tables.sql import literal
from crawler_lib.web.media import PDF
from crawler_lib.web.status import Event

_KEPT_BY_A_LINK = ("rank", "read_round", "scheduled_at", "skipped_type")
_OLD = (
    "status",
    "reason",
    "depth",
    "scheme",
    "kind",
    "checked_at",
    "modified_at",
    "final_url",
    "found_via",
    *_KEPT_BY_A_LINK,
)
_CHANGE = schema_of(Change).names[len(ENTRY_COLUMNS) :]
_AS_NEW = (
    *(f"cast(null as string) as {name}" for name in ("old_status", "old_kind", "rejected")),
    *(f"false as {name}" for name in ("removed", "only_linked", "shortened")),
    *(f"0L as {name}" for name in ("more_revisits", "more_skipped_pdfs")),
    "0D as more_rank",
)
_SPARING_SEEDS = (
    Reason.BARREN_PATTERN,
    Reason.BARREN_HOST,
    Reason.IGNORED_PARAMETER,
    Reason.NOT_INCLUDED,
    Reason.OUT_OF_SCOPE,
)
_SEEDS = (Via.SEED, Via.CRAWL)
_FOR_NEW_PAGES = (Reason.HOST_PAGE_LIMIT, Reason.BARREN_PATTERN, Reason.BARREN_HOST)
_BY_WHERE_IT_WAS_FOUND = (Reason.TOO_DEEP, Reason.OUT_OF_SCOPE)


def requeued(
    frontier: DataFrame, retries: Sequence[RetryRequest], refreshes: Sequence[RefreshRequest], now: float
) -> DataFrame:
    """The rows that the requests select, queued again. A refresh asks for the whole page, with all its headers."""
    retried = reduce(or_, (F.expr(retry_condition(one)) for one in retries), F.lit(False))
    refreshed = reduce(or_, (F.expr(refresh_condition(one)) for one in refreshes), F.lit(False))
    unconditional = {"scheduled_at": instant(now), "etag": F.lit(None), "last_modified": F.lit(None)}
    again = where_true(retried | refreshed, queued_again()) | where_true(refreshed, unconditional)
    return frontier.where(retried | refreshed).withColumns(again)


def as_entries(found: DataFrame) -> DataFrame:
    """Rows of `FoundUrl` as rows of `Entry`, with the other columns at their defaults."""
    return found.selectExpr(*_found_as_entry())


@cache
def _found_as_entry() -> list[str]:
    given, types = schema_of(FoundUrl).names, spark_schema(Entry)

    def default(one: Field[Any]) -> str:
        value = "null" if one.default is None else literal(str(one.default))
        return f"cast({value} as {types[one.name].dataType.simpleString()}) as `{one.name}`"

    return [f"`{one.name}`" if one.name in given else default(one) for one in fields(Entry)]


def frontier_changes(
    results: DataFrame,
    found: DataFrame,
    frontier: DataFrame,
    hosts: DataFrame,
    settings: Settings,
    most_rows: int,
    folders: DataFrame | None = None,
) -> DataFrame:
    """Rows of `Change`. One that is `rejected` is not to be merged.

    `results` are whole new rows. `found` are seeds and links, which leave a known URL alone unless they
    reach it by a shorter way, or say that it was modified. Under the scope `path`, `folders` has the seeds' own.
    """
    both = results.withColumn("linked", F.lit(False)).unionByName(found.withColumn("linked", F.lit(True)))
    rows = _merged_with_stored(_one_row_each(both, among(frontier, both.select(*KEY), most_rows)))
    outside = F.lit(False)
    if folders is not None:
        rows = rows.join(in_folders(found, folders).withColumn("in_folder", F.lit(True)), KEY, "left")
        outside = (F.col("kind") == Kind.PAGE) & F.col("in_folder").isNull()
    stays = F.col("status") != Status.DELETED
    effects = {
        "more_revisits": _awaits_revisit("") - _awaits_revisit("old."),
        "more_skipped_pdfs": _is_skipped_pdf("") - _is_skipped_pdf("old."),
        "more_rank": F.coalesce(F.when(stays, F.col("rank")), F.lit(0.0)) - F.coalesce("old.rank", F.lit(0.0)),
        "removed": stays & F.col("old.read_round").isNotNull() & F.col("read_round").isNull(),
    }
    return only(_with_rejections(rows, hosts, settings, outside).withColumns(effects), [*ENTRY_COLUMNS, *_CHANGE])


def new_seeds(seeds: DataFrame, frontier: DataFrame, hosts: DataFrame, most_rows: int) -> DataFrame:
    """Rows of `Change` for those `seeds`, rows of `FoundUrl`, that are not known.

    `frontier_changes` gives the same, at several times the cost: no rule turns a seed away.
    """
    unknown = seeds.join(among(frontier.select(*KEY), seeds.select(*KEY), most_rows), KEY, "left_anti")
    best = Window.partitionBy(*KEY).orderBy(F.col("kind") == Kind.PAGE, F.col("scheme") != "https", "url")
    rows = unknown.withColumn("place", F.row_number().over(best)).where("place = 1")
    return as_entries(with_stored_domains(rows, hosts)).selectExpr("*", *_AS_NEW)


def latest_metadata(seeds: DataFrame) -> DataFrame:
    """Rows of `seed_metadata`. The latest batch counts, and within it a seed's first row."""
    latest = Window.partitionBy(*KEY).orderBy(F.desc("added_at"), "number")
    rows = seeds.where(F.col("metadata").isNotNull()).withColumn("place", F.row_number().over(latest))
    return rows.where("place = 1").select(*KEY, "url", "metadata")


def with_stored_domains(rows: DataFrame, hosts: DataFrame) -> DataFrame:
    """A stored host keeps its domain, whatever the suffix list says by now."""
    rows = rows.join(hosts.selectExpr("host", "domain as stored_domain"), "host", "left")
    return rows.withColumn("domain", F.coalesce("stored_domain", "domain")).drop("stored_domain")


def _one_row_each(both: DataFrame, known: DataFrame) -> DataFrame:
    """The best entry of each key, with the `old` row if there is one."""
    preference = F.struct(
        "linked", "depth", F.col("kind") == Kind.PAGE, F.col("scheme") != "https", "redirects", "found_on", "url"
    )
    redirected_to = F.col("linked") & (F.col("found_via") == Via.REDIRECT) & (F.col("scheme") == "https")
    is_image = F.col("linked") & (F.col("kind") == Kind.IMAGE)
    one_each = both.groupBy(*KEY).agg(
        F.min_by(struct_of(ENTRY_COLUMNS, "linked"), preference).alias("entry"),
        F.min(F.when(redirected_to, struct_of(ENTRY_COLUMNS, "false as linked"))).alias("https_twin"),
        F.min(F.when(is_image, struct_of(ENTRY_COLUMNS, "false as linked"))).alias("image"),
        F.min("depth").alias("least_depth"),
        F.max("modified_at").alias("last_modified_at"),
        F.max(F.when(F.col("linked") & (F.col("found_via") == Via.REDIRECT), F.col("scheduled_at"))).alias("moved_at"),
    )
    known = known.select(*KEY, struct_of(_OLD).alias("old"))
    # An http URL may redirect to its https twin by way of a meta refresh or another host. The twin has its key,
    # so it takes its row.
    status, scheme = (
        F.when(F.col("entry.linked"), F.col(f"old.{name}")).otherwise(F.col(f"entry.{name}"))
        for name in ("status", "scheme")
    )
    twin = F.when((status == Status.REDIRECTED) & (scheme == "http"), F.col("https_twin"))
    # An image that was also linked to may just have been requested as a page.
    entry = F.coalesce(twin, F.when(F.col("entry.reason") == Reason.NOT_HTML, F.col("image")), "entry")
    rows = one_each.join(known, KEY, "left").withColumn("entry", entry)
    return rows.select("entry.*", "least_depth", "last_modified_at", "moved_at", "old")


def _merged_with_stored(rows: DataFrame) -> DataFrame:
    """Combine each row with the stored one.

    Links that change nothing are dropped, and `applies` marks those to queue.
    """
    is_new = F.col("old").isNull()
    # A seed also takes over the row of a redirect's target or of an import, which have its depth already.
    is_new_seed = F.col("linked") & F.col("found_via").isin(*_SEEDS) & ~F.col("old.found_via").isin(*_SEEDS)
    shortened = (F.col("least_depth") < F.coalesce("old.depth", "depth")) | F.coalesce(is_new_seed, F.lit(False))
    never_tried = (F.col("old.found_via") == Via.IMPORT) & (F.col("old.status") != Status.PARSED)
    seeded_after_all = (
        (F.col("old.reason").isin(*_SPARING_SEEDS) | never_tried) & (F.col("least_depth") == 0) & shortened
    )
    unread = (F.col("old.reason") == Reason.NOT_HTML) | (F.col("old.status") == Status.QUEUED)
    listing_after_all = (F.col("kind") != Kind.PAGE) & (F.col("old.kind") == Kind.PAGE) & unread
    listing_after_all = F.coalesce(listing_after_all & F.col("old.read_round").isNull(), F.lit(False))
    found_elsewhere = F.col("old.reason").isin(*_BY_WHERE_IT_WAS_FOUND) & F.col("old.final_url").isNull()
    revived = found_elsewhere | seeded_after_all | listing_after_all
    revived = F.coalesce(revived, F.lit(False))
    only_linked = F.col("linked") & ~is_new
    modified = F.col("old.checked_at").isNotNull() & (
        F.col("last_modified_at") > F.greatest("old.checked_at", "old.modified_at")
    )
    # A page with text has moved here. Limits on new pages do not hold for it, so it is queued as a revisit.
    status, reason, scheduled_at = (
        F.when(only_linked, F.col(f"old.{name}")).otherwise(F.col(name))
        for name in ("status", "reason", "scheduled_at")
    )
    waits = ((status == Status.QUEUED) | reason.isin(*_FOR_NEW_PAGES) | revived) & scheduled_at.isNull()
    inherits = F.coalesce(F.col("moved_at").isNotNull() & waits, F.lit(False))
    rows = rows.where(~only_linked | shortened | revived | modified | inherits).withColumn("inherits", inherits)
    merged = rows.withColumns(
        {
            **where_true(only_linked, {name: F.col(f"old.{name}") for name in _KEPT_BY_A_LINK}),
            **where_true(only_linked & ~listing_after_all, {"kind": F.col("old.kind")}),
            "modified_at": F.greatest("last_modified_at", "old.modified_at"),
            "old_status": F.col("old.status"),
            "old_kind": F.col("old.kind"),
            "only_linked": only_linked,
            "shortened": shortened,
            "depth": F.least("least_depth", "old.depth"),
            "status": F.when(only_linked & ~revived, F.col("old.status")).otherwise(F.col("status")),
            "reason": F.when(only_linked & ~revived, F.col("old.reason")).otherwise(F.col("reason")),
            "applies": F.col("linked") & (is_new | revived) & (F.col("least_depth") > 0),
        }
    )
    as_revisit = verdict_columns(Event.QUEUED) | {"scheduled_at": F.col("moved_at")}
    return merged.withColumns(where_true(F.col("inherits"), as_revisit))


def _with_rejections(rows: DataFrame, hosts: DataFrame, settings: Settings, outside_folders: Column) -> DataFrame:
    """Add `rejected`: the scope rule or cap that keeps a link out of the queue. Seeds are never rejected."""
    # A stored host keeps its domain, whatever the suffix list says by now.
    rows = rows.join(hosts.selectExpr("host", "seeded", "queued", "domain as stored_domain"), "host", "left")
    rows = rows.withColumn("domain", F.coalesce("stored_domain", "domain")).join(domains(hosts), "domain", "left")
    new_host = F.col("queued").isNull()
    # Only links that may get a place are numbered together, so that a domain which all link to makes no huge task.
    is_full = _or_zero("queued") >= settings.max_queued_per_host
    is_in_scope = (in_scope(settings.scope) & ~outside_folders) | (F.col("kind") == Kind.IMAGE)
    contends = F.col("applies") & is_in_scope & ~is_full
    rows = rows.withColumn("rivals", F.when(contends, F.col("domain")).otherwise(F.col("key_hi").cast("string")))
    in_domain = Window.partitionBy("rivals", new_host).orderBy("host")
    in_host = Window.partitionBy("rivals", "host").orderBy(F.desc("score"), "key_hi")
    host_number = _or_zero("domain_hosts") + F.dense_rank().over(in_domain)
    allowed_hosts = 2 * settings.trap_patience + 4 * _or_zero("domain_proven_hosts")
    place = _or_zero("queued") + F.row_number().over(in_host)
    reason = (
        F.when(~is_in_scope, Reason.OUT_OF_SCOPE)
        .when(new_host & (host_number > allowed_hosts), Reason.TOO_MANY_SUBDOMAINS)
        .when(place > settings.max_queued_per_host, Reason.HOST_QUEUE_FULL)
    )
    return rows.repartition("rivals").withColumn("rejected", F.when(F.col("applies"), reason))


def repaired(changes: DataFrame) -> DataFrame:
    """One row for each key. A URL whose row is left out stays as it was, and so is fetched again."""
    return changes.dropna(subset=[*KEY, "url"]).where(F.col("status") != Status.FETCHED).dropDuplicates(KEY)


def tally(changes: DataFrame) -> DataFrame:
    """Count the changes by their kind. The result has a few dozen rows, however large the round."""
    return changes.groupBy("kind", "status", "reason", *(name for name in _CHANGE if name != "more_rank")).count()


def removals(changes: DataFrame, round_number: int) -> DataFrame:
    return changes.where("removed").select(*KEY, "url", F.lit(round_number).cast("long").alias("round"), "reason")


def _awaits_revisit(side: str) -> Column:
    return (F.col(f"{side}status").eqNullSafe(Status.QUEUED) & F.col(f"{side}scheduled_at").isNotNull()).cast("long")


def _is_skipped_pdf(side: str) -> Column:
    values = {"status": Status.SKIPPED, "reason": Reason.NOT_HTML, "skipped_type": PDF}
    is_one = " and ".join(f"{side}{name} <=> '{value}'" for name, value in values.items())
    return F.expr(f"cast({is_one} as long)")


def _or_zero(name: str) -> Column:
    return F.coalesce(name, F.lit(0))
