"""The public `Crawl` object. docs/commands.md says which of its methods start Spark."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from crawler_lib.corpus.job import CURATION
from crawler_lib.corpus.scores.memory import choosing_scores
from crawler_lib.erasure.report import Erased
from crawler_lib.erasure.target import marks_to_forget, targets_in
from crawler_lib.errors import InputError
from crawler_lib.frontier.intake import PathLike, add_seeds, adopt_settings
from crawler_lib.frontier.pending_work import pending_work
from crawler_lib.frontier.requeue import requeue
from crawler_lib.frontier.seeds.files import SeedReport
from crawler_lib.frontier.selection import refresh_request, retry_request
from crawler_lib.importer.report import Imported
from crawler_lib.logs import log, logging_at
from crawler_lib.ranking.job import RANKING
from crawler_lib.records.vocabulary import Decision
from crawler_lib.reports.failures import FailureGroup, failure_groups
from crawler_lib.reports.status import CrawlStatus, read_status
from crawler_lib.reports.user_sql import names_in, run_query
from crawler_lib.reports.views import STORED, check_rounds
from crawler_lib.reports.why import explain_seeds, explain_url
from crawler_lib.rounds.access import CrawlAccess
from crawler_lib.rounds.driver import Driver
from crawler_lib.rounds.faults import explaining_faults
from crawler_lib.rounds.progress import Progress
from crawler_lib.settings.export import export_options
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.storage import blocked_round, steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.declarations import Job, JobResult
from crawler_lib.tables.migrations.runner import Migrated, migrate
from crawler_lib.versions.lookup import page_bytes
from crawler_lib.versions.report import Compacted
from crawler_lib.web.domains import installed_suffix_list

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

    from crawler_lib.corpus.curate import Curated
    from crawler_lib.corpus.export.job import ExportReport
    from crawler_lib.ranking.step import Ranked


R = TypeVar("R", bound=JobResult)


class Crawl:
    """The crawl at `root`, a folder or an s3:// URI, which need not exist yet. Mistakes raise `CrawlError`."""

    def __init__(self, root: PathLike) -> None:
        self._store = open_store(root)
        self._control = Control(self._store)
        self._access = CrawlAccess(self._store)

    def __repr__(self) -> str:
        return f"Crawl({str(self._store)!r})"

    def run(
        self,
        urls: str | Iterable[str] = (),
        *,
        seeds: PathLike | Iterable[PathLike] = (),
        column: str | None = None,
        rounds: int | None = None,
        score: str | Iterable[str] | Mapping[str, PathLike] = (),
        config: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> CrawlStatus:
        """Creates the crawl or goes on with it, until it is finished, paused or waiting, or `rounds` are done.

        `seeds` are files of URLs or earlier crawls, `config` is a TOML file, and `score` is stored for the next
        curation. The other keywords are settings.
        """
        if rounds is not None and rounds < 1:
            raise InputError(f"Bad value for rounds ({rounds}): give 1 or more.")
        if not (self._control.exists() or urls or seeds):
            raise InputError(f"There is no crawl at {self._store} yet. To start one, give a URL or --seeds FILE.")
        chosen = self._access.choose_settings(config, settings)
        check_ready_to_fetch(chosen)
        with explaining_faults(self._store), logging_at(chosen.log_level):
            with choosing_scores(self._store, score):
                self._control.create(installed_suffix_list())
            with self._access.driving():
                # Another process may have changed the settings meanwhile.
                chosen = self._access.choose_settings(config, settings)
                self._control.save_status({})
                driver = Driver(self._store, chosen, on_progress)
                driver.check_focus()
                add_seeds(self._store, chosen, urls, seeds, column)
                adopt_settings(self._store, self._access.stored_settings(), chosen)
                driver.crawl(rounds)
        return self.status()

    def seed(
        self, urls: str | Iterable[str] = (), *, seeds: PathLike | Iterable[PathLike] = (), column: str | None = None
    ) -> SeedReport:
        """Adds URLs, also while the crawl runs. The next round takes them."""
        if not (urls or seeds):
            raise InputError("There is nothing to add. Give a URL or --seeds FILE.")
        with explaining_faults(self._store):
            self._control.create(installed_suffix_list())
            return add_seeds(self._store, self._access.stored_settings(), urls, seeds, column)

    def status(self) -> CrawlStatus:
        with self._access.opened():
            return read_status(self._store, self._access.stored_settings())

    def pause(self) -> None:
        """Pause the crawl. Requests stop within five seconds. The driver saves its round and ends."""
        with self._access.opened():
            self._control.pause()

    def resume(self) -> None:
        """Lifts the pause, so that `run` goes on."""
        with self._access.opened():
            self._control.resume()

    def unblock(self, decision: str) -> None:
        """Decides on a round that failed a check: `retry`, `accept` or `discard`. The next `run` carries it out."""
        if decision not in list(Decision):
            raise InputError(f"There is no decision {decision!r}. Give {', '.join(Decision)}.")
        with self._access.opened(), self._access.leased():
            work = pending_work(self._store, self._access.stored_settings(), time.time()).work
            if not blocked_round.broken_invariants(work):
                raise InputError(f"No round of the crawl at {self._store} is blocked. See `lakecrawl status`.")
            if work.is_done(steps.PUBLISHING):
                raise InputError(f"Round {work.round} is being published already. Finish it with `lakecrawl run`.")
            blocked_round.decide(work, Decision(decision))

    def report(self) -> str:
        """The crawl on one self-contained HTML page."""
        from crawler_lib.reports.page import render_report

        with self._access.opened():
            return render_report(self._store, self._access.stored_settings())

    def why(self, url: str | None = None) -> str:
        """What became of a URL in plain words, or without one, of each of the first seeds."""
        with self._access.opened():
            if url is None:
                return "\n".join(explain_seeds(self._store))
            return explain_url(self._store, self._access.stored_settings(), url)

    def failed(self, *, reason: str | None = None, host: str | None = None, limit: int = 50) -> list[FailureGroup]:
        """The largest groups of dead letters, by reason and host."""
        with self._access.opened():
            return failure_groups(self._store, retry_request(reason, host), limit)

    def retry(self, *, reason: str | None = None, host: str | None = None) -> int:
        """Queues the dead letters again, or every URL that ended for `reason`. Returns how many there are."""
        with self._access.opened():
            return requeue(self._store, retry_request(reason, host))

    def refresh(self, urls: str | Iterable[str] = (), *, host: str | None = None) -> int:
        """Has the next `run` visit these URLs again, or a host's, or all. Returns how many there are."""
        with self._access.opened():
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
        level = self._access.choose_settings(config, settings).log_level
        with explaining_faults(self._store), logging_at(level), self._access.driving():
            chosen = self._access.choose_settings(config, settings)
            adopt_settings(self._store, self._access.stored_settings(), chosen)
            Driver(self._store, chosen, on_progress).reparse()
        return self.status()

    def table(self, name: str, *, since: int | None = None, until: int | None = None) -> "DataFrame":
        """A table, or a view such as `corpus`. The two `changed_` views compare the ends of two rounds."""
        self._access.require_tables()
        from crawler_lib.reports.frames import open_table

        if name not in STORED:
            self._access.refuse_unfinished_erasure()
        return open_table(self._store, name, since, until)

    def sql(self, query: str, *, since: int | None = None, until: int | None = None) -> "pa.Table":
        """Runs a SELECT over the tables and views, with no JVM. `since` and `until` are for the `changed_` views."""
        with self._querying(query, since, until) as result:
            return result.read_all()

    def page(self, url: str, *, round: int | None = None) -> bytes:
        """The exact body of a URL: its latest, or as it was at the end of a round."""
        with self._access.opened(), self._store.reading("pages"):
            self._access.refuse_unfinished_erasure()
            check_rounds(self._store, round)
            return page_bytes(self._store, url, round)

    def import_warc(
        self,
        warcs: PathLike | Iterable[PathLike],
        *,
        score: str | Iterable[str] | Mapping[str, PathLike] = (),
        config: PathLike | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> Imported:
        """Takes the pages of WARC files into the crawl, which may be new. It makes no request to any site."""
        from crawler_lib.importer.sources import find_files

        chosen = self._access.choose_settings(config, settings)
        files = find_files([warcs] if isinstance(warcs, str | os.PathLike) else warcs, chosen)
        with explaining_faults(self._store), logging_at(chosen.log_level):
            with choosing_scores(self._store, score):
                self._control.create(installed_suffix_list())
            with self._access.driving():
                chosen = self._access.choose_settings(config, settings)
                adopt_settings(self._store, self._access.stored_settings(), chosen)
                return Driver(self._store, chosen, on_progress).import_warcs(files)

    def compact(self) -> Compacted:
        """Stores the old versions of pages as patches against later ones. `page` gives any of them back."""
        self._access.require_tables()
        level = self._access.stored_settings().log_level
        with explaining_faults(self._store), logging_at(level), self._access.driving():
            return Driver(self._store, self._access.stored_settings()).compact()

    def rank(self) -> "Ranked":
        """Computes PageRank, which the next round's plan then goes by. It can run beside the crawl."""
        return self._run_job(RANKING)

    def curate(self, *, score: str | Iterable[str] | Mapping[str, PathLike] = ()) -> "Curated":
        """Labels and scores the new texts, and finds their duplicates. It can run beside the crawl.

        `score` adds scores, each as `NAME=MODEL` or `NAME=module:function`, or in a dict.
        """
        return self._run_job(CURATION, score=score)

    def export(
        self, out: PathLike, *, overwrite: bool = False, on_progress: Callable[[str], None] = log.info, **options: Any
    ) -> "ExportReport":
        """Curates, and writes the corpus to `out`. The other keywords are the flags of `lakecrawl export`."""
        self._access.require_tables()
        from crawler_lib.corpus.export.job import run_export
        from crawler_lib.corpus.export.target import check_target

        chosen = export_options(options)
        target = open_store(out)
        check_rounds(self._store, chosen.since)
        with self._access.side_job(CURATION, target):
            check_target(target, self._store, overwrite)
            lake = self._access.lake(target, *map(open_store, chosen.without))
            return run_export(lake, target, chosen, self._access.stored_settings(), on_progress)

    def forget(
        self, domain_or_url: str | Iterable[str] = (), *, from_file: PathLike | None = None, dry_run: bool = False
    ) -> Erased:
        """Blocks domains, URLs or patterns for good, and deletes all that is stored of them and of their copies."""
        self._access.require_tables()
        given = [domain_or_url] if isinstance(domain_or_url, str) else list(domain_or_url)
        marks = marks_to_forget([*given, *(targets_in(os.fspath(from_file)) if from_file else ())])
        from crawler_lib.rounds.forgetting import count_erasable, forget

        with explaining_faults(self._store), logging_at(self._access.stored_settings().log_level):
            if dry_run:
                return count_erasable(self._store, marks)
            with self._access.driving():
                return forget(self._store, marks)

    def migrate(self, *, on_progress: Callable[[str], None] = log.info) -> Migrated:
        """Bring a crawl of an older format up to this release's. It can be killed and run again."""
        with self._access.opened(), self._access.leased():
            return migrate(self._store, on_progress, asked_for=True)

    def _run_job(self, job: Job[R], **options: Any) -> R:
        self._access.require_tables()
        with self._access.side_job(job):
            return job.run(self._store, self._access.stored_settings(), **options)

    @contextmanager
    def _querying(self, query: str, since: int | None, until: int | None) -> Iterator["pa.RecordBatchReader"]:
        with self._access.opened(), self._store.reading("pages"):
            if not set(names_in(query)) <= set(STORED):
                self._access.refuse_unfinished_erasure()
            yield run_query(self._store, query, since, until)
