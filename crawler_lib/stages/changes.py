"""Works out the new rows of `frontier` and `hosts`, and stages them before either table is touched.

The staged rows are whole values, never increments, so merging them twice is the same as merging them once.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from crawler_lib.frames import changes as frames
from crawler_lib.frames import hosts as host_frames
from crawler_lib.frames import readings
from crawler_lib.frames.columns import instant
from crawler_lib.frames.regions import with_slots
from crawler_lib.frames.views import current_documents
from crawler_lib.records.rows import Document, Entry
from crawler_lib.records.vocabulary import Kind, Status
from crawler_lib.records.work import Assignment, Change, Outcome, Snapshot
from crawler_lib.settings.model import Settings
from crawler_lib.stages.parse_task import Parsed, rediscover
from crawler_lib.stages.together import together
from crawler_lib.storage.inbox import Inbox, RefreshRequest, RetryRequest, is_seeds
from crawler_lib.storage.parquet import DataFile, describe, keys_of, rows_in
from crawler_lib.storage.spool import Sealed, slot_of
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake, spark_schema

UNKNOWN_SIZE = 1 << 62
ABSENCE_S = 300.0  # until a region that is down gets another slot
LISTINGS, REVISITS = "listings", "revisits"  # counted beside the statuses of pages


class Changes(TypedDict):
    frontier: list[str]  # files to merge
    hosts: list[str]
    removals: list[str]
    new_urls: int
    shortened: int  # pages whose links have come nearer to the seeds
    statuses: dict[str, int]  # how the frontier's counts move
    outcomes: dict[str, int]
    rejected: dict[str, int]


@dataclass(frozen=True)
class Stager:
    lake: Lake
    work: Workspace
    settings: Settings
    name: str  # of its folder
    repair: bool = False  # leave out the rows that would break a table

    def from_inbox(self, keys: list[str], relink: bool) -> Changes:
        """Seeds, retries, and with `relink` the links of every stored document."""
        lake, store, frontier = self.lake, self.lake.store, self.lake.snapshot("frontier")
        seeds, inbox = describe(store, filter(is_seeds, keys)), Inbox(store)
        retries, refreshes = inbox.requests(keys, RetryRequest), inbox.requests(keys, RefreshRequest)
        found = self._read(Entry, seeds)
        if relink:
            documents, folder = current_documents(lake.snapshot("documents"), frontier), self.work.key("relinked")
            lake.stage(documents.mapInArrow(partial(rediscover, self.settings), spark_schema(Entry)), folder)
            found = found.unionByName(lake.read(Entry, [folder]))
        most_rows = UNKNOWN_SIZE if relink or retries or refreshes else rows_in(seeds)
        return self._stage(frames.requeued(frontier, retries, refreshes, time.time()), found, [], most_rows)

    def from_fetch(self, sealed: Sealed, parsed: Parsed) -> Changes:
        documents, snapshots = self._read(Document, parsed["documents"]), self._read(Snapshot, sealed["snapshots"])
        outage, counts = sealed["outage"] is not None, Counter(parsed["counts"])
        cut_off = [file for file in sealed["outcomes"] if slot_of(file) in sealed["absent_slots"]]
        outcomes = self._read(Outcome, [file for file in sealed["outcomes"] if file not in cut_off])
        entries = readings.last_outcomes(outcomes, outage)
        if cut_off:
            entries = entries.union(readings.last_outcomes(self._read(Outcome, cut_off), outage=True))
        results = readings.with_readings(entries, documents, has_revisits=counts["compared"] > 0)
        found = self._read(Entry, parsed["found"]).union(readings.found_by_fetcher(outcomes))
        most_rows = rows_in([*sealed["outcomes"], *sealed["snapshots"], *parsed["found"]])
        news = [host_frames.fetcher_news(snapshots), host_frames.errand_news(snapshots)]
        if counts["pages"]:
            news.append(host_frames.harvest_news(documents, self.lake.snapshot("texts"), most_rows))
        if sealed["lost_slots"]:
            lost = self.lake.read(Assignment, [self.work.key(f"plan/slot={slot}") for slot in sealed["lost_slots"]])
            news.append(host_frames.lost_slot_news(lost, sealed["quiet_at"]))
        if sealed["absent_slots"]:
            news.append(self._absence_news(sealed["absent_slots"]))
        return self._stage(results, found, news, most_rows, outage, logs_removals=True)

    def from_reparse(self, parsed: Parsed) -> Changes:
        documents = self.lake.part_of("documents", keys_of(parsed["documents"]))
        results = readings.read_again(self.lake.snapshot("frontier"), documents)
        most_rows = rows_in([*parsed["documents"], *parsed["found"]])
        return self._stage(results, self._read(Entry, parsed["found"]), [], most_rows)

    def from_rows(self, folder: str, erasing: bool = False) -> Changes:
        """Whole new rows of the frontier, which are staged already."""
        rows, none = self.lake.read(Entry, [folder]), self._read(Entry, [])
        return self._stage(rows, none, [], self.lake.staged_rows(folder), erasing=erasing, logs_removals=erasing)

    def _stage(
        self,
        results: DataFrame,
        found: DataFrame,
        host_news: list[DataFrame],
        most_rows: int,
        outage: bool = False,
        erasing: bool = False,
        logs_removals: bool = False,
    ) -> Changes:
        lake, folder, hosts = self.lake, self.work.key(f"changes/{self.name}"), self.lake.snapshot("hosts")
        changes = frames.frontier_changes(results, found, lake.snapshot("frontier"), hosts, self.settings, most_rows)
        changes = frames.repaired(changes) if self.repair else changes
        with lake.tuned_for(most_rows):
            lake.stage(changes.withColumn("accepted", F.col("rejected").isNull()), f"{folder}/frontier", "accepted")
            accepted = lake.store.keys(f"{folder}/frontier/accepted=true")
            new_hosts = host_frames.updated_hosts(
                [host_frames.frontier_news(lake.read(Change, accepted)), *host_news],
                hosts,
                now=time.time(),
                round_number=self.work.round,
                delay_s=self.settings.delay_s,
                outage=outage,
                most_rows=most_rows,
            )
            new_hosts = host_frames.repaired(new_hosts) if self.repair else new_hosts
            new_hosts = host_frames.without_urls(new_hosts) if erasing else new_hosts
            tally = frames.tally(lake.read(Change, [f"{folder}/frontier"]))
            kinds, _ = together(tally.collect, partial(lake.stage, new_hosts, f"{folder}/hosts"))
            removals = []
            if logs_removals and any(kind.removed for kind in kinds):
                lake.stage(frames.removals(lake.read(Change, accepted), self.work.round), f"{folder}/removals")
                removals = lake.store.keys(f"{folder}/removals")
        return _sum_up(kinds, accepted, lake.store.keys(f"{folder}/hosts"), removals)

    def _absence_news(self, slots: list[int]) -> DataFrame:
        """For all the hosts that would come to these slots, and not only those that were planned."""
        hosts, until = self.lake.snapshot("hosts"), time.time() + ABSENCE_S
        due = hosts.where(F.col("due_at") <= instant(until)).select("host", "domain")
        due = with_slots(due, hosts, self.work.result("plan")["home_slots"], self.settings.regions)
        return host_frames.absence_news(due.where(F.col("slot").isin(slots)), until)

    def _read(self, record: type, files: Sequence[DataFile]) -> DataFrame:
        return self.lake.read(record, keys_of(files))


def _sum_up(kinds: list[Row], frontier_files: list[str], host_files: list[str], removal_files: list[str]) -> Changes:
    statuses, outcomes, rejected = Counter[str](), Counter[str](), Counter[str]()
    new_urls = shortened = 0
    for kind in kinds:
        count = kind["count"]
        if kind.rejected:
            rejected[kind.rejected] += count
            continue
        if kind.status != Status.DELETED:
            statuses[kind.status if kind.kind == Kind.PAGE else LISTINGS] += count
        elif kind.reason:
            rejected[kind.reason] += count
        statuses[REVISITS] += kind.more_revisits * count * (kind.kind == Kind.PAGE)
        if kind.old_status:
            statuses[kind.old_status if kind.old_kind == Kind.PAGE else LISTINGS] -= count
        else:
            new_urls += count
        if kind.shortened and kind.status in (Status.PARSED, Status.REDIRECTED):
            shortened += count
        if not kind.only_linked and (kind.old_status or kind.status != Status.QUEUED or kind.reason):
            name = kind.status if kind.kind == Kind.PAGE else f"{kind.kind}_{kind.status}"
            outcomes[f"{name}:{kind.reason}" if kind.reason else name] += count
    return Changes(
        frontier=frontier_files,
        hosts=host_files,
        removals=removal_files,
        new_urls=new_urls,
        shortened=shortened,
        statuses=statuses,
        outcomes=outcomes,
        rejected=rejected,
    )
