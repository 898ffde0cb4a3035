"""Writes each slot's assignments to the workspace."""

import math
import time
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.frames import plan as frames
from crawler_lib.frames.demand import Limits
from crawler_lib.frames.regions import region_of_slots
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import BLOCK_LIST
from crawler_lib.storage.parquet import read_table, rows_in
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files, revisit_due_at
from crawler_lib.web.pacing import WORTH_WAITING_S

FIRST_ROUND_S = 30
NARROW_HOSTS_PER_SLOT = 100
SPARE_URLS = 1.1  # for each page that is left of the target, since some URLs give none


class SlotPlan(TypedDict):
    slot: int
    region: str | None
    hosts: int  # with a budget
    urls: int
    files: list[str]
    max_pages: int | None


class Plan(TypedDict):
    settings: dict[str, object]
    seconds: float
    home_slots: int
    slots: list[SlotPlan]


def make_plan(lake: Lake, work: Workspace, settings: Settings, pages_left: int | None) -> Plan:
    """Slots never outnumber the tasks that can run at once."""
    hosts, store, now = lake.snapshot("hosts"), lake.store, time.time()
    blocked = (
        lake.spark.read.schema("name string").parquet(store.spark_uri(BLOCK_LIST)) if settings.block_file else None
    )
    mirrors = lake.snapshot("mirrors") if rows_in(data_files(store, "mirrors")) else None
    early_s = min(settings.round_s, FIRST_ROUND_S * 2.0 ** min(work.round - 1, 20))
    cores, has_revisits = lake.cores, revisit_due_at(store) is not None
    limits = _limits(store, settings, pages_left, has_revisits)
    chosen = frames.due_hosts(hosts, now + min(WORTH_WAITING_S, early_s), cores, settings, pages_left == 0)
    with lake.tuned_for(0):
        chosen = frames.with_refusals(chosen, hosts, blocked, settings).localCheckpoint()
        assignments = frames.assignments(
            chosen, lake.snapshot("frontier"), mirrors, settings, now, limits, has_revisits
        )
        lake.stage(assignments, work.key("plan"), "slot")
    regions = region_of_slots(cores, settings.regions)
    slots = [_slot(work, folder, regions) for folder in store.keys(work.key("plan")) if store.keys(folder)]
    if not has_revisits and (most_pages := min(filter(None, (pages_left, settings.round_pages)), default=None)):
        slots = share_out(slots, most_pages, by_urls=limits != Limits())
    # While a young crawl has few hosts, its rounds are short: links to other hosts wait for a round's end.
    narrow = sum(slot["hosts"] for slot in slots) < min(NARROW_HOSTS_PER_SLOT, settings.hosts_per_slot) * cores
    return Plan(
        settings=settings.model_dump(mode="json"),
        seconds=early_s if narrow else settings.round_s,
        home_slots=cores,
        slots=slots,
    )


def share_out(slots: list[SlotPlan], pages: int, by_urls: bool) -> list[SlotPlan]:
    """Splits the pages that a round may store, so that no target is overshot. A slot with no share is left out."""
    weight_left, shared = sum(slot["urls" if by_urls else "hosts"] for slot in slots), []
    for slot in slots:
        if not (weight := slot["urls" if by_urls else "hosts"]):  # it has only errands
            shared.append(slot)
        elif share := -(-pages * weight // weight_left):
            pages, weight_left = pages - share, weight_left - weight
            shared.append(slot | {"max_pages": share})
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
    return SlotPlan(slot=number, region=regions[number], hosts=hosts, urls=sum(budgets), files=files, max_pages=None)
