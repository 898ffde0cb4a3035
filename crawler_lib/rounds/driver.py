"""Loops rounds in one JVM, under the lease. Spark starts only when there is work for it."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from crawler_lib.corpus.job import CURATION
from crawler_lib.errors import BusyError, CrawlError
from crawler_lib.extract.compiled import warn_if_slow
from crawler_lib.focus import lesson
from crawler_lib.frontier.pending_work import PendingWork, pending_work
from crawler_lib.importer.report import Imported, in_rounds, report_since, unread
from crawler_lib.logs import log
from crawler_lib.memory import MANY_REQUESTS
from crawler_lib.records.rounds import Round
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds.access import CrawlAccess
from crawler_lib.rounds.faults import explaining_faults, refuse_if_blocked
from crawler_lib.rounds.progress import Progress, Reporter
from crawler_lib.rounds.signals import StopSignal
from crawler_lib.settings.model import Settings
from crawler_lib.storage import blocked_round, permit, steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.steps import RoundSpec, WarcFile
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import ROUND_TABLES
from crawler_lib.tables.published import check_logs
from crawler_lib.tables.queries import rows
from crawler_lib.tables.retention import unmoved_since, vacuum_plain_table
from crawler_lib.versions.report import Compacted, compacted_since, has_new_versions

if TYPE_CHECKING:
    from crawler_lib.tables.lake import Lake

MAX_IDLE_ROUNDS = 6
PLAN_AHEAD_S = 5.0
REPARSE_PAGES_PER_CORE = 50_000


class Driver:
    """Runs a crawl's rounds. The caller holds the lease."""

    def __init__(self, store: Store, settings: Settings, listener: Callable[[Progress], None] | None = None) -> None:
        self._store = store
        self._settings = settings
        self._control = Control(store)
        self._reporter = Reporter(self._control, listener)
        self._signal = StopSignal()
        self._revoked_at = 0.0
        self._working_since = time.monotonic()

    def crawl(self, most_rounds: int | None) -> None:
        """Run rounds until the crawl is finished, paused or waiting. Ctrl-C is raised again once the round is saved."""
        done = 0
        with self._driving():
            while done != most_rounds and (pending := self._pending_work()).has_work:
                if not (pending.work.is_done(steps.OPEN) or pending.forget) and self._stop_reason():
                    log.info(
                        "The driver stops: %s.",
                        "it was interrupted" if self._signal.received else "the crawl is paused",
                    )
                    return
                if self._rest(pending):
                    continue
                self._learn(pending)
                finished = self._round(pending, self._stop_reason)
                done += 1
                idle = finished.carry.idle_rounds
                if idle >= MAX_IDLE_ROUNDS:
                    raise CrawlError(
                        f"{idle} rounds in a row saved nothing. Fetch tasks may be dying: check Spark's log and the "
                        "workers' memory."
                    )
            if self._settings.focus and not self._stop_reason():
                self._learn(self._pending_work())

    def check_focus(self) -> None:
        if self._settings.focus:
            from crawler_lib.focus.step import check_condition

            check_condition(self._lake, self._settings.focus)

    def reparse(self) -> None:
        """Reads all stored pages again, a round's worth at a time."""
        catalog.create_missing(self._store, ["texts"])  # this is how a damaged `texts` is built again
        with self._driving(unchecked="texts"):
            self._finish_open_work("reparse")
            batch = []
            pages = 0
            stored = rows(self._store, 'select "round", pages from $rounds where pages > 0 order by 1')
            for row in stored:
                batch.append(row["round"])
                pages += row["pages"]
                if row is stored[-1] or pages >= REPARSE_PAGES_PER_CORE * self._lake.cores:
                    self._round(self._pending_work(), self._stop_reason, RoundSpec(kind="reparse", reparse=batch))
                    batch = []
                    pages = 0
                if self._signal.received:
                    return

    def import_warcs(self, files: Sequence[WarcFile]) -> Imported:
        """Import the files that the crawl lacks, a round's worth at a time."""
        with self._driving():
            before = self._pending_work().work.round - 1
            self._finish_open_work("import")
            left = unread(self._store, files, before)
            for batch in in_rounds(left, self._lake.cores) if left else ():
                if not self._signal.received:
                    self._round(self._pending_work(), self._stop_reason, RoundSpec(kind="import", warcs=list(batch)))
        return report_since(self._store, files, before)

    def compact(self) -> Compacted:
        """Turn old versions of pages into patches. It makes no round if no page was visited again since the last."""
        with self._driving():
            before = self._pending_work().work.round - 1
            self._finish_open_work("compact")
            pending = self._pending_work()
            if pending.last and has_new_versions(self._store, pending.last):
                self._round(pending, self._stop_reason, RoundSpec(kind="compact"))
            last = self._pending_work().last
            if last and unmoved_since(self._store, last, ["pages"]):
                vacuum_plain_table(self._store, "pages")  # what an earlier `compact` had to leave to its readers
        return compacted_since(self._store, before)

    def forget(self) -> dict[str, int]:
        """Erases all that the settings name as forgotten, and returns how much that was."""
        with self._driving():
            return self._finish_open_work("forget")

    def _learn(self, pending: PendingWork) -> None:
        """Bring a focused crawl's estimates up to date. Beside another curation, it goes on with those that it has."""
        condition = self._settings.focus
        if not (condition and pending.last) or pending.forget or pending.work.is_done(steps.OPEN):
            return
        if not lesson.is_due(self._store, condition, pending.last, is_at_end=pending.wait_s is None):
            return
        from crawler_lib.focus.step import learn

        lake = self._lake
        self._reporter.stage("focus")
        try:
            with CrawlAccess(self._store).side_job(CURATION):
                learn(lake, self._settings, condition, pending.last)
        except BusyError:
            log.warning(
                "A curation or an export is running, so the focus learns nothing from round %s yet.", pending.last.round
            )

    def _finish_open_work(self, why: str) -> dict[str, int]:
        erased = Counter[str]()
        while (pending := self._pending_work()).work.is_done(steps.OPEN) or pending.forget:
            finished = self._round(pending, stop_reason=lambda: why)
            erased.update(finished.outcomes if finished.kind == "forget" else {})
        return dict(erased)

    @contextlib.contextmanager
    def _driving(self, unchecked: str | None = None) -> Iterator[None]:
        with explaining_faults(self._store), self._signal.deferring():
            pending = self._pending_work()
            work = pending.work
            last = pending.last
            permit.revoke(work)  # at once: the tasks of a dead driver may live on
            self._revoked_at = time.time()
            check_logs(self._store, last, (name for name in (*ROUND_TABLES, "rounds") if name != unchecked))
            work.delete_earlier()
            if blocked_round.why_blocked(work) and blocked_round.is_only_an_outage(work):
                blocked_round.decide(work, Decision.RETRY)
            refuse_if_blocked(work)
            warn_if_slow()
            yield

    @cached_property
    def _lake(self) -> "Lake":
        from crawler_lib.fetcher.step import start_workers
        from crawler_lib.tables.lake import Lake

        self._reporter.stage("starting Spark")
        lake = Lake.open(self._store)
        start_workers(lake.spark, lake.cores)
        return lake

    def _pending_work(self) -> PendingWork:
        pending = pending_work(self._store, self._settings, time.time())
        self._reporter.begin_round(pending.work.round, pending.pages)
        return pending

    def _rest(self, pending: PendingWork) -> bool:
        """Sleeps a moment if the only work is not due yet."""
        if pending.has_driver_work:
            return False
        if pending.due_in_s is not None and pending.due_in_s <= min(PLAN_AHEAD_S, self._settings.round_s / 2):
            return False
        self._reporter.stage("waiting for hosts")
        time.sleep(0.5)
        self._working_since = time.monotonic()
        return True

    def _round(
        self,
        pending: PendingWork,
        stop_reason: Callable[[], str | None],
        wanted: RoundSpec | None = None,
    ) -> Round:
        """Finish the open round, or else run the `wanted` one. Without a wish, an erasure goes before a crawl."""
        from crawler_lib.rounds.one_round import finish_round, open_round
        from crawler_lib.rounds.open_round import OpenRound
        from crawler_lib.rounds.upkeep import run_upkeep

        if pending.last and not pending.work.is_done(steps.OPEN):
            run_upkeep(self._lake, pending.last)
        wanted = wanted or RoundSpec(kind="forget" if pending.forget else "crawl")
        spec, result = open_round(self._lake, self._settings, pending, wanted)
        this = OpenRound(
            self._lake, self._settings, pending, spec, result, self._reporter, stop_reason, self._revoked_at
        )
        finished = finish_round(this, self._working_since)
        if finished.requests >= MANY_REQUESTS:
            self._lake.give_back_memory()
        self._working_since = time.monotonic()
        return finished

    def _stop_reason(self) -> str | None:
        return "interrupt" if self._signal.received else "pause" if self._control.is_paused() else None
