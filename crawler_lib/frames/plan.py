"""Which hosts a round works on, in which slot, and with which URLs. There is no global sort."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frames.columns import ENTRY_COLUMNS, HOST_COLUMNS, domains, in_scope, instant
from crawler_lib.frames.mirrors import with_copies_marked
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.settings.model import Settings
from crawler_lib.web.forgotten import forgotten

MAX_REQUESTS_PER_HOST = 5_000
MAX_URLS_PER_HOST = 50_000
MAX_KEYS_TO_FOLLOW = 50_000
MIRRORS_SHARE = 0.25


def due_hosts(hosts: DataFrame, horizon: float, slots: int, per_slot: int) -> DataFrame:
    """Each domain lies in one slot. A slot takes the hosts that have waited longest, and domains take turns."""
    due = hosts.where(F.col("due_at") <= instant(horizon))
    due = due.select("host", "domain", "due_at", F.pmod(F.xxhash64("domain"), F.lit(slots)).alias("slot"))
    in_domain = Window.partitionBy("slot", "domain").orderBy("due_at", "host")
    in_slot = Window.partitionBy("slot").orderBy("turn", "due_at", "host")
    turns = due.repartition("slot").withColumn("turn", F.row_number().over(in_domain))
    chosen = turns.withColumn("place", F.row_number().over(in_slot)).where(F.col("place") <= per_slot)
    return hosts.join(F.broadcast(chosen.select("host", "slot")), "host", "inner")


def with_refusals(chosen: DataFrame, hosts: DataFrame, blocked: DataFrame | None, settings: Settings) -> DataFrame:
    """Adds `refusal`: why a host gets no request, under the block list and the scope as they are now."""
    listed_here = [*settings.block, *forgotten(settings.forgotten).domains]
    denied = F.arrays_overlap(_suffixes(), F.lit(listed_here)) if listed_here else F.lit(False)
    if blocked is not None:
        names = chosen.select("host", F.explode(_suffixes()).alias("name"))
        listed = blocked.join(F.broadcast(names), "name", "inner").select("host", F.lit(True).alias("listed"))
        chosen = chosen.join(F.broadcast(listed.distinct()), "host", "left")
        denied = denied | F.col("listed").isNotNull()
    if settings.scope == "domain":
        chosen = chosen.join(domains(hosts.where("seeded")), "domain", "left")
    refusal = F.when(denied, Reason.DENIED).when(~in_scope(settings.scope), Reason.OUT_OF_SCOPE)
    return chosen.select(*HOST_COLUMNS, "slot", refusal.alias("refusal"))


def assignments(
    chosen: DataFrame, frontier: DataFrame, mirrors: DataFrame | None, seconds: float, least_delay_s: float
) -> DataFrame:
    """One row for each host: its state, its best URLs, and its known keys if it will run out of URLs."""
    delay_s = F.greatest(F.coalesce("delay_s", F.lit(least_delay_s)), F.lit(seconds / MAX_REQUESTS_PER_HOST))
    # URLs that are refused take no time, so a host that had many of those gets more.
    quota = F.when(F.col("refusal").isNull(), F.ceil(F.lit(seconds) / delay_s) + 2 * F.col("refused"))
    chosen = chosen.withColumn("quota", F.least(quota, F.lit(MAX_URLS_PER_HOST)))
    chosen = chosen.withColumn("follows", (F.col("queued") < F.col("quota")) & (F.col("known") <= MAX_KEYS_TO_FOLLOW))

    queued, takes_turn = F.col("status") == Status.QUEUED, F.col("place") <= F.col("quota")
    if mirrors is not None:
        mirrors = mirrors.join(chosen.select("host"), "host", "left_semi")
        frontier = with_copies_marked(frontier, mirrors)
        is_mirror = F.col("original").isNotNull()
        lesser = {
            "quota": F.when(is_mirror, F.ceil(F.col("quota") * MIRRORS_SHARE)).otherwise(F.col("quota")),
            "follows": F.col("follows") & ~is_mirror,
        }
        chosen = chosen.join(mirrors.select("host", "original"), "host", "left").withColumns(lesser)
        takes_turn |= (F.col("reason") == Reason.MIRROR) & (F.col("place") <= MAX_URLS_PER_HOST)
    urls = frontier.join(F.broadcast(chosen.select("host", "quota", "follows")), "host", "inner")
    best_first = Window.partitionBy("host").orderBy(F.desc(queued), "attempts", F.desc("score"), "key_hi")
    urls = urls.where(queued | F.col("follows")).withColumn("place", F.row_number().over(best_first))
    planned = F.when(queued & takes_turn, F.struct("place", F.struct(*ENTRY_COLUMNS).alias("it")))
    lists = urls.groupBy("host").agg(
        F.sort_array(F.collect_list(planned)).getField("it").alias("entries"),
        F.sort_array(F.collect_list(F.when(F.col("follows"), F.col("key_hi")))).alias("keys"),
    )
    return (
        _with_address_shares(chosen)
        .join(lists, "host", "left")
        .select(
            "slot",
            F.struct(*HOST_COLUMNS).alias("state"),
            F.coalesce("entries", F.array()).alias("entries"),
            F.when(F.col("follows"), F.coalesce("keys", F.array())).alias("known_keys"),
            "refusal",
            "address_share",
        )
    )


def _with_address_shares(chosen: DataFrame) -> DataFrame:
    everywhere, in_slot = Window.partitionBy("address"), Window.partitionBy("address", "slot")
    return chosen.withColumn("address_share", F.count("*").over(in_slot) / F.count("*").over(everywhere))


def _suffixes() -> Column:
    """www.example.org, example.org and org."""
    labels = F.size(F.split("host", r"\."))
    return F.transform(
        F.sequence(F.lit(1), labels),
        lambda count: F.call_function("substring_index", F.col("host"), F.lit("."), -count),
    )
