"""The ways in which a command holds a stored crawl: to read it, to drive its rounds, or to run a side job."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from crawler_lib.errors import InputError
from crawler_lib.frontier.intake import PathLike
from crawler_lib.frontier.pending_work import pending_work
from crawler_lib.logs import log, logging_at
from crawler_lib.rounds.faults import explaining_faults
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sources import resolve
from crawler_lib.storage import lease
from crawler_lib.storage.control import Control
from crawler_lib.storage.files import local_copy
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.declarations import Job, JobResult
from crawler_lib.tables.jobs import JOBS
from crawler_lib.tables.migrations.runner import is_current, migrate

if TYPE_CHECKING:
    from crawler_lib.tables.lake import Lake

_owns_process = threading.Event()


@contextmanager
def exiting_when_lease_is_lost() -> Iterator[None]:
    """For the command line. A program that imports the library is not ours to end."""
    _owns_process.set()
    try:
        yield
    finally:
        _owns_process.clear()


class CrawlAccess:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._control = Control(store)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Require that the crawl exists, and explain the faults of the machine."""
        with explaining_faults(self._store):
            self._control.require()
            yield

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Hold the crawl's lease, with the crawl in this release's format."""
        with self.leased():
            migrate(self._store, log.info)
            yield

    def leased(self, job: str = lease.CRAWL) -> AbstractContextManager[None]:
        return lease.hold(self._store, job, _stop_writing)

    @contextmanager
    def side_job(self, job: Job[JobResult], *outputs: Store) -> Iterator[None]:
        with explaining_faults(self._store, *outputs), logging_at(self.stored_settings().log_level):
            if not is_current(self._store):
                with self.leased():
                    migrate(self._store, log.info)
            with self.leased(job.lease):
                self.refuse_unfinished_erasure()
                lease.note_start(self._store, job.lease)
                catalog.create_missing(self._store, [name for one in JOBS for name in one.tables])
                yield

    def refuse_unfinished_erasure(self) -> None:
        if pending_work(self._store, self.stored_settings(), time.time()).forget:
            raise InputError(f"An erasure at {self._store} is not finished. Run the same `lakecrawl forget` again.")

    def require_tables(self) -> None:
        self._control.require()
        if not catalog.exists(self._store, "rounds"):
            raise InputError(f"The crawl at {self._store} has not run yet. Start it with `lakecrawl run`.")

    def lake(self, *other_stores: Store) -> "Lake":
        from crawler_lib.tables.lake import Lake

        return Lake.open(self._store, *other_stores)

    def stored_settings(self) -> Settings:
        return resolve(self._control.settings(), None, {}, {})

    def choose_settings(self, config: PathLike | None, given: dict[str, Any]) -> Settings:
        with local_copy(os.fspath(config)) if config else nullcontext() as file:
            return resolve(self._control.settings(), file, os.environ, given)


def _stop_writing() -> None:
    """Stop at once: a commit that is being retried must not land after another driver has taken over."""
    log.critical("The lease could not be renewed. Check the store, and run the same command again to go on.")
    if _owns_process.is_set():
        os._exit(1)  # and the JVM ends with us
    from crawler_lib.tables.session import cancel_jobs

    cancel_jobs()
