"""Which hosts a round works on, and in which slot. There is no global sort."""

from functools import partial

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier.block_list import blocked_hosts
from crawler_lib.frontier.slots import with_slots
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.model import Settings
from crawler_lib.tables.columns import HOST_COLUMNS, instant, only
from crawler_lib.web.scope import is_host_in_scope

# A slot with less work than this gets hosts in reserve, and none gets more URLs than that. Both are for each second.
LEAST_URLS_PER_S = 60
MOST_URLS_PER_S = 250
LEAST_SECONDS = 20
MOST_WITH_RESERVE = 10  # times `hosts_per_slot`


def due_hosts(hosts: DataFrame, horizon: float, only_revisits: bool) -> DataFrame:
    due = hosts.where(F.col("due_at") <= instant(horizon))
    return due.where((F.col("revisits") > 0) | (F.size("errands") > 0)) if only_revisits else due


def chosen_hosts(
    due: DataFrame, hosts: DataFrame, slots: int, settings: Settings, with_reserve: bool = False
) -> DataFrame:
    """The round's hosts, each with its `slot`, its `place` there, and the `most_urls` that the slot has time for.

    Each domain lies in one slot. A slot takes the `due` hosts of the highest `priority`, and domains take turns.
    """
    at_once = settings.hosts_per_slot
    seconds = max(settings.round_s, LEAST_SECONDS)
    most_hosts = at_once * (MOST_WITH_RESERVE if with_reserve else 1)
    most_urls = MOST_URLS_PER_S * seconds
    due = due.select("host", "domain", "queued", "priority")
    in_domain = Window.partitionBy("domain").orderBy(F.desc("priority"), "host")
    turns = due.withColumn("turn", F.row_number().over(in_domain)).where(F.col("turn") <= most_hosts)
    in_slot = Window.partitionBy("slot").orderBy("turn", F.desc("priority"), "host")
    urls = F.least("queued", F.lit(seconds / max(settings.delay_s, 0.01)))
    placed = with_slots(turns, hosts, slots, settings.regions).withColumns(
        {"place": F.row_number().over(in_slot), "urls_so_far": F.sum(urls).over(in_slot)}
    )
    is_spare = (F.col("place") <= most_hosts) & (F.col("urls_so_far") <= LEAST_URLS_PER_S * settings.round_s)
    long_queues = F.count_if(F.col("queued") > most_urls / at_once).over(Window.partitionBy("slot"))
    chosen = placed.where((F.col("place") <= at_once) | is_spare).select(
        "host", "slot", "place", F.ceil(most_urls / F.greatest(long_queues, F.lit(1))).alias("most_urls")
    )
    return hosts.join(F.broadcast(chosen), "host", "inner")


def with_refusals(chosen: DataFrame, hosts: DataFrame, blocked: DataFrame | None, settings: Settings) -> DataFrame:
    """Adds `refusal`: why a host gets no request, under the block list and the scope as they are now."""
    is_denied = F.lit(False)
    if blocked is not None:
        listed = blocked_hosts(chosen, blocked).withColumn("listed", F.lit(True))
        chosen = chosen.join(F.broadcast(listed), "host", "left")
        is_denied = F.col("listed").isNotNull()
    # The scope's rule is asked about each of the three cases, and Spark only tells them apart.
    in_scope = partial(is_host_in_scope, settings.scope)
    beside_seed = in_scope(host_has_seed=False, domain_has_seed=True)
    elsewhere = in_scope(host_has_seed=False, domain_has_seed=False)
    is_in_scope = F.when(F.col("seeded"), in_scope(host_has_seed=True, domain_has_seed=True))
    if beside_seed != elsewhere:
        seeded = hosts.where("seeded").selectExpr("domain", "seeded as domain_has_seed").distinct()
        chosen = chosen.join(seeded, "domain", "left")
        is_in_scope = is_in_scope.when(F.col("domain_has_seed"), beside_seed)
    refusal = F.when(is_denied, Reason.DENIED).when(~is_in_scope.otherwise(elsewhere), Reason.OUT_OF_SCOPE)
    added = {"refusal": refusal, "found_address": F.lit(None).cast("string")}
    return only(chosen.withColumns(added), [*HOST_COLUMNS, "slot", "place", "most_urls", *added])
