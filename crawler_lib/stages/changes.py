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
from crawler_lib.frames.views import current_documents
from crawler_lib.records.rows import Document, Entry
from crawler_lib.records.vocabulary import Status
from crawler_lib.records.work import Assignment, Change, Outcome, Snapshot
from crawler_lib.settings.model import Settings
from crawler_lib.stages.parse_task import Parsed, rediscover
from crawler_lib.stages.together import together
from crawler_lib.storage.inbox import RetryRequest, is_seeds
from crawler_lib.storage.parquet import DataFile, describe, keys_of, rows_in
from crawler_lib.storage.spool import Sealed
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake, spark_schema

UNKNOWN_SIZE = 1 << 62


class Changes(TypedDict):
    frontier: list[str]  # files to merge
    hosts: list[str]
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
        seeds = describe(store, filter(is_seeds, keys))
        retries = [RetryRequest(*store.get(key)) for key in keys if not is_seeds(key)]
        found = self._read(Entry, seeds)
        if relink:
            documents, folder = current_documents(lake.snapshot("documents"), frontier), self.work.key("relinked")
            lake.stage(documents.mapInArrow(partial(rediscover, self.settings), spark_schema(Entry)), folder)
            found = found.unionByName(lake.read(Entry, [folder]))
        most_rows = UNKNOWN_SIZE if relink or retries else rows_in(seeds)
        return self._stage(frames.requeued(frontier, retries), found, [], most_rows)

    def from_fetch(self, sealed: Sealed, parsed: Parsed) -> Changes:
        documents, snapshots = self._read(Document, parsed["documents"]), self._read(Snapshot, sealed["snapshots"])
        outage = sealed["outage"] is not None
        results = frames.with_readings(frames.last_outcomes(self._read(Outcome, sealed["outcomes"]), outage), documents)
        most_rows = rows_in([*sealed["outcomes"], *sealed["snapshots"], *parsed["found"]])
        news = [host_frames.fetcher_news(snapshots), host_frames.errand_news(snapshots)]
        if parsed["pages"]:
            news.append(host_frames.harvest_news(documents, self.lake.snapshot("texts"), most_rows))
        if sealed["lost_slots"]:
            lost = self.lake.read(Assignment, [self.work.key(f"plan/slot={slot}") for slot in sealed["lost_slots"]])
            news.append(host_frames.lost_slot_news(lost, sealed["quiet_at"]))
        return self._stage(results, self._read(Entry, parsed["found"]), news, most_rows, outage)

    def from_reparse(self, rounds: list[int], parsed: Parsed) -> Changes:
        entries = frames.to_read_again(self.lake.snapshot("frontier"), rounds)
        results = frames.with_readings(entries, self._read(Document, parsed["documents"]))
        most_rows = rows_in([*parsed["documents"], *parsed["found"]])
        return self._stage(results, self._read(Entry, parsed["found"]), [], most_rows)

    def from_erasure(self) -> Changes:
        entries = describe(self.lake.store, self.lake.store.keys(self.work.key("entries")))
        return self._stage(self._read(Entry, entries), self._read(Entry, []), [], rows_in(entries), erasing=True)

    def _stage(
        self,
        results: DataFrame,
        found: DataFrame,
        host_news: list[DataFrame],
        most_rows: int,
        outage: bool = False,
        erasing: bool = False,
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
        return _sum_up(kinds, accepted, lake.store.keys(f"{folder}/hosts"))

    def _read(self, record: type, files: Sequence[DataFile]) -> DataFrame:
        return self.lake.read(record, keys_of(files))


def _sum_up(kinds: list[Row], frontier_files: list[str], host_files: list[str]) -> Changes:
    statuses, outcomes, rejected = Counter[str](), Counter[str](), Counter[str]()
    new_urls = shortened = 0
    for kind in kinds:
        count = kind["count"]
        if kind.rejected:
            rejected[kind.rejected] += count
            continue
        statuses[kind.status] += count
        if kind.old_status:
            statuses[kind.old_status] -= count
        else:
            new_urls += count
        if kind.shortened and kind.status in (Status.PARSED, Status.REDIRECTED):
            shortened += count
        if not kind.only_linked and (kind.old_status or kind.status != Status.QUEUED or kind.reason):
            outcomes[f"{kind.status}:{kind.reason}" if kind.reason else kind.status] += count
    return Changes(
        frontier=frontier_files,
        hosts=host_files,
        new_urls=new_urls,
        shortened=shortened,
        statuses=statuses,
        outcomes=outcomes,
        rejected=rejected,
    )
