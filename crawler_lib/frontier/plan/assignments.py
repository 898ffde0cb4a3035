"""Which URLs each of a round's hosts gets. There is no global sort."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier import order
from crawler_lib.frontier.mirrors.detection import with_copies_marked
from crawler_lib.frontier.plan.demand import Limits, within_limits
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import (
    FRONTIER_COLUMNS,
    HOST_COLUMNS,
    is_revisit,
    struct_of,
)

MAX_REQUESTS_PER_HOST = 5_000
MAX_URLS_PER_HOST = 50_000
MAX_KEYS_TO_FOLLOW = 50_000
MIRRORS_SHARE = 0.25


def assignments(
    chosen: DataFrame,
    frontier: DataFrame,
    mirrors: DataFrame | None,
    settings: Settings,
    now: float,
    limits: Limits,
    has_revisits: bool,
    originals: DataFrame | None = None,
    focus_priority: Column | None = None,
) -> DataFrame:
    """One row for each host: its state, its best URLs, and its known keys if it will run out of URLs.

    Its budget is the lesser of its capacity and its demand.
    `originals` has the rows of the hosts that the `mirrors` copy, if `frontier` lacks them.
    With a `focus_priority`, the plan chooses every URL, and a task follows no links.
    """
    queued = F.col("status") == Status.QUEUED
    takes_turn = F.col("place") <= F.col("quota")
    if mirrors is not None:
        frontier = with_copies_marked(frontier, mirrors, frontier if originals is None else originals)
        takes_turn |= (F.col("reason") == Reason.MIRROR) & (F.col("place") <= MAX_URLS_PER_HOST)
    chosen = _with_capacities(chosen, mirrors, settings)
    urls = frontier.join(F.broadcast(chosen.select("host", "quota", "queued", "follows", "pace_s")), "host", "inner")
    # Only the plan can hold a round to its limits where there are revisits, so there a task follows no links.
    may_follow = focus_priority is None and (limits == Limits() or not has_revisits)
    follows = F.col("follows") if may_follow else F.lit(False)
    priority = order.new_url_priority(settings.order) if focus_priority is None else focus_priority
    urls = urls.where(is_revisit()) if limits.new_urls == 0 else urls
    urls = _with_queue_places(urls.where(queued | follows), priority, settings, now, has_revisits)
    cut = within_limits(urls.where(queued & takes_turn), limits, settings.new_url_share) if limits != Limits() else None
    if cut is not None or limits.new_urls == 0:
        follows = F.lit(False)
    wanted = queued if cut is None else queued & cut
    planned = F.when(wanted & takes_turn, F.struct("place", struct_of(FRONTIER_COLUMNS).alias("it")))
    lists = urls.groupBy("host").agg(
        F.sort_array(F.collect_list(planned)).getField("it").alias("entries"),
        F.sort_array(F.collect_list(F.when(follows, F.col("key_hi")))).alias("keys"),
        F.count_if(wanted).alias("wanted"),
    )
    server = F.coalesce("address", "found_address", "host")
    everywhere = Window.partitionBy(server)
    in_slot = Window.partitionBy(server, "slot")
    chosen = chosen.withColumn("address_share", F.count("*").over(in_slot) / F.count("*").over(everywhere))
    return chosen.join(lists, "host", "left").select(
        "slot",
        struct_of(HOST_COLUMNS).withField("demand", F.coalesce("wanted", F.lit(0))).alias("state"),
        F.coalesce("entries", F.array()).alias("entries"),
        F.when(follows, F.coalesce("keys", F.array())).alias("known_keys"),
        "refusal",
        "address_share",
        F.col("found_address").alias("address"),
        F.col("place").cast("long"),
    )


def _with_capacities(chosen: DataFrame, mirrors: DataFrame | None, settings: Settings) -> DataFrame:
    """Add each host's `capacity`: the requests that its delay allows in a round, halved by each failure in a row."""
    seconds = settings.round_s
    is_mirror = F.lit(False)
    if mirrors is not None:
        chosen = chosen.join(mirrors.select("host", "original"), "host", "left")
        is_mirror = F.isnotnull("original")
    delay_s = F.greatest(F.coalesce("delay_s", F.lit(settings.delay_s)), F.lit(seconds / MAX_REQUESTS_PER_HOST))
    share = F.pow(0.5, F.least("failures", F.lit(30))) * F.when(is_mirror, MIRRORS_SHARE).otherwise(1.0)
    capacity = F.ceil(share * seconds / delay_s)
    # URLs that are refused take no time, so a host that had many of those gets more.
    wanted = F.least(capacity, "most_urls") + 2 * F.col("refused")
    quota = F.least(F.when(F.col("refusal").isNull(), wanted), F.lit(MAX_URLS_PER_HOST))
    follows = (F.col("queued") < quota) & (F.col("known") <= MAX_KEYS_TO_FOLLOW) & ~is_mirror
    return chosen.withColumns(
        {"capacity": capacity, "quota": quota, "follows": follows, "pace_s": order.pace_s(settings)}
    )


def _with_queue_places(
    urls: DataFrame, priority: Column, settings: Settings, now: float, has_revisits: bool
) -> DataFrame:
    """Adds `priority`, and each queued URL's `place` at its host. New URLs and revisits take turns by their shares."""
    queued = F.col("status") == Status.QUEUED
    again = is_revisit()
    by_host = Window.partitionBy("host")
    best_first = (F.desc(queued), F.col("attempts"), F.desc("priority"), F.col("key_hi"))
    if not has_revisits:
        place = F.row_number().over(by_host.orderBy(*best_first))
        return urls.withColumn("priority", priority).withColumn("place", place)
    urls = urls.withColumn("priority", F.when(again, order.crawl_score(settings, now)).otherwise(priority))
    share = F.when(again, 1 - settings.new_url_share).otherwise(settings.new_url_share)
    number = F.row_number().over(Window.partitionBy("host", again).orderBy(*best_first))
    urls = urls.repartition("host").withColumn("turn", (number - 1) / share)
    by_lot = F.when(F.col("quota") == 1, F.xxhash64("host", F.lit(now), again))  # a single place cannot be shared
    return urls.withColumn("place", F.row_number().over(by_host.orderBy(F.desc(queued), "turn", by_lot, again)))
