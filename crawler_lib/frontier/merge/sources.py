"""Feeds the reducer from each source of changes: the inbox, a fetch, an import, a reparse, or whole new rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from crawler_lib.frontier.inbox import Inbox, RefreshRequest, RetryRequest, has_metadata, is_seeds
from crawler_lib.frontier.merge import gather
from crawler_lib.frontier.merge.inputs import HostEvent, MergeContext, Reading
from crawler_lib.frontier.merge.step import MergeInputs, stage_changes
from crawler_lib.frontier.recrawl import queued_again
from crawler_lib.frontier.relink import links_of_part
from crawler_lib.frontier.requeue import refresh_condition, retry_condition
from crawler_lib.frontier.slots import with_slots
from crawler_lib.records.bucket import Bucket
from crawler_lib.records.rows import Document, FrontierRow
from crawler_lib.records.vocabulary import NO_ANSWER, Status
from crawler_lib.records.work import Assignment, FoundUrl, Outcome, Seed, Snapshot
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import DataFile, describe, keys_of, rows_in
from crawler_lib.storage.spool import slot_of
from crawler_lib.storage.steps import Parsed, Plan, RoundSpec, Sealed, StagedFiles
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.columns import KEY, instant, where_true
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files

ABSENCE_S = 300.0  # until a region that is down gets another slot
_OF_DOCUMENTS = ("host", *KEY, *(name for name in Reading._fields if name != "round"))


@dataclass(frozen=True)
class ChangeStager:
    lake: Lake
    work: Workspace
    settings: Settings
    name: str  # of its folder
    repair: bool = False

    def from_inbox(self, keys: list[str], spec: RoundSpec) -> StagedFiles:
        """Stage the inbox's seeds and requests, and the stored or pending links that the round is to judge."""
        lake = self.lake
        seeds = describe(lake.store, filter(is_seeds, keys))
        links = []
        if spec.relink:
            links += lake.stage(links_of_part(lake, self.work, spec, self.settings), self._key("relinked"))
        if spec.take_pending:
            links += lake.stage(lake.table("pending"), self._key("pending"))
        requeued = self._requeued(keys)
        frames = [
            *self._read(FoundUrl, seeds, gather.links_input),
            *self._read(FoundUrl, links, gather.links_input),
            *self._read(FrontierRow, requeued, gather.rows_input),
        ]
        if requeued:
            refreshed = lake.spark.read.parquet(*map(lake.store.spark_uri, keys_of(requeued))).where("is_refreshed")
            frames.append(gather.events_input(refreshed.select("host", "domain").distinct(), HostEvent.REFRESHED))
        rows = rows_in([*seeds, *links, *requeued])
        if spec.relink and self.settings.scope == "path":  # which it may not have been when the seeds came
            earlier_seeds = lake.stage(lake.snapshot("frontier").where("depth = 0"), self._key("seeds"))
            frames += self._read(FrontierRow, earlier_seeds, gather.seeds_input)
            rows += rows_in(earlier_seeds)
        staged = self._stage(MergeInputs(frames, rows))
        return replace(staged, pending=[] if spec.take_pending else None, seed_metadata=self._seed_metadata(keys))

    def from_fetch(self, plan: Plan, sealed: Sealed, parsed: Parsed) -> StagedFiles:
        lake = self.lake
        outage = sealed.outage is not None
        absent_slots = set(sealed.absent_slots)
        cut_off = [file for file in sealed.outcomes if outage or slot_of(file) in absent_slots]
        outcomes = self._read(Outcome, sorted({*sealed.outcomes} - {*cut_off}), lambda rows: rows)
        outcomes += self._read(Outcome, cut_off, _answered)
        links = parsed.found
        pending = None
        if not plan.bucket.is_everything or data_files(lake.store, "pending"):
            links, pending = self._split_by_bucket(parsed.found, outcomes, plan.bucket)
            outcomes = [rows.where("not only_found") for rows in outcomes]
        frames = [
            *map(gather.outcomes_input, outcomes),
            *self._read(Document, parsed.documents, gather.readings_input),
            *self._read(FoundUrl, links, gather.links_input),
            *self._read(Snapshot, sealed.snapshots, gather.snapshots_input),
        ]
        if sealed.lost_slots:
            lost = [key for slot in plan.slots if slot.slot in sealed.lost_slots for key in slot.files]
            frames.append(gather.events_input(lake.read(Assignment, lost).select("state.*"), HostEvent.LOST))
        absent_until = time.time() + ABSENCE_S
        if sealed.absent_slots:
            frames.append(gather.events_input(self._absent_hosts(plan, sealed, absent_until), HostEvent.ABSENT))
        rows = rows_in([*sealed.outcomes, *sealed.snapshots, *parsed.documents, *links])
        inputs = MergeInputs(frames, rows, plan.bucket, has_new_pages=parsed.counts.pages > 0)
        staged = self._stage(inputs, quiet_at=sealed.quiet_at, absent_until=absent_until, outage=outage)
        return replace(staged, pending=pending)

    def from_import(self, outcome_keys: list[str], parsed: Parsed) -> StagedFiles:
        """Stage the rows of imported pages. Their links wait for the next `run`, which judges them by its settings."""
        outcomes = describe(self.lake.store, outcome_keys)
        domains = self.lake.read(FrontierRow, outcome_keys).select(*KEY, "domain")
        frames = [
            *self._read(FrontierRow, outcomes, gather.rows_input),
            *self._read(Document, parsed.documents, lambda rows: gather.readings_input(rows.join(domains, KEY))),
        ]
        rows = rows_in([*outcomes, *parsed.documents])
        return self._stage(MergeInputs(frames, rows, has_new_pages=bool(parsed.documents)))

    def from_reparse(self, rounds: list[int], parsed: Parsed) -> StagedFiles:
        lake = self.lake
        documents = lake.part_of("documents", keys_of(parsed.documents))
        frames = [gather.readings_input(documents), *self._read(FoundUrl, parsed.found, gather.links_input)]
        inputs = MergeInputs(frames, rows_in([*parsed.documents, *parsed.found]))
        stored = lake.snapshot("documents").where(F.col("round").isin(rounds))
        with lake.tuned_for(inputs.rows):
            replaced = lake.stage(_replaced_texts(stored, documents, self.work.round), self._key("replacements"))
        # A text that `reparse` takes away is in `replacements`, and its document stays current.
        return replace(self._stage(inputs), removals=[], replacements=keys_of(replaced))

    def from_rows(self, files: Sequence[DataFile], *, erasing: bool = False) -> StagedFiles:
        """Stage whole new rows of the frontier."""
        frames = self._read(FrontierRow, files, gather.rows_input)
        if erasing and self.settings.scope == "path":
            rows = self.lake.read(FrontierRow, keys_of(files))
            of_hosts = self.lake.snapshot("frontier").join(rows, "host", "left_semi")
            staying = of_hosts.join(rows.where(F.col("status") == Status.DELETED), KEY, "left_anti")
            frames.append(gather.seeds_input(staying))
        return self._stage(MergeInputs(frames, rows_in(files)), erasing=erasing)

    def _stage(self, inputs: MergeInputs, **circumstances: Any) -> StagedFiles:
        context = MergeContext(self.settings, self.work.round, time.time(), repair=self.repair, **circumstances)
        return stage_changes(self.lake, self._key("staged"), inputs, context)

    def _requeued(self, keys: list[str]) -> list[DataFile]:
        """Stage the rows that the inbox's requests select, queued again. A refresh asks for the whole page."""
        inbox = Inbox(self.lake.store)
        retries = [F.expr(retry_condition(one)) for one in inbox.requests(keys, RetryRequest)]
        refreshes = [F.expr(refresh_condition(one)) for one in inbox.requests(keys, RefreshRequest)]
        if not (retries or refreshes):
            return []
        is_refreshed = reduce(or_, refreshes, F.lit(False))
        rows = self.lake.snapshot("frontier").where(reduce(or_, retries, is_refreshed))
        unconditional = {"scheduled_at": instant(time.time()), "etag": F.lit(None), "last_modified": F.lit(None)}
        again = where_true(F.lit(True), queued_again()) | where_true(is_refreshed, unconditional)
        with self.lake.tuned_for(0):
            return self.lake.stage(rows.withColumns(again | {"is_refreshed": is_refreshed}), self._key("requeued"))

    def _seed_metadata(self, keys: list[str]) -> list[str]:
        """Stage the rows of `seed_metadata`. The latest batch counts, and within it a seed's first row."""
        batches = list(filter(has_metadata, keys))
        if not batches:
            return []
        latest = Window.partitionBy(*KEY).orderBy(F.desc("added_at"), "number")
        seeds = self.lake.read(Seed, batches).where("metadata is not null")
        rows = seeds.withColumn("place", F.row_number().over(latest)).where("place = 1")
        return keys_of(self.lake.stage(rows.select(*KEY, "url", "metadata"), self._key("metadata")))

    def _split_by_bucket(
        self, found: list[DataFile], outcomes: list[DataFrame], bucket: Bucket
    ) -> tuple[list[DataFile], list[str]]:
        """Stage the links into the bucket, with those that were pending for it, and the links into other buckets."""
        lake = self.lake
        links = lake.read_files(FoundUrl, found)
        columns = links.columns
        links = reduce(
            DataFrame.union, (one.where("only_found").select("entry.*").select(columns) for one in outcomes), links
        )
        links = links.join(lake.snapshot("hosts").selectExpr("host", "domain as stored_domain"), "host", "left")
        links = links.withColumn("domain", F.coalesce("stored_domain", "domain")).select(columns)
        links = links.union(lake.table("pending").where(bucket.condition()).select(columns))
        files = lake.stage(links.withColumn("inside", F.expr(bucket.condition())), self._key("links"), "inside")
        inside = [file for file in files if "/inside=true/" in file.key]
        return inside, [file.key for file in files if "/inside=false/" in file.key]

    def _absent_hosts(self, plan: Plan, sealed: Sealed, until: float) -> DataFrame:
        """Every host that belongs to an absent slot and is due, whether or not it was planned."""
        hosts = self.lake.snapshot("hosts")
        due = hosts.where(F.col("due_at") <= instant(until)).select("host", "domain")
        due = with_slots(due, hosts, plan.home_slots, self.settings.regions)
        return due.where(F.col("slot").isin(sealed.absent_slots))

    def _read(
        self, record: type, files: Sequence[DataFile], as_input: Callable[[DataFrame], DataFrame]
    ) -> list[DataFrame]:
        """The files as one input, or as none if they have no rows."""
        columns = _OF_DOCUMENTS if record is Document else ()
        return [as_input(self.lake.read_files(record, files, columns))] if rows_in(files) else []

    def _key(self, name: str) -> str:
        return self.work.key(f"changes/{self.name}/{name}")


def _answered(outcomes: DataFrame) -> DataFrame:
    """While our own network is down, a request that got no answer says nothing of its URL."""
    return outcomes.where(~F.coalesce(F.col("entry.reason").isin(*NO_ANSWER), F.lit(False)))


def _replaced_texts(old: DataFrame, new: DataFrame, round_number: int) -> DataFrame:
    """The rows of `replacements`, from the stored documents and those that were parsed again."""
    same_request = [*KEY, "round", "fetched_at"]
    before = old.select(*same_request, "url", F.col("text_hash").alias("old_text_hash"))
    pairs = before.join(new.select(*same_request, "text_hash"), same_request, "inner")
    return pairs.where(~F.col("text_hash").eqNullSafe(F.col("old_text_hash"))).select(
        *KEY,
        "url",
        F.lit(round_number).cast("long").alias("round"),
        F.col("round").alias("document_round"),
        "old_text_hash",
    )
