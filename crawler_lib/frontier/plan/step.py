"""Writes each slot's assignments to the workspace."""

import math
import time
from collections import defaultdict
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier import order
from crawler_lib.frontier.block_list import blocked_names
from crawler_lib.frontier.buckets import next_bucket
from crawler_lib.frontier.pending_work import PendingWork
from crawler_lib.frontier.plan import focus
from crawler_lib.frontier.plan.addresses import is_worth_looking_up, with_found_addresses
from crawler_lib.frontier.plan.assignments import assignments
from crawler_lib.frontier.plan.demand import Limits
from crawler_lib.frontier.plan.hosts import chosen_hosts, due_hosts, with_refusals
from crawler_lib.frontier.slots import region_of_slots
from crawler_lib.logs import log
from crawler_lib.records.bucket import EVERYTHING, Bucket, quoted
from crawler_lib.records.rounds import Round
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import keys_of, read_table, rows_in
from crawler_lib.storage.steps import Plan, SlotPlan
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files, revisit_due_at
from crawler_lib.web.pacing import WORTH_WAITING_S

FIRST_ROUND_S = 30
NARROW_HOSTS_PER_SLOT = 100
MOST_ORIGINALS = 500  # in a round with a bucket. The copies of any others are fetched.
SPARE_URLS = 1.1  # for each page that is left of the target, since some URLs give none


def make_plan(lake: Lake, pending: PendingWork, settings: Settings) -> Plan:
    """Plan a round, and write each slot's assignments. Slots never outnumber the tasks that can run at once."""
    work = pending.work
    store = lake.store
    now = time.time()
    cores = lake.cores
    pages_left = pending.pages_left
    early_s = min(settings.round_s, FIRST_ROUND_S * 2.0 ** min(work.round - 1, 20))
    horizon = now + min(WORTH_WAITING_S, early_s)
    regions = region_of_slots(cores, settings.regions)
    has_revisits = revisit_due_at(store) is not None
    limits = _limits(store, settings, pages_left, has_revisits)
    with lake.tuned_for(0):
        hosts = lake.snapshot("hosts")
        due = due_hosts(hosts, horizon, only_revisits=pages_left == 0)
        bucket = _bucket(store, due, pending.last, settings, len(regions))
        due, hosts, frontier = (rows.where(bucket.condition()) for rows in (due, hosts, lake.snapshot("frontier")))
        if settings.focus:
            frontier = focus.with_worth(frontier, lake.snapshot("estimates").where(bucket.condition()))
            due = focus.with_host_priorities(due, frontier, settings, horizon)
        else:
            due = due.withColumn("priority", order.host_priority(settings, horizon))
        chosen = chosen_hosts(due, hosts, cores, settings, with_reserve=limits == Limits())
        chosen = with_refusals(chosen, hosts, blocked_names(lake, settings), settings).localCheckpoint()
        mirrors, originals = _mirrors_among(lake, chosen, bucket)
        if is_worth_looking_up(len(regions), settings):
            chosen = with_found_addresses(chosen, cores, settings)
        priority = None
        if settings.focus:
            queued = chosen.agg(F.sum(F.col("queued") - F.col("revisits"))).collect()[0][0] or 1
            most = focus.most_new_urls(pending.pages, settings.max_pages, queued)
            limits = limits._replace(new_urls=most if pages_left is None else min(most, pages_left))
            priority = focus.url_priority(min(most, limits.urls or most) / queued, now)
        rows = assignments(chosen, frontier, mirrors, settings, now, limits, has_revisits, originals, priority)
        files = lake.stage(rows.repartition("slot"), work.key("plan"), "slot")
    slots = _slots(work, keys_of(files), regions)
    if not has_revisits and (most_pages := min(filter(None, (pages_left, settings.round_pages)), default=None)):
        slots = split_page_budget(slots, most_pages, by_urls=limits != Limits())
    # While a young crawl has few hosts, its rounds are short: links to other hosts wait for a round's end.
    narrow = sum(slot.hosts for slot in slots) < min(NARROW_HOSTS_PER_SLOT, settings.hosts_per_slot) * cores
    seconds = early_s if narrow else settings.round_s
    planned = (sum(slot.urls for slot in slots), sum(slot.hosts for slot in slots), len(slots), seconds)
    log.info("Round %s has %s URLs of %s hosts in %s slots, for up to %g s.", work.round, *planned)
    if not bucket.is_everything:
        log.info("Its bucket has the domains after %r, up to %r.", *bucket)
    return Plan(settings, seconds, cores, slots, bucket)


def split_page_budget(slots: list[SlotPlan], pages: int, by_urls: bool) -> list[SlotPlan]:
    """Splits the pages that a round may store, so that no target is overshot. A slot with no share is left out."""
    weights = [slot.urls if by_urls else slot.hosts for slot in slots]
    shared = []
    weight_left = sum(weights)
    for slot, weight in zip(slots, weights, strict=True):
        if not weight:  # it only fetches robots.txt for other hosts
            shared.append(slot)
        elif share := -(-pages * weight // weight_left):
            pages = pages - share
            weight_left = weight_left - weight
            shared.append(replace(slot, max_pages=share))
    return shared


def _limits(store: Store, settings: Settings, pages_left: int | None, has_revisits: bool) -> Limits:
    if not pages_left or has_revisits:
        return Limits(settings.round_pages, pages_left)
    # Without ranks, no host's URLs are known to be better than another's, and all hosts share what is left.
    is_ranked = settings.order == "best-first" and rows_in(data_files(store, "ranks"))
    return Limits(settings.round_pages, math.ceil(SPARE_URLS * pages_left) if is_ranked else None)


def _bucket(store: Store, due: DataFrame, last: Round | None, settings: Settings, slots: int) -> Bucket:
    if rows_in(data_files(store, "frontier")) < settings.buckets_from_urls:
        return EVERYTHING
    at_once = settings.hosts_per_slot * slots  # a round takes more than these where its hosts are small
    return next_bucket(due, last.carry.bucket.last if last else "", max(at_once, last.hosts if last else 0))


def _mirrors_among(lake: Lake, chosen: DataFrame, bucket: Bucket) -> tuple[DataFrame | None, DataFrame | None]:
    """The round's rows of `mirrors` and, where it has only a bucket, the frontier of their originals."""
    if not rows_in(data_files(lake.store, "mirrors")):
        return None, None
    mirrors = lake.snapshot("mirrors").join(chosen.select("host"), "host", "left_semi")
    if bucket.is_everything:
        return mirrors, None
    originals = lake.snapshot("hosts").join(mirrors.selectExpr("original as host"), "host", "left_semi")
    domains = originals.select("domain").distinct().limit(MOST_ORIGINALS).collect()
    wanted = " or ".join(f"domain = {quoted(row.domain)}" for row in domains)  # Delta skips no file by a long `in`
    return mirrors, lake.snapshot("frontier").where(wanted or "false")


def _slots(work: Workspace, keys: list[str], regions: list[str | None]) -> list[SlotPlan]:
    files = defaultdict[int, list[str]](list)
    for key in sorted(keys):
        files[int(key.split("/")[-2].removeprefix("slot="))].append(key)

    def slot(number: int) -> SlotPlan:
        parts = (read_table(work.store, key, ["state.capacity", "state.demand"]).flatten() for key in files[number])
        budgets = pc.min_element_wise(*pa.concat_tables(parts).columns).to_pylist()
        return SlotPlan(number, regions[number], hosts=sum(map(bool, budgets)), urls=sum(budgets), files=files[number])

    return work.store.each(slot, sorted(files))
