"""Reads one WARC file into `pages` and `site_files`, on an executor."""

import errno
import re
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from crawler_lib.crashes import containing_crashes
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.importer.captures import capture_of
from crawler_lib.importer.exchanges import Exchange, exchanges
from crawler_lib.importer.sources import local_copy
from crawler_lib.importer.warc import WarcReader
from crawler_lib.records.rows import Page, SiteFile
from crawler_lib.records.vocabulary import Reason, Source
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy
from crawler_lib.storage.parquet import DataFile, RecordWriter, keys_of
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.steps import WarcFile, WarcResult
from crawler_lib.storage.workspace import Step, Workspace

FILE_BYTES = 512 << 20  # before compression
# Common Crawl keeps the robots.txt of a file's pages in a file of the same name.
_OF_COMMON_CRAWL = re.compile(r"(?<=/)warc(?=/CC-MAIN-[\w.-]+\.warc\.gz$)")


def read_warc(work: Workspace, settings: Settings, proxy: Proxy | None, file: WarcFile) -> WarcResult:
    """Write a file's captures beside the round's other pages. A file that an earlier try has read is not read again."""
    step = Step[WarcResult](f"warcs/{file.fingerprint}", WarcResult)
    return work.once(step, lambda: _read(work, settings, proxy, file))


def new_page_writer(work: Workspace) -> RecordWriter[Page]:
    return RecordWriter(work.store, f"{pages_folder(work.round)}/{uuid.uuid4().hex}.parquet", Page)


def _read(work: Workspace, settings: Settings, proxy: Proxy | None, file: WarcFile) -> WarcResult:
    with ExitStack() as stack:

        def copy_of(source: str) -> Path:
            path = stack.enter_context(local_copy(source, settings, proxy, file.listed_by))
            path.open("rb").close()
            return path

        try:
            paths = [copy_of(file.source)]
            if (robots_file := _OF_COMMON_CRAWL.sub("robotstxt", file.source)) != file.source:
                with suppress(FileNotFoundError, PermissionError, InputError):  # S3 may refuse what is not there
                    paths.append(copy_of(robots_file))
        except (OSError, CrawlError) as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            return WarcResult(file, [], 0, {}, f"it cannot be read: {cause.rstrip('.')}", is_missing=True)
        return _write_captures(work, settings, file, paths)


def _until_a_crash(reader: WarcReader, path: Path, most_bytes: int) -> Iterator[Exchange]:
    """A file's exchanges. A crash in unpacking it is that file's damage."""
    left = exchanges(reader.records(path), most_bytes)
    while True:
        exchange = None
        with containing_crashes(str(path)) as crash:
            exchange = next(left, None)
        if crash.traceback:
            reader.damage = f"it could not be read to its end:\n{crash.traceback}"
        if exchange is None:
            return
        yield exchange


def _write_captures(work: Workspace, settings: Settings, file: WarcFile, paths: list[Path]) -> WarcResult:
    """Of any path but the first, only the site files are taken."""
    reader, pages, written = WarcReader(settings.max_page_bytes), new_page_writer(work), list[DataFile | None]()
    site_files = RecordWriter(work.store, work.key(f"site_files/{uuid.uuid4().hex}.parquet"), SiteFile)
    records, revisits, skipped = 0, 0, Counter[str]()
    for path in paths:
        for exchange in _until_a_crash(reader, path, settings.max_page_bytes):
            capture: Page | SiteFile | str = Reason.PARSER_CRASH
            with containing_crashes(exchange.response.url) as crash:
                capture = capture_of(exchange, settings, work.round)
            if crash.traceback:
                reader.damage = reader.damage or f"a record in it crashed its reader:\n{crash.traceback}"
            if isinstance(capture, SiteFile):
                site_files.add(capture, len(capture.rules or ""))
            elif path != paths[0]:
                continue
            elif isinstance(capture, str):
                skipped[str(capture)] += 1
            else:
                revisits += capture.source == Source.STORE
                pages.add(capture, len(capture.body or b""))
            records += path == paths[0]
            if pages.bytes >= FILE_BYTES:
                written.append(pages.close())
                pages = new_page_writer(work)
    return WarcResult(
        file,
        pages=list(filter(None, [*written, pages.close()])),
        records=records,
        skipped=dict(skipped),
        damage=reader.damage,
        revisits=revisits,
        site_files=keys_of(filter(None, [site_files.close()])),
    )
