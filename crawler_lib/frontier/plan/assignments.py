"""Which hosts a round works on, in which slot, and with which URLs. There is no global sort."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier import order
from crawler_lib.frontier.mirrors.detection import with_copies_marked
from crawler_lib.frontier.plan.demand import Limits, within_limits
from crawler_lib.frontier.slots import with_slots
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import (
    ENTRY_COLUMNS,
    HOST_COLUMNS,
    domains,
    host_suffixes,
    in_scope,
    instant,
    is_revisit,
    only,
    struct_of,
)
from crawler_lib.web.forgotten import forgotten

MAX_REQUESTS_PER_HOST = 5_000
MAX_URLS_PER_HOST = 50_000
MAX_KEYS_TO_FOLLOW = 50_000
MIRRORS_SHARE = 0.25


def due_hosts(hosts: DataFrame, horizon: float, slots: int, settings: Settings, only_revisits: bool) -> DataFrame:
    """Choose the round's hosts and their slots.

    Each domain lies in one slot. A slot takes the hosts of the highest priority, and domains take turns.
    """
    due = hosts.where(F.col("due_at") <= instant(horizon))
    due = due.where((F.col("revisits") > 0) | (F.size("errands") > 0)) if only_revisits else due
    due = due.select("host", "domain", order.host_priority(settings, horizon).alias("priority"))
    in_domain = Window.partitionBy("slot", "domain").orderBy(F.desc("priority"), "host")
    in_slot = Window.partitionBy("slot").orderBy("turn", F.desc("priority"), "host")
    due = with_slots(due, hosts, slots, settings.regions).repartition("slot")
    turns = due.withColumn("turn", F.row_number().over(in_domain))
    chosen = turns.withColumn("place", F.row_number().over(in_slot)).where(F.col("place") <= settings.hosts_per_slot)
    return hosts.join(F.broadcast(chosen.select("host", "slot")), "host", "inner")


def with_refusals(chosen: DataFrame, hosts: DataFrame, blocked: DataFrame | None, settings: Settings) -> DataFrame:
    """Adds `refusal`: why a host gets no request, under the block list and the scope as they are now."""
    listed_here = [*settings.block, *forgotten(settings.forgotten).domains]
    denied = F.arrays_overlap(host_suffixes(), F.lit(listed_here)) if listed_here else F.lit(False)
    if blocked is not None:
        names = chosen.select("host", F.explode(host_suffixes()).alias("name"))
        listed = blocked.join(F.broadcast(names), "name", "inner").select("host", F.lit(True).alias("listed"))
        chosen = chosen.join(F.broadcast(listed.distinct()), "host", "left")
        denied = denied | F.col("listed").isNotNull()
    if settings.scope == "domain":
        chosen = chosen.join(domains(hosts.where("seeded")), "domain", "left")
    refusal = F.when(denied, Reason.DENIED).when(~in_scope(settings.scope), Reason.OUT_OF_SCOPE)
    return only(chosen.withColumn("refusal", refusal), [*HOST_COLUMNS, "slot", "refusal"])


def assignments(
    chosen: DataFrame,
    frontier: DataFrame,
    mirrors: DataFrame | None,
    settings: Settings,
    now: float,
    limits: Limits,
    has_revisits: bool,
) -> DataFrame:
    """One row for each host: its state, its best URLs, and its known keys if it will run out of URLs.

    Its budget is the lesser of its capacity and its demand.
    """
    queued, takes_turn = F.col("status") == Status.QUEUED, F.col("place") <= F.col("quota")
    if mirrors is not None:
        mirrors = mirrors.join(chosen.select("host"), "host", "left_semi")
        frontier = with_copies_marked(frontier, mirrors)
        takes_turn |= (F.col("reason") == Reason.MIRROR) & (F.col("place") <= MAX_URLS_PER_HOST)
    chosen = _with_capacities(chosen, mirrors, settings)
    urls = frontier.join(F.broadcast(chosen.select("host", "quota", "follows", "pace_s")), "host", "inner")
    # Only the plan can hold a round to its limits where there are revisits, so there a task follows no links.
    follows = F.col("follows") if limits == Limits() or not has_revisits else F.lit(False)
    urls = urls.where(is_revisit()) if limits.new_urls == 0 else urls
    urls = _with_queue_places(urls.where(queued | follows), settings, now, has_revisits)
    cut = within_limits(urls.where(queued & takes_turn), limits, settings.new_url_share) if limits != Limits() else None
    if cut is not None or limits.new_urls == 0:
        follows = F.lit(False)
    wanted = queued if cut is None else queued & cut
    planned = F.when(wanted & takes_turn, F.struct("place", struct_of(ENTRY_COLUMNS).alias("it")))
    lists = urls.groupBy("host").agg(
        F.sort_array(F.collect_list(planned)).getField("it").alias("entries"),
        F.sort_array(F.collect_list(F.when(follows, F.col("key_hi")))).alias("keys"),
        F.count_if(wanted).alias("wanted"),
    )
    everywhere, in_slot = Window.partitionBy("address"), Window.partitionBy("address", "slot")
    chosen = chosen.withColumn("address_share", F.count("*").over(in_slot) / F.count("*").over(everywhere))
    return chosen.join(lists, "host", "left").select(
        "slot",
        struct_of(HOST_COLUMNS).withField("demand", F.coalesce("wanted", F.lit(0))).alias("state"),
        F.coalesce("entries", F.array()).alias("entries"),
        F.when(follows, F.coalesce("keys", F.array())).alias("known_keys"),
        "refusal",
        "address_share",
    )


def _with_capacities(chosen: DataFrame, mirrors: DataFrame | None, settings: Settings) -> DataFrame:
    """Add each host's `capacity`: the requests that its delay allows in a round, halved by each failure in a row."""
    seconds, is_mirror = settings.round_s, F.lit(False)
    if mirrors is not None:
        chosen, is_mirror = chosen.join(mirrors.select("host", "original"), "host", "left"), F.isnotnull("original")
    delay_s = F.greatest(F.coalesce("delay_s", F.lit(settings.delay_s)), F.lit(seconds / MAX_REQUESTS_PER_HOST))
    share = F.pow(0.5, F.least("failures", F.lit(30))) * F.when(is_mirror, MIRRORS_SHARE).otherwise(1.0)
    capacity = F.ceil(share * seconds / delay_s)
    # URLs that are refused take no time, so a host that had many of those gets more.
    quota = F.least(F.when(F.col("refusal").isNull(), capacity + 2 * F.col("refused")), F.lit(MAX_URLS_PER_HOST))
    follows = (F.col("queued") < quota) & (F.col("known") <= MAX_KEYS_TO_FOLLOW) & ~is_mirror
    return chosen.withColumns(
        {"capacity": capacity, "quota": quota, "follows": follows, "pace_s": order.pace_s(settings)}
    )


def _with_queue_places(urls: DataFrame, settings: Settings, now: float, has_revisits: bool) -> DataFrame:
    """Adds `priority`, and each queued URL's `place` at its host. New URLs and revisits take turns by their shares."""
    queued, again = F.col("status") == Status.QUEUED, is_revisit()
    priority, by_host = order.new_url_priority(settings.order), Window.partitionBy("host")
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
