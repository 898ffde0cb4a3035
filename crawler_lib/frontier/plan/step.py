"""Writes each slot's assignments to the workspace."""

import math
import time
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.frontier.plan import assignments as planning
from crawler_lib.frontier.plan.demand import Limits
from crawler_lib.frontier.slots import region_of_slots
from crawler_lib.logs import log
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import BLOCK_LIST
from crawler_lib.storage.parquet import read_table, rows_in
from crawler_lib.storage.steps import Plan, SlotPlan
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files, revisit_due_at
from crawler_lib.web.pacing import WORTH_WAITING_S

FIRST_ROUND_S = 30
NARROW_HOSTS_PER_SLOT = 100
SPARE_URLS = 1.1  # for each page that is left of the target, since some URLs give none


def make_plan(lake: Lake, work: Workspace, settings: Settings, pages_left: int | None) -> Plan:
    """Plan a round, and write each slot's assignments. Slots never outnumber the tasks that can run at once."""
    hosts, store, now = lake.snapshot("hosts"), lake.store, time.time()
    blocked = (
        lake.spark.read.schema("name string").parquet(store.spark_uri(BLOCK_LIST)) if settings.block_file else None
    )
    mirrors = lake.snapshot("mirrors") if rows_in(data_files(store, "mirrors")) else None
    early_s = min(settings.round_s, FIRST_ROUND_S * 2.0 ** min(work.round - 1, 20))
    cores, has_revisits = lake.cores, revisit_due_at(store) is not None
    limits = _limits(store, settings, pages_left, has_revisits)
    chosen = planning.due_hosts(hosts, now + min(WORTH_WAITING_S, early_s), cores, settings, pages_left == 0)
    with lake.tuned_for(0):
        chosen = planning.with_refusals(chosen, hosts, blocked, settings).localCheckpoint()
        assignments = planning.assignments(
            chosen, lake.snapshot("frontier"), mirrors, settings, now, limits, has_revisits
        )
        lake.stage(assignments, work.key("plan"), "slot")
    regions = region_of_slots(cores, settings.regions)
    slots = [_slot(work, folder, regions) for folder in store.keys(work.key("plan")) if store.keys(folder)]
    if not has_revisits and (most_pages := min(filter(None, (pages_left, settings.round_pages)), default=None)):
        slots = split_page_budget(slots, most_pages, by_urls=limits != Limits())
    # While a young crawl has few hosts, its rounds are short: links to other hosts wait for a round's end.
    narrow = sum(slot.hosts for slot in slots) < min(NARROW_HOSTS_PER_SLOT, settings.hosts_per_slot) * cores
    seconds = early_s if narrow else settings.round_s
    planned = (sum(slot.urls for slot in slots), sum(slot.hosts for slot in slots), len(slots), seconds)
    log.info("Round %s has %s URLs of %s hosts in %s slots, for up to %g s.", work.round, *planned)
    return Plan(settings, seconds, cores, slots)


def split_page_budget(slots: list[SlotPlan], pages: int, by_urls: bool) -> list[SlotPlan]:
    """Splits the pages that a round may store, so that no target is overshot. A slot with no share is left out."""
    weights, shared = [slot.urls if by_urls else slot.hosts for slot in slots], []
    weight_left = sum(weights)
    for slot, weight in zip(slots, weights, strict=True):
        if not weight:  # it only fetches robots.txt for other hosts
            shared.append(slot)
        elif share := -(-pages * weight // weight_left):
            pages, weight_left = pages - share, weight_left - weight
            shared.append(replace(slot, max_pages=share))
    return shared


def _limits(store: Store, settings: Settings, pages_left: int | None, has_revisits: bool) -> Limits:
    if not pages_left or has_revisits:
        return Limits(settings.round_pages, pages_left)
    # Without ranks, no host's URLs are known to be better than another's, and all hosts share what is left.
    is_ranked = settings.order == "best-first" and rows_in(data_files(store, "ranks"))
    return Limits(settings.round_pages, math.ceil(SPARE_URLS * pages_left) if is_ranked else None)


def _slot(work: Workspace, folder: str, regions: list[str | None]) -> SlotPlan:
    number, files = int(folder.rpartition("=")[2]), work.store.keys(folder)
    parts = (read_table(work.store, key, ["state.capacity", "state.demand"]).flatten() for key in files)
    budgets = pc.min_element_wise(*pa.concat_tables(parts).columns).to_pylist()
    hosts = sum(map(bool, budgets))
    return SlotPlan(slot=number, region=regions[number], hosts=hosts, urls=sum(budgets), files=files)
