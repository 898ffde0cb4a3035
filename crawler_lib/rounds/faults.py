"""Turns the failures of the machine, and a blocked round, into plain messages. A bug of ours keeps its traceback."""

import contextlib
import errno
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawler_lib.errors import BlockedError, CrawlError, DamagedError, StoreError
from crawler_lib.rounds.causes import Causes
from crawler_lib.storage import blocked_round
from crawler_lib.storage.control import FORMAT_MARKER
from crawler_lib.storage.parquet import keys_of
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.queries import data_files, last_round

_GO_ON = "Nothing that was saved is lost: run the same command again to go on."
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR)


@contextlib.contextmanager
def explaining_faults(store: Store, *outputs: Store) -> Iterator[None]:
    try:
        yield
    except CrawlError:
        raise
    except Exception as error:
        if explained := _explained(error, store, outputs):
            raise explained from error
        raise


def _explained(error: Exception, store: Store, outputs: Sequence[Store]) -> CrawlError | None:
    causes = Causes(error)
    if causes.has_errno(*_FULL_DISK):
        return CrawlError(f"The disk is full, under {_fullest(*outputs, store)}. Free some space. {_GO_ON}")
    if causes.has_errno(errno.EMFILE):
        return CrawlError(f"Too many files are open. Raise the limit, as by `ulimit -n 4096`. {_GO_ON}")
    if damage := causes.message_of(DamagedError.__name__):
        return DamagedError(damage)
    if path := causes.unreadable_file():
        if _has_left_its_table(store, path):
            return CrawlError(
                "A file was deleted while it was being read, as by `forget`. The crawl is whole: run this again."
            )
        return DamagedError(f"{path} is damaged or missing. Restore it from a copy of the crawl.")
    if causes.has_class("OutOfMemoryError"):
        return CrawlError(f"Spark ran out of memory. Raise spark.driver.memory in a Spark profile. {_GO_ON}")
    if isinstance(error, OSError) and error.errno in _NOT_WRITABLE:
        return CrawlError(f"Cannot write {error.filename}: {error.strerror}. Check the path and its permissions.")
    store.exists(FORMAT_MARKER)  # a store that is down, or a lease that is lost, says so itself
    if causes.is_of_the_store():
        return StoreError(str(store), "it did not answer for a while")
    if causes.has_spark_ended():
        return CrawlError(f"Spark's Java process has ended. {_GO_ON}")
    return None


def refuse_if_blocked(work: Workspace) -> None:
    why = blocked_round.why_blocked(work)
    if not why:
        return
    if blocked_round.is_only_an_outage(work):
        raise BlockedError(
            f"The crawl stopped because {why}. What was fetched is saved, and no site was blamed. Check this "
            "machine's network, DNS and proxy, then run the same command again."
        )
    raise BlockedError(
        f"The crawl is blocked: {why}. Its pages are saved, and nothing else of it is published. See "
        "`lakecrawl status`, then choose with `lakecrawl unblock ROOT retry`, `accept` or `discard`."
    )


def _has_left_its_table(store: Store, path: str) -> bool:
    found = re.search(rf"/({'|'.join(TABLES)})/(?:round=\d+/)?[^/]+$", path)
    if not (found and catalog.exists(store, found[1])):
        return False
    last = last_round(store)
    recorded = (last and last.versions) or {}
    versions = {None, recorded.get(found[1])}
    return all(found[0][1:] not in keys_of(data_files(store, found[1], version=version)) for version in versions)


def _fullest(*stores: Store) -> str:
    """Those of these folders and the temporary one that are on the disk with the least room."""
    disks = {}
    for folder in (*(Path(str(store)) for store in stores if "://" not in str(store)), Path(tempfile.gettempdir())):
        nearest = next(one for one in (folder, *folder.parents) if one.exists())
        disks[folder] = shutil.disk_usage(nearest).free, nearest.stat().st_dev
    return " or ".join(str(folder) for folder, (_, device) in disks.items() if device == min(disks.values())[1])
