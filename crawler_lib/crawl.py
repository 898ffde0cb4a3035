"""The public `Crawl` object. Only `run`, `reparse`, `rank`, `curate`, `export`, `forget` and `table` start Spark."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler_lib.erasure.target import mark_to_forget
from crawler_lib.errors import InputError
from crawler_lib.frontier.intake import PathLike, add_seeds, adopt_settings
from crawler_lib.frontier.pending_work import pending_work
from crawler_lib.frontier.requeue import requeue
from crawler_lib.frontier.seeds.files import SeedReport
from crawler_lib.frontier.selection import refresh_request, retry_request
from crawler_lib.logs import log, logging_at
from crawler_lib.records.vocabulary import Decision
from crawler_lib.reports.failures import FailureGroup, failure_groups
from crawler_lib.reports.status import CrawlStatus, read_status
from crawler_lib.reports.why import explain_seeds, explain_url
from crawler_lib.rounds.driver import Driver
from crawler_lib.rounds.faults import explaining_faults
from crawler_lib.rounds.progress import Progress
from crawler_lib.settings.export import export_options
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.settings.sources import resolve
from crawler_lib.storage import blocked_round, lease, steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.migrations.runner import Migrated, is_current, migrate
from crawler_lib.tables.published import published
from crawler_lib.web.domains import installed_suffix_list
from crawler_lib.web.forgotten import forgotten

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from crawler_lib.corpus.curate import Curated
    from crawler_lib.corpus.export.job import ExportReport
    from crawler_lib.erasure.step import Erased
    from crawler_lib.ranking.job import Ranked
    from crawler_lib.tables.lake import Lake


class Crawl:
    """The crawl at `root`, a folder or an s3:// URI, which need not exist yet. Mistakes raise `CrawlError`."""

    def __init__(self, root: PathLike) -> None:
        self._store = open_store(root)
        self._control = Control(self._store)

    def __repr__(self) -> str:
        return f"Crawl({str(self._store)!r})"

    def run(
        self,
        urls: str | Iterable[str] = (),
        *,
        seeds: PathLike | Iterable[PathLike] = (),
        column: str | None = None,
        rounds: int | None = None,
        config: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> CrawlStatus:
        """Creates the crawl or goes on with it, until it is finished, paused or waiting, or `rounds` are done.

        `seeds` are files of URLs or earlier crawls, `config` is a TOML file, and the other keywords are settings.
        """
        if rounds is not None and rounds < 1:
            raise InputError(f"Bad value for rounds ({rounds}): give 1 or more.")
        if not (self._control.exists() or urls or seeds):
            raise InputError(f"There is no crawl at {self._store} yet. To start one, give a URL or --seeds FILE.")
        check_ready_to_fetch(chosen := self._choose_settings(config, settings))
        with explaining_faults(self._store), logging_at(chosen.log_level):
            self._control.create(installed_suffix_list())
            with self._driving():
                chosen = self._choose_settings(config, settings)  # another process may have changed them meanwhile
                self._control.save_status({})
                add_seeds(self._store, chosen, urls, seeds, column)
                adopt_settings(self._store, self._stored_settings(), chosen)
                Driver(self._store, chosen, on_progress).crawl(rounds)
        return self.status()

    def seed(
        self, urls: str | Iterable[str] = (), *, seeds: PathLike | Iterable[PathLike] = (), column: str | None = None
    ) -> SeedReport:
        """Adds URLs, also while the crawl runs. The next round takes them."""
        if not (urls or seeds):
            raise InputError("There is nothing to add. Give a URL or --seeds FILE.")
        with explaining_faults(self._store):
            self._control.create(installed_suffix_list())
            return add_seeds(self._store, self._stored_settings(), urls, seeds, column)

    def status(self) -> CrawlStatus:
        with self._opened():
            return read_status(self._store, self._stored_settings())

    def pause(self) -> None:
        """Pause the crawl. Requests stop within five seconds. The driver saves its round and ends."""
        with self._opened():
            self._control.pause()

    def resume(self) -> None:
        """Lifts the pause, so that `run` goes on."""
        with self._opened():
            self._control.resume()

    def unblock(self, decision: str) -> None:
        """Decides on a round that failed a check: `retry`, `accept` or `discard`. The next `run` carries it out."""
        if decision not in list(Decision):
            raise InputError(f"There is no decision {decision!r}. Give {', '.join(Decision)}.")
        with self._opened(), self._leased():
            work = pending_work(self._store, self._stored_settings(), time.time()).work
            if not blocked_round.broken_invariants(work):
                raise InputError(f"No round of the crawl at {self._store} is blocked. See `lakecrawl status`.")
            if work.is_done(steps.PUBLISHING):
                raise InputError(f"Round {work.round} is being published already. Finish it with `lakecrawl run`.")
            blocked_round.decide(work, Decision(decision))

    def report(self) -> str:
        """The crawl on one self-contained HTML page."""
        from crawler_lib.reports.page import render_report

        with self._opened():
            return render_report(self._store, self._stored_settings())

    def why(self, url: str | None = None) -> str:
        """What became of a URL in plain words, or without one, of each of the first seeds."""
        with self._opened():
            if url is None:
                return "\n".join(explain_seeds(self._store))
            return explain_url(self._store, self._stored_settings(), url)

    def failed(self, *, reason: str | None = None, host: str | None = None, limit: int = 50) -> list[FailureGroup]:
        """The largest groups of dead letters, by reason and host."""
        with self._opened():
            return failure_groups(self._store, retry_request(reason, host), limit)

    def retry(self, *, reason: str | None = None, host: str | None = None) -> int:
        """Queues the dead letters again, or every URL that ended for `reason`. Returns how many there are."""
        with self._opened():
            return requeue(self._store, retry_request(reason, host))

    def refresh(self, urls: str | Iterable[str] = (), *, host: str | None = None) -> int:
        """Has the next `run` visit these URLs again, or a host's, or all. Returns how many there are."""
        with self._opened():
            return requeue(self._store, refresh_request([urls] if isinstance(urls, str) else urls, host))

    def reparse(
        self,
        *,
        config: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> CrawlStatus:
        """Extracts text and links again from the stored pages. It makes no request."""
        self._control.require()
        level = self._choose_settings(config, settings).log_level
        with explaining_faults(self._store), logging_at(level), self._driving():
            chosen = self._choose_settings(config, settings)
            adopt_settings(self._store, self._stored_settings(), chosen)
            Driver(self._store, chosen, on_progress).reparse()
        return self.status()

    def table(self, name: str, *, since: int | None = None, until: int | None = None) -> "DataFrame":
        """A table, or a view such as `corpus`. The two `changed_` views compare the ends of two rounds."""
        self._require_tables()
        from crawler_lib.reports.views import open_table

        if name not in catalog.TABLES:
            self._refuse_unfinished_erasure()
        return open_table(self._store, name, since, until)

    def rank(self) -> "Ranked":
        """Computes PageRank, which the next round's plan then goes by. It can run beside the crawl."""
        self._require_tables()
        from crawler_lib.ranking.job import run_rank

        with self._side_job(lease.RANKING):
            return run_rank(self._lake(), self._stored_settings().max_ranked_urls)

    def curate(self) -> "Curated":
        """Labels the new texts and finds their duplicates. It can run beside the crawl."""
        self._require_tables()
        from crawler_lib.corpus.curate import run_curation

        with self._side_job(lease.CURATION):
            return run_curation(self._lake(), published(self._store))

    def export(self, out: PathLike, *, overwrite: bool = False, **options: Any) -> "ExportReport":
        """Curates, and writes the corpus to `out`. The other keywords are the flags of `lakecrawl export`."""
        self._require_tables()
        from crawler_lib.corpus.export.job import prepare_target, run_export
        from crawler_lib.reports.views import check_rounds

        chosen, target = export_options(options), open_store(out)
        check_rounds(self._store, chosen.since)
        with self._side_job(lease.CURATION, target):
            prepare_target(target, self._store, overwrite)
            return run_export(self._lake(target), target, chosen, self._stored_settings())

    def forget(self, domain_or_url: str, *, dry_run: bool = False) -> "Erased":
        """Blocks a domain or one URL for good, and deletes all that is stored of it."""
        self._require_tables()
        from crawler_lib.erasure.step import Erased, find_erasable

        mark = mark_to_forget(domain_or_url)
        with explaining_faults(self._store), logging_at(self._stored_settings().log_level):
            if dry_run:
                return Erased(**find_erasable(self._lake(), forgotten((mark,)), None).counts)
            with self._driving():
                before = self._stored_settings()
                settings = before.model_copy(update={"forgotten": tuple(sorted({*before.forgotten, mark}))})
                self._control.save_settings(settings.model_dump(mode="json"))
                return Erased(**Driver(self._store, settings).forget())

    def migrate(self, *, on_progress: Callable[[str], None] = log.info) -> Migrated:
        """Bring a crawl of an older format up to this release's. It can be killed and run again."""
        with self._opened(), self._leased():
            return migrate(self._store, on_progress, asked_for=True)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """Require that the crawl exists, and explain the faults of the machine."""
        with explaining_faults(self._store):
            self._control.require()
            yield

    @contextmanager
    def _driving(self) -> Iterator[None]:
        """Hold the crawl's lease, with the crawl in this release's format."""
        with self._leased():
            migrate(self._store, log.info)
            yield

    def _leased(self, job: str = lease.CRAWL) -> AbstractContextManager[None]:
        return lease.hold(self._store, job, _stop_writing)

    @contextmanager
    def _side_job(self, job: str, *outputs: Store) -> Iterator[None]:
        with explaining_faults(self._store, *outputs), logging_at(self._stored_settings().log_level):
            if not is_current(self._store):
                with self._leased():
                    migrate(self._store, log.info)
            with self._leased(job):
                self._refuse_unfinished_erasure()
                lease.note_start(self._store, job)
                catalog.create_missing(self._store, [name for name, table in catalog.TABLES.items() if table.side_job])
                yield

    def _refuse_unfinished_erasure(self) -> None:
        if pending_work(self._store, self._stored_settings(), time.time()).forget:
            raise InputError(f"An erasure at {self._store} is not finished. Run the same `lakecrawl forget` again.")

    def _require_tables(self) -> None:
        self._control.require()
        if not catalog.exists(self._store, "rounds"):
            raise InputError(f"The crawl at {self._store} has not run yet. Start it with `lakecrawl run`.")

    def _lake(self, *other_stores: Store) -> "Lake":
        from crawler_lib.tables.lake import Lake
        from crawler_lib.tables.session import get_session

        return Lake(get_session(self._store, *other_stores), self._store)

    def _stored_settings(self) -> Settings:
        return resolve(self._control.settings(), None, {}, {})

    def _choose_settings(self, config: PathLike | None, given: dict[str, Any]) -> Settings:
        return resolve(self._control.settings(), Path(config) if config else None, os.environ, given)


def _stop_writing() -> None:
    log.critical("The lease could not be renewed. Check the store, and run the same command again to go on.")
    from crawler_lib.tables.session import cancel_jobs

    cancel_jobs()
