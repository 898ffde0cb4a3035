"""Runs the steps of one round: inbox, schedule, plan, fetch, store, parse, stage, check, merge, and the `rounds` row.

Recovery needs no code of its own: the next driver walks the same steps, and skips those that have a stored result.
Only a fetch is never resumed. What its spool holds is sealed instead.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TypeVar

from crawler_lib.erasure import step as erasure
from crawler_lib.extract.step import run_parse
from crawler_lib.fetcher.step import run_fetch, seal_when_quiet
from crawler_lib.frontier.inbox import Inbox
from crawler_lib.frontier.merge.step import ChangeStager
from crawler_lib.frontier.merge.write import merge_changes
from crawler_lib.frontier.mirrors import step as mirrors
from crawler_lib.frontier.pending_work import PendingWork, link_rules
from crawler_lib.frontier.plan.step import make_plan
from crawler_lib.frontier.relink import end_of_part
from crawler_lib.frontier.schedule import step as schedule
from crawler_lib.importer.step import choose_captures, read_warcs
from crawler_lib.logs import log
from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds import publish
from crawler_lib.rounds.faults import refuse_if_blocked
from crawler_lib.rounds.gate.expectations import load_early
from crawler_lib.rounds.gate.step import run_checks
from crawler_lib.rounds.progress import Reporter
from crawler_lib.rounds.purpose import Purpose
from crawler_lib.rounds.summary import log_round, summarize
from crawler_lib.settings.model import Settings
from crawler_lib.storage import blocked_round, lease, steps
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.sealing import claimed_slots, is_whole
from crawler_lib.storage.slot_results import drop_parsed, has_damaged_results
from crawler_lib.storage.spool import SlotProgress
from crawler_lib.storage.steps import Captures, Changes, Opening, Parsed, Sealed, WarcFile
from crawler_lib.storage.workspace import Step
from crawler_lib.tables.commits import append_round, swap_rewrites
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files
from crawler_lib.versions.compact import delete_replaced, patch_old_versions
from crawler_lib.versions.restore import restore_bodies
from crawler_lib.web.forgotten import forgotten

T = TypeVar("T")


@dataclass(frozen=True)
class OneRound:
    lake: Lake
    settings: Settings
    pending: PendingWork
    reporter: Reporter
    stop_reason: Callable[[], str | None]
    revoked_at: float  # when this driver revoked any permit of an earlier one
    working_since: float  # on the monotonic clock: when it started, or its last round or rest ended

    def run(self, purpose: Purpose) -> Round:
        """Run the round, or finish the one that is open, whatever that was for."""
        work = self.pending.work
        if work.is_done(steps.OPEN):
            log.info("Round %s was left open. Its finished steps are kept.", work.round)
        opening = work.once(steps.OPEN, partial(self._opening, purpose))
        if blocked_round.decision_on(work) == Decision.RETRY:
            blocked_round.start_retry(work)
        if opening.reparse:
            pages = {number: data_files(work.store, "pages", [number]) for number in opening.reparse}
            restored = self._step(steps.RESTORE, partial(restore_bodies, self.lake, work, opening.reparse))
            self._parse_and_publish(self.settings, pages, restored=restored)
        elif opening.kind == "import":
            self._import(opening.warcs)
        elif opening.kind == "compact":
            self._compact()
        else:
            self._take_inbox(opening)
            if opening.kind == "forget":
                self._forget()
            else:
                self._schedule(opening.schedule)
                self._crawl()
        finished = summarize(work, self.pending.last, self.lake.cores, time.monotonic() - self.working_since)
        append_round(work.store, finished)
        if opening.kind == "compact":
            delete_replaced(work.store, work.required(steps.COMPACT))
        work.delete()
        log_round(finished)
        return finished

    def _opening(self, purpose: Purpose) -> Opening:
        return Opening(
            started_at=time.time(),
            kind="forget" if self.pending.forget and purpose.kind == "crawl" else purpose.kind,
            inbox=self.pending.inbox,
            relink=self.pending.relink,
            link_rules=link_rules(self.settings),
            reparse=purpose.reparse,
            warcs=list(purpose.warcs),
            schedule=schedule.is_due(self.pending, self.settings),
            round_s=self.settings.round_s,
            forgotten=len(self.settings.forgotten),
            take_pending=self.pending.take_pending,
            counts_tries=True,
            relink_after=self.pending.relink_after,
            relink_last=end_of_part(self.lake, self.pending.relink_after) if self.pending.relink else None,
        )

    def _take_inbox(self, opening: Opening) -> None:
        keys = opening.inbox
        if opening.relink:
            log.info("The stored links are judged again: a setting has changed, or a cap had turned some away.")
        if keys or opening.relink or opening.take_pending:
            stager, inbox = ChangeStager(self.lake, self.pending.work, self.settings, "inbox"), Inbox(self.lake.store)
            staged = self._step(steps.INBOX, lambda: stager.from_inbox(inbox.without_damaged(keys), opening))
            self._step(steps.INBOX_MERGE, partial(self._merge, staged))
            inbox.remove(keys)

    def _schedule(self, is_due: bool) -> None:
        if is_due and (last := self.pending.last):
            run = partial(schedule.run_schedule, self.lake, self.pending.work, self.settings, last)
            scheduled = self._step(steps.SCHEDULE, run)
            self._step(steps.SCHEDULE_MERGE, partial(self._merge, scheduled.changes))

    def _crawl(self) -> None:
        lake, work, last = self.lake, self.pending.work, self.pending.last
        self._unseal_if_damaged()
        if claimed_slots(work) or work.is_done(steps.FETCH):
            plan = work.required(steps.PLAN)
            sealed = self._step(steps.FETCH, lambda: seal_when_quiet(work, plan, "crash", self.revoked_at))
            self._parse_again_if_damaged(sealed)
        else:
            if last and mirrors.is_due(last):
                self._step(steps.MIRRORS, lambda: mirrors.find_mirrors(lake, work, last.totals["pages"]))
            work.reset(steps.PLAN)  # the settings may have changed since
            plan = self._step(steps.PLAN, lambda: make_plan(lake, self.pending, self.settings))
            fetch = partial(run_fetch, lake.spark, work, plan, self.stop_reason, self._fetching)
            sealed = self._step(steps.FETCH, fetch)
        self._step(steps.STORE, lambda: publish.store_pages(work, sealed.pages))
        if sealed.snapshots or sealed.lost_slots or sealed.absent_slots:
            self._parse_and_publish(plan.settings, {work.round: sealed.pages}, sealed)

    def _import(self, warcs: list[WarcFile]) -> None:
        lake, work, settings = self.lake, self.pending.work, self.settings
        results = self._step(steps.IMPORT, partial(read_warcs, lake, work, settings, warcs))
        captures = self._step(steps.IMPORT_CHOICE, partial(choose_captures, lake, work, settings, results))
        self._step(steps.STORE, partial(publish.store_pages, work, captures.pages))
        self._parse_and_publish(settings, {work.round: captures.pages}, captures=captures)

    def _compact(self) -> None:
        lake, work, last = self.lake, self.pending.work, self.pending.last
        rewrites = self._step(
            steps.COMPACT, partial(patch_old_versions, lake, work, last.carry.compacted_to if last else 0)
        )
        self._step(steps.MERGE, partial(swap_rewrites, work.store, "pages", rewrites))

    def _fetching(self, progress: SlotProgress) -> None:
        if progress.requests:  # not before, since the tasks need the cores to start
            load_early()
        self.reporter.fetching(progress)

    def _unseal_if_damaged(self) -> None:
        """Have the spool sealed again if one of its files was damaged while the round was left open."""
        work = self.pending.work
        sealed = None if work.is_done(steps.PUBLISHING) else work.result(steps.FETCH)
        if sealed and not is_whole(work.store, sealed):
            for step in (steps.CHECK, steps.STAGE, steps.PARSE, steps.STORE, steps.FETCH):
                work.reset(step)

    def _parse_again_if_damaged(self, sealed: Sealed) -> None:
        work = self.pending.work
        if not work.is_done(steps.PUBLISHING) and has_damaged_results(work, sealed.pages):
            for step in (steps.CHECK, steps.STAGE, steps.PARSE):
                work.reset(step)
            drop_parsed(work)

    def _parse_and_publish(
        self,
        settings: Settings,
        pages: dict[int, list[DataFile]],
        sealed: Sealed | None = None,
        captures: Captures | None = None,
        restored: dict[int, list[DataFile]] | None = None,
    ) -> None:
        """Take stored pages, given by their round, through the gate into the tables.

        They are a fetch's that is `sealed`, an import's `captures`, or else parsed again, with those `restored`.
        """
        lake, work = self.lake, self.pending.work

        def stage(parsed: Parsed, sealed: Sealed | None, repair: bool = False) -> Changes:
            stager = ChangeStager(lake, work, settings, "decided" if repair else "round", repair)
            if captures:
                changes = stager.from_import(captures.outcomes, parsed)
                return replace(changes, imports=[captures.imports], site_files=captures.site_files)
            return stager.from_fetch(sealed, parsed) if sealed else stager.from_reparse(parsed)

        readable = {number: [*files, *(restored or {}).get(number, ())] for number, files in pages.items()}
        parsed = self._step(steps.PARSE, partial(run_parse, lake, work, settings, readable))
        staged = self._step(steps.STAGE, partial(stage, parsed, sealed))
        files = list(chain(*pages.values()))
        self._step(steps.CHECK, partial(run_checks, lake, settings, files, parsed, staged, sealed, self.pending.last))
        refuse_if_blocked(work)
        decision = work.once(steps.PUBLISHING, partial(blocked_round.decision_on, work))  # it is final from here on
        if decision == Decision.DISCARD:
            if sealed is None:
                return
            # The hosts' clocks are merged all the same, because the requests were made.
            parsed = Parsed()
            staged = self._step(steps.STAGE_DECIDED, partial(stage, parsed, replace(sealed, outcomes=[]), True))
        elif decision and not blocked_round.is_only_an_outage(work):
            staged = self._step(steps.STAGE_DECIDED, partial(stage, parsed, sealed, True))
        self._step(steps.MERGE, partial(publish.publish_round, lake, work, parsed, staged, list(pages)))

    def _forget(self) -> None:
        lake, work = self.lake, self.pending.work
        with lease.hold(work.store, lease.CURATION), lease.hold(work.store, lease.RANKING):
            gone = forgotten(self.settings.forgotten)
            erasable = self._step(steps.ERASE_SURVEY, lambda: erasure.find_erasable(lake, gone, work))
            stager = ChangeStager(lake, work, self.settings, "erasure")
            staged = self._step(steps.STAGE, lambda: stager.from_rows(work.key("entries"), erasing=True))
            self._step(steps.MERGE, partial(self._merge, staged))
            self._step(steps.ERASE, lambda: erasure.erase(lake, work, erasable))
            self._step(steps.ERASE_FILES, lambda: erasure.purge(lake))

    def _merge(self, changes: Changes) -> None:
        merge_changes(self.lake, changes, self.pending.work.round)

    def _step(self, step: Step[T], run: Callable[[], T]) -> T:
        self.reporter.stage(step.name.partition("_")[0])
        return self.pending.work.once(step, run)
