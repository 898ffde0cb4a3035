"""Works out the new rows of `frontier` and `hosts`, and stages them before either table is touched.

The staged rows are whole values, never increments, so merging them twice is the same as merging them once.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.frontier.folders import seed_folders, stored_folders
from crawler_lib.frontier.inbox import Inbox, RefreshRequest, RetryRequest, has_metadata, is_seeds
from crawler_lib.frontier.merge import hosts as host_rows
from crawler_lib.frontier.merge import outcomes as outcome_rows
from crawler_lib.frontier.merge import urls as url_rows
from crawler_lib.frontier.merge.counts import sum_up
from crawler_lib.frontier.relink import links_of_part
from crawler_lib.frontier.slots import with_slots
from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.records.rows import Document, Entry
from crawler_lib.records.vocabulary import Status
from crawler_lib.records.work import Assignment, Change, FoundUrl, Outcome, Seed, Snapshot
from crawler_lib.settings.model import Settings
from crawler_lib.storage import steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.parquet import DataFile, describe, keys_of, rows_in
from crawler_lib.storage.spool import slot_of
from crawler_lib.storage.steps import Changes, Opening, Parsed, Sealed
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import KEY, among, instant
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.parallel import run_in_parallel
from crawler_lib.tables.queries import data_files
from crawler_lib.web.domains import domain_of, installed_suffix_list

UNKNOWN_SIZE = 1 << 62
FEW_FILES = 8
ABSENCE_S = 300.0  # until a region that is down gets another slot


@dataclass(frozen=True)
class ChangeStager:
    lake: Lake
    work: Workspace
    settings: Settings
    name: str  # of its folder
    repair: bool = False  # leave out the rows that would break a table

    def from_inbox(self, keys: list[str], opening: Opening) -> Changes:
        """Stage the inbox's seeds and requests, and the stored or pending links that the round is to judge."""
        changes = self._urls_from_inbox(keys, opening)
        if not (with_metadata := list(filter(has_metadata, keys))):
            return changes
        folder = self.work.key(f"changes/{self.name}/metadata")
        self.lake.stage(url_rows.latest_metadata(self.lake.read(Seed, with_metadata)), folder)
        return replace(changes, seed_metadata=self.lake.store.keys(folder))

    def _urls_from_inbox(self, keys: list[str], opening: Opening) -> Changes:
        lake, store, frontier = self.lake, self.lake.store, self.lake.snapshot("frontier")
        files, inbox = describe(store, filter(is_seeds, keys)), Inbox(store)
        retries, refreshes = inbox.requests(keys, RetryRequest), inbox.requests(keys, RefreshRequest)
        seeds, most_rows = self._read(FoundUrl, files), rows_in(files)
        if not (opening.relink or opening.take_pending or retries or refreshes):
            return self._from_seeds(seeds, frontier, most_rows)
        found = url_rows.as_entries(seeds)
        if opening.relink:
            links = lake.staged(links_of_part(lake, opening, self.settings), folder := self.work.key("relinked"))
            found, most_rows = found.unionByName(url_rows.as_entries(links)), most_rows + lake.staged_rows(folder)
        found = found.unionByName(lake.table("pending").drop("round")) if opening.take_pending else found
        most_rows = UNKNOWN_SIZE if opening.take_pending or retries or refreshes else most_rows
        requeued = url_rows.requeued(frontier, retries, refreshes, time.time())
        updates = [host_rows.refresh_updates(url_rows.requeued(frontier, [], refreshes, 0))] if refreshes else []
        changes = self._stage(requeued, found, updates, most_rows, earlier_seeds=frontier if opening.relink else None)
        return replace(changes, pending=[] if opening.take_pending else None)

    def _from_seeds(self, seeds: DataFrame, frontier: DataFrame, most_rows: int) -> Changes:
        hosts, seeds = self.lake.snapshot("hosts"), self._with_pinned_domains(seeds)
        changes = url_rows.new_seeds(seeds, frontier, hosts, most_rows)
        if data_files(self.lake.store, "frontier"):
            known = seeds.join(among(frontier.select(*KEY), seeds.select(*KEY), most_rows), KEY, "left_semi")
            entries = self._read(Entry, []), url_rows.as_entries(known)
            changes = changes.unionByName(
                url_rows.frontier_changes(*entries, frontier, hosts, self.settings, most_rows)
            )
        folders = [seed_folders(url_rows.as_entries(seeds))] if self.settings.scope == "path" else []
        return self._stage_changes(changes, hosts, list(map(host_rows.folder_updates, folders)), most_rows)

    def from_fetch(self, sealed: Sealed, parsed: Parsed) -> Changes:
        with ExitStack() as caches:
            return self._from_fetch(sealed, parsed, partial(self._read_once, caches))

    def _from_fetch(
        self, sealed: Sealed, parsed: Parsed, read: Callable[[type, Sequence[DataFile]], DataFrame]
    ) -> Changes:
        documents, snapshots = read(Document, parsed.documents), read(Snapshot, sealed.snapshots)
        outage, counts = sealed.outage is not None, parsed.counts
        cut_off = [file for file in sealed.outcomes if slot_of(file) in sealed.absent_slots]
        outcomes = read(Outcome, [file for file in sealed.outcomes if file not in cut_off])
        entries = outcome_rows.last_outcomes(outcomes, outage)
        if cut_off:
            entries = entries.union(outcome_rows.last_outcomes(self._read(Outcome, cut_off), outage=True))
        results = outcome_rows.with_parse_results(entries, documents, has_revisits=counts.compared > 0)
        found = url_rows.as_entries(self._read(FoundUrl, parsed.found)).union(outcome_rows.found_by_fetcher(outcomes))
        most_rows = rows_in([*sealed.outcomes, *sealed.snapshots, *parsed.found])
        bucket, pending = self.work.required(steps.PLAN).bucket, None
        if not bucket.is_everything or data_files(self.lake.store, "pending"):
            inside, pending = self._split_by_bucket(found, bucket)
            found, most_rows = self._read(Entry, inside), rows_in([*sealed.outcomes, *sealed.snapshots, *inside])
        updates = [
            host_rows.fetcher_updates(snapshots),
            self._with_pinned_domains(host_rows.file_request_updates(snapshots)),
        ]
        if counts.pages:
            updates.append(host_rows.yield_updates(documents, self.lake.snapshot("texts"), rows_in(parsed.documents)))
        if sealed.lost_slots:
            lost = self.lake.read(Assignment, [self.work.key(f"plan/slot={slot}") for slot in sealed.lost_slots])
            updates.append(host_rows.lost_slot_updates(lost, sealed.quiet_at))
        if sealed.absent_slots:
            updates.append(self._absent_region_updates(sealed.absent_slots))
        changes = self._stage(results, found, updates, most_rows, outage, logs_removals=True, bucket=bucket)
        return replace(changes, bucket=bucket, pending=pending)

    def from_import(self, outcomes: list[str], parsed: Parsed) -> Changes:
        """Stage the rows of imported pages. Their links wait for the next `run`, which judges them by its settings."""
        documents = self._read(Document, parsed.documents).drop("links", "listed", "fields")
        entries, most_rows = self.lake.read(Entry, outcomes), rows_in(describe(self.lake.store, outcomes))
        results = outcome_rows.with_parse_results(entries, documents, has_revisits=parsed.counts.compared > 0)
        yields = host_rows.yield_updates(documents, self.lake.snapshot("texts"), rows_in(parsed.documents))
        return self._stage(results, self._read(Entry, []), [yields], most_rows, logs_removals=True)

    def from_reparse(self, parsed: Parsed) -> Changes:
        documents = self.lake.part_of("documents", keys_of(parsed.documents))
        results = outcome_rows.with_reparse_results(self.lake.snapshot("frontier"), documents)
        most_rows = rows_in([*parsed.documents, *parsed.found])
        changes = self._stage(results, url_rows.as_entries(self._read(FoundUrl, parsed.found)), [], most_rows)
        folder = self.work.key(f"changes/{self.name}/replacements")
        stored = self.lake.snapshot("documents").where(
            F.col("round").isin(self.work.required(steps.OPEN).reparse or [])
        )
        with self.lake.tuned_for(most_rows):
            self.lake.stage(outcome_rows.replaced_texts(stored, documents, self.work.round), folder)
        return replace(changes, replacements=self.lake.store.keys(folder))

    def from_rows(self, folder: str, erasing: bool = False) -> Changes:
        """Stage whole new rows of the frontier, which are in `folder`."""
        rows, none = self.lake.read(Entry, [folder]), self._read(Entry, [])
        return self._stage(rows, none, [], self.lake.staged_rows(folder), erasing=erasing, logs_removals=erasing)

    def _stage(
        self,
        results: DataFrame,
        found: DataFrame,
        host_updates: list[DataFrame],
        most_rows: int,
        outage: bool = False,
        erasing: bool = False,
        logs_removals: bool = False,
        bucket: Bucket = EVERYTHING,
        earlier_seeds: DataFrame | None = None,
    ) -> Changes:
        lake, hosts = self.lake, self.lake.snapshot("hosts")
        results, found = map(self._with_pinned_domains, (results, found))
        stored = (lake.snapshot("frontier").where(bucket.condition()), hosts.where(bucket.condition()))
        folders = None
        if erasing:  # a folder can be a seed's whole path, so they are found anew from the seeds that stay
            hosts = hosts.withColumn("folders", F.lit(None).cast("array<string>"))
            staying = stored[0].join(results.where(F.col("status") == Status.DELETED), KEY, "left_anti")
            if self.settings.scope == "path":
                host_updates = [host_rows.folder_updates(seed_folders(staying.join(results, "host", "left_semi")))]
        elif self.settings.scope == "path":
            sources = (results, found) if earlier_seeds is None else (results, found, earlier_seeds)
            new_folders = reduce(DataFrame.union, map(seed_folders, sources))
            host_updates = [*host_updates, host_rows.folder_updates(new_folders)]
            folders = stored_folders(stored[1]).union(new_folders)
        changes = url_rows.frontier_changes(results, found, *stored, self.settings, most_rows, folders)
        changes = url_rows.repaired(changes) if self.repair else changes
        return self._stage_changes(changes, hosts, host_updates, most_rows, outage, erasing, logs_removals)

    def _stage_changes(
        self,
        changes: DataFrame,
        hosts: DataFrame,
        host_updates: list[DataFrame],
        most_rows: int,
        outage: bool = False,
        erasing: bool = False,
        logs_removals: bool = False,
    ) -> Changes:
        lake, folder = self.lake, self.work.key(f"changes/{self.name}")
        with lake.tuned_for(most_rows):
            lake.stage(changes.withColumn("accepted", F.col("rejected").isNull()), f"{folder}/frontier", "accepted")
            accepted = lake.store.keys(f"{folder}/frontier/accepted=true")
            new_hosts = host_rows.updated_hosts(
                [host_rows.frontier_updates(lake.read(Change, accepted)), *host_updates],
                hosts,
                now=time.time(),
                round_number=self.work.round,
                delay_s=self.settings.delay_s,
                outage=outage,
                most_rows=most_rows,
            )
            new_hosts = host_rows.repaired(new_hosts) if self.repair else new_hosts
            new_hosts = host_rows.without_urls(new_hosts) if erasing else new_hosts
            tally = url_rows.tally(lake.read(Change, [f"{folder}/frontier"]))
            kinds, _ = run_in_parallel(tally.collect, partial(lake.stage, new_hosts, f"{folder}/hosts"))
            removals = []
            if logs_removals and any(kind.removed for kind in kinds):
                lake.stage(url_rows.removals(lake.read(Change, accepted), self.work.round), f"{folder}/removals")
                removals = lake.store.keys(f"{folder}/removals")
        return sum_up(kinds, accepted, lake.store.keys(f"{folder}/hosts"), removals)

    def _split_by_bucket(self, found: DataFrame, bucket: Bucket) -> tuple[list[DataFile], list[str]]:
        """Stage the links into the bucket, with those that were pending for it, and the links into other buckets."""
        lake, folder = self.lake, self.work.key(f"changes/{self.name}/links")
        found = url_rows.with_stored_domains(self._with_pinned_domains(found), lake.snapshot("hosts"))
        links = found.unionByName(lake.table("pending").where(bucket.condition()).drop("round"))
        lake.stage(links.withColumn("inside", F.expr(bucket.condition())), folder, "inside")
        return describe(lake.store, lake.store.keys(f"{folder}/inside=true")), lake.store.keys(f"{folder}/inside=false")

    def _absent_region_updates(self, slots: list[int]) -> DataFrame:
        """Postpone every host that belongs to these slots, whether or not it was planned."""
        hosts, until = self.lake.snapshot("hosts"), time.time() + ABSENCE_S
        due = hosts.where(F.col("due_at") <= instant(until)).select("host", "domain")
        due = with_slots(due, hosts, self.work.required(steps.PLAN).home_slots, self.settings.regions)
        return host_rows.absent_region_updates(due.where(F.col("slot").isin(slots)), until)

    def _with_pinned_domains(self, rows: DataFrame) -> DataFrame:
        """Recompute `domain` by the crawl's pinned suffix list, if it is not the installed one that tasks use."""
        if (pinned := self._other_suffix_list) is None:
            return rows
        return rows.withColumn("domain", F.udf(lambda host: domain_of(host, pinned), "string")("host"))

    @cached_property
    def _other_suffix_list(self) -> bytes | None:
        pinned = Control(self.lake.store).suffix_list()
        return None if pinned == installed_suffix_list() else pinned

    def _read_once(self, caches: ExitStack, record: type, files: Sequence[DataFile]) -> DataFrame:
        """For rows that several joins use. Each would open every file again, which takes five requests on S3."""
        rows = self._read(record, files).drop("links", "listed", "fields")
        if len(files) > FEW_FILES:
            caches.callback(rows.persist().unpersist)
        return rows

    def _read(self, record: type, files: Sequence[DataFile]) -> DataFrame:
        return self.lake.read(record, keys_of(files))
