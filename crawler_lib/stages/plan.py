"""Writes each slot's assignments to the workspace."""

import time
from typing import TypedDict

from crawler_lib.frames import plan as frames
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import BLOCK_LIST
from crawler_lib.storage.parquet import describe, rows_in
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files
from crawler_lib.web.pacing import WORTH_WAITING_S

FIRST_ROUND_S = 30
NARROW_HOSTS_PER_SLOT = 100


class SlotPlan(TypedDict):
    slot: int
    hosts: int
    files: list[str]


class Plan(TypedDict):
    settings: dict[str, object]
    seconds: float
    slots: list[SlotPlan]


def make_plan(lake: Lake, work: Workspace, settings: Settings) -> Plan:
    """Slots never outnumber the tasks that can run at once."""
    hosts, store = lake.snapshot("hosts"), lake.store
    blocked = (
        lake.spark.read.schema("name string").parquet(store.spark_uri(BLOCK_LIST)) if settings.block_file else None
    )
    mirrors = lake.snapshot("mirrors") if rows_in(data_files(store, "mirrors")) else None
    early_s = min(settings.round_s, FIRST_ROUND_S * 2.0 ** min(work.round - 1, 20))
    chosen = frames.due_hosts(hosts, time.time() + min(WORTH_WAITING_S, early_s), lake.cores, settings.hosts_per_slot)
    with lake.tuned_for(0):
        chosen = frames.with_refusals(chosen, hosts, blocked, settings).localCheckpoint()
        lake.stage(
            frames.assignments(chosen, lake.snapshot("frontier"), mirrors, settings.round_s, settings.delay_s),
            work.key("plan"),
            "slot",
        )
    slots = []
    for folder in store.keys(work.key("plan")):
        if files := store.keys(folder):
            count = rows_in(describe(store, files))
            slots.append(SlotPlan(slot=int(folder.rpartition("=")[2]), hosts=count, files=files))
    # While a young crawl has few hosts, its rounds are short: links to other hosts wait for a round's end.
    narrow = sum(slot["hosts"] for slot in slots) < min(NARROW_HOSTS_PER_SLOT, settings.hosts_per_slot) * lake.cores
    return Plan(settings=settings.model_dump(mode="json"), seconds=early_s if narrow else settings.round_s, slots=slots)
