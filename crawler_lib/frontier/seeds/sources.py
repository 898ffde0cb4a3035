"""Writes a user's seeds and block list into the crawl. It needs no Spark."""

import os
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from crawler_lib.errors import InputError
from crawler_lib.frontier.inbox import Inbox
from crawler_lib.frontier.seeds.address import is_bare, seed_forms, without_password
from crawler_lib.frontier.seeds.files import GivenUrl, SeedReport, read_urls
from crawler_lib.records.vocabulary import Kind, Via
from crawler_lib.records.work import FoundUrl, Seed
from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import BLOCK_LIST, FORMAT_MARKER, Control
from crawler_lib.storage.files import is_on_s3, local_copy, s3_files
from crawler_lib.storage.parquet import RecordWriter
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import batches
from crawler_lib.web.discovery import found_url
from crawler_lib.web.domains import domain_of, installed_suffix_list
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.listings import kind_by_name
from crawler_lib.web.urls import host_of

_BLOCK_LIST_SOURCE = "_control/block_list.json"
_FIELDS = attrgetter(*FoundUrl.__slots__)


class _Blocked(NamedTuple):
    name: str


def add_seeds(
    store: Store, urls: Iterable[str], files: Iterable[str], column: str | None, settings: Settings
) -> SeedReport:
    report = SeedReport()
    max_length = settings.max_url_length
    gone = forgotten(settings.forgotten)

    pinned = Control(store).suffix_list()
    other_suffix_list = None if pinned == installed_suffix_list() else pinned

    def given() -> Iterator[tuple[GivenUrl, Via]]:
        for number, text in enumerate(urls, 1):
            if os.path.isfile(text):
                raise InputError(f"{text} is a file. To read URLs from it, give it as --seeds {text}.")
            if forms := seed_forms(text):
                yield GivenUrl(*forms, is_bare(text, forms[0])), Via.SEED
            else:
                report.reject(f"URL {number}", text)
        for file in files:
            if is_on_s3(file) and [one.uri for one in s3_files(file, most=1)] == [file.replace("s3a://", "s3://", 1)]:
                with local_copy(file) as copy:
                    yield from ((one, Via.SEED) for one in read_urls(copy, report, column, name=file))
            elif "://" in file or os.path.isdir(file):
                yield from ((GivenUrl(*forms), Via.CRAWL) for forms in _pages_of_crawl(file))
            else:
                yield from ((one, Via.SEED) for one in read_urls(file, report, column))

    def usable() -> Iterator[Seed]:
        for (url, request_url, bare, metadata), via in given():
            if len(url) > max_length:
                report.reject("a seed", url, f"is longer than max_url_length ({max_length})")
            elif gone.covers(url):
                report.reject("a seed", url, "was erased by `forget`, which holds for good")
            else:
                seed = Seed(*_FIELDS(found_url(url, request_url, 0, via, None, kind_by_name(url))))
                seed.bare = bare or None
                seed.metadata = metadata
                if other_suffix_list:
                    seed.domain = domain_of(seed.host, other_suffix_list)
                yield seed

    report.added = Inbox(store).add_seeds(usable())
    return report


def _pages_of_crawl(root: str) -> Iterator[tuple[str, str | None]]:
    """The URLs of the pages that another crawl stored."""
    if re.match("https?:", root) or not (other := open_store(root)).exists(FORMAT_MARKER):
        raise InputError(
            f"{without_password(root)} is neither a file, here or on S3, nor a crawl. Give --seeds one of those."
        )
    Control(other).require()
    sql = f"select url, request_url from $frontier where kind = '{Kind.PAGE}' and sketch is not null"
    for batch in batches(other, sql):
        yield from zip(*batch.to_pydict().values(), strict=True)


def load_block_list(store: Store, path: str) -> SeedReport | None:
    """Copy the block list into the crawl.

    Returns None if the crawl's copy stays, as the file is unchanged or missing.
    """
    report = SeedReport()
    loaded = store.get(_BLOCK_LIST_SOURCE)
    source = [path, os.path.getsize(path), os.path.getmtime(path)] if os.path.exists(path) else None
    if loaded and (loaded == source or (source is None and loaded[0] == path)):
        return None
    writer = RecordWriter(store, BLOCK_LIST, _Blocked)
    writer.add(_Blocked(""))  # so that an empty list has a file too
    for url, *_ in read_urls(path, report):
        writer.add(_Blocked(host_of(url)))
        report.added += 1
    writer.close()
    store.put(_BLOCK_LIST_SOURCE, source)
    return report
