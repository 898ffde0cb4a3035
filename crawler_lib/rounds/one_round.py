"""One round: inbox, schedule, plan, fetch, store, parse, stage, check, merge, and the `rounds` row.

A finished step leaves a marker in the workspace. So recovery is no other code: the next driver walks the same
steps and skips the marked ones. Only a fetch is never resumed: what its spool holds is sealed.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from crawler_lib.gate.expectations import load_early
from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.faults import refuse_if_blocked
from crawler_lib.rounds.progress import Reporter
from crawler_lib.rounds.summary import summarize
from crawler_lib.settings.model import Settings
from crawler_lib.stages import changes, erase, mirrors, publish, schedule
from crawler_lib.stages.check import run_checks
from crawler_lib.stages.fetch import run_fetch, seal_when_quiet
from crawler_lib.stages.parse import run_parse
from crawler_lib.stages.parse_task import Parsed, combine
from crawler_lib.stages.plan import make_plan
from crawler_lib.stages.together import together
from crawler_lib.storage import holdup, lease
from crawler_lib.storage.inbox import Inbox
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.spool import Sealed, claimed_slots
from crawler_lib.tables.commits import append_round
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.outlook import Outlook, link_rules
from crawler_lib.tables.queries import data_files
from crawler_lib.web.forgotten import forgotten


@dataclass(frozen=True)
class OneRound:
    lake: Lake
    settings: Settings
    outlook: Outlook
    reporter: Reporter
    stop_reason: Callable[[], str | None]
    revoked_at: float  # when this driver took away any permit of an earlier one

    def run(self, reparse: list[int] | None = None) -> Round:
        """A round makes no request if it is to `reparse` the pages of those rounds, or has something to erase."""
        outlook, work = self.outlook, self.outlook.work
        opening = {
            "started_at": time.time(),
            "inbox": outlook.inbox,
            "relink": outlook.relink,
            "link_rules": link_rules(self.settings),
            "reparse": reparse,
            "kind": "reparse" if reparse else "forget" if outlook.forget else "crawl",
            "schedule": schedule.is_due(outlook, self.settings),
            "round_s": self.settings.round_s,
            "forgotten": len(self.settings.forgotten),
        }
        opening = work.once("open", lambda: opening)
        if holdup.decision_on(work) == Decision.RETRY:
            holdup.start_retry(work)
        if rounds := opening["reparse"]:
            self._read(self.settings, {number: data_files(work.store, "pages", number) for number in rounds}, None)
        else:
            self._take_inbox(opening["inbox"], opening["relink"])
            if opening["kind"] == "forget":
                self._forget()
            else:
                self._schedule(opening["schedule"])
                self._crawl()
        finished = summarize(work, outlook.last, self.lake.cores)
        append_round(work.store, finished)
        work.delete()
        return finished

    def _take_inbox(self, keys: list[str], relink: bool) -> None:
        if keys or relink:
            work = self.outlook.work
            stager = changes.Stager(self.lake, work, self.settings, "inbox")
            staged = self._step("inbox", stager.from_inbox, keys, relink)
            self._step("inbox_merge", self._merge, staged)
            Inbox(work.store).remove(keys)

    def _schedule(self, is_due: bool) -> None:
        if is_due:
            work, last = self.outlook.work, self.outlook.last
            scheduled = self._step("schedule", schedule.run_schedule, self.lake, work, self.settings, last)
            self._step("schedule_merge", self._merge, scheduled["changes"])

    def _crawl(self) -> None:
        lake, work = self.lake, self.outlook.work
        if claimed_slots(work) or work.result("fetch"):
            plan = work.result("plan")
            sealed = self._step("fetch", seal_when_quiet, work, plan, "crash", self.revoked_at)
        else:
            if self.outlook.last and mirrors.is_due(self.outlook.last):
                self._step("mirrors", mirrors.find_mirrors, lake, work, self.outlook.last.totals["pages"])
            work.forget("plan")  # the settings may have changed since
            plan = self._step("plan", make_plan, lake, work, self.settings, self.outlook.pages_left)
            load_early()
            supervision = (self.stop_reason, self.reporter.fetching)
            sealed = self._step("fetch", run_fetch, lake.spark, work, plan, *supervision)
        self._step("store", publish.store_pages, work, sealed)
        if sealed["snapshots"] or sealed["lost_slots"] or sealed["absent_slots"]:
            pages = {work.round: [DataFile(*file) for file in sealed["pages"]]}
            self._read(Settings.model_validate(plan["settings"]), pages, sealed)

    def _read(self, settings: Settings, pages: dict[int, list[DataFile]], sealed: Sealed | None) -> None:
        """From stored pages to the tables, by way of the gate."""
        lake, work, rounds = self.lake, self.outlook.work, list(pages)

        def stage(parsed: Parsed, sealed: Sealed | None, repair: bool = False) -> changes.Changes:
            stager = changes.Stager(lake, work, settings, "decided" if repair else "round", repair)
            return stager.from_fetch(sealed, parsed) if sealed else stager.from_reparse(parsed)

        parsed = self._step("parse", run_parse, lake, work, settings, pages)
        staged = self._step("stage", stage, parsed, sealed)
        self._step("check", run_checks, lake, settings, list(chain(*pages.values())), parsed, staged, sealed)
        refuse_if_blocked(work)
        decision = work.once("publishing", partial(holdup.decision_on, work))  # from here on, it stands
        if decision == Decision.DISCARD:
            if sealed is None:
                return
            # The hosts' clocks are merged all the same: the requests were made.
            parsed = combine([])
            staged = self._step("stage_decided", stage, parsed, {**sealed, "outcomes": []}, True)
        elif decision and not holdup.is_only_an_outage(work):
            staged = self._step("stage_decided", stage, parsed, sealed, True)
        documents = partial(publish.publish_documents, work, parsed, rounds)
        self._step("merge", self._merge, staged, documents, partial(publish.publish_texts, lake, parsed))

    def _forget(self) -> None:
        lake, work = self.lake, self.outlook.work
        with lease.hold(work.store, lease.CURATION), lease.hold(work.store, lease.RANKING):
            surveyed = self._step("erase_survey", erase.survey, lake, forgotten(self.settings.forgotten), work)
            stager = changes.Stager(lake, work, self.settings, "erasure")
            staged = self._step("stage", stager.from_rows, work.key("entries"), True)
            self._step("merge", self._merge, staged)
            self._step("erase", erase.erase, lake, work, surveyed)
            self._step("erase_files", erase.purge, lake)

    def _merge(self, staged: changes.Changes, *beside: Callable[[], None]) -> None:
        merges = (publish.merge_frontier, publish.merge_hosts, publish.merge_removals)
        together(*(partial(merge, self.lake, staged) for merge in merges), *beside)

    def _step(self, name: str, stage: Callable[..., Any], *arguments: Any) -> Any:
        self.reporter.stage(name.partition("_")[0])
        return self.outlook.work.once(name, partial(stage, *arguments))
