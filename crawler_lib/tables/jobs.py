"""The side jobs. The catalog, upkeep, migrations, erasure and the command line all read this list."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from crawler_lib.corpus.job import CURATION
from crawler_lib.ranking.job import RANKING
from crawler_lib.storage import lease
from crawler_lib.storage.store import Store
from crawler_lib.tables.declarations import Job, JobResult

JOBS: tuple[Job[JobResult], ...] = (CURATION, RANKING)


@contextmanager
def holding_all_leases(store: Store) -> Iterator[None]:
    """Keep every side job out during the block, or raise BusyError."""
    with ExitStack() as leases:
        for job in JOBS:
            leases.enter_context(lease.hold(store, job.lease))
        yield


def side_jobs_since(store: Store) -> float | None:
    """When the oldest side job that still runs began."""
    starts = (lease.started_at(store, job.lease) for job in JOBS)
    return min(filter(None, starts), default=None)
