"""Reads stored pages on an executor, and stages their documents, texts and links. Bodies stay out of the JVM."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import NamedTuple

import pyarrow as pa

from crawler_lib.extract.staging import PageStager
from crawler_lib.memory import collecting_rarely
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.rows import Document, Page
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.steps import ParseCounts, Parsed
from crawler_lib.storage.task_log import TaskLog
from crawler_lib.storage.workspace import Workspace
from crawler_lib.web.discovery import Discovery
from crawler_lib.web.domains import use_suffix_list


class FileSplit(NamedTuple):
    """One of `parts` shares of a file of pages."""

    round: int
    key: str
    part: int
    parts: int


def parse_splits(task_log: TaskLog, work: Workspace, settings: Settings, splits: Iterable[FileSplit]) -> Parsed:
    """Parse one task's pages."""
    use_suffix_list(work.suffix_list)
    with task_log.recording(), collecting_rarely():
        stager = PageStager(work, settings)
        for split in sorted(splits):
            for page in read_records(work.store, split.key, Page, split.part, split.parts):
                stager.add(page, split.round)
        return stager.close()


def combine(results: list[Parsed]) -> Parsed:
    return Parsed(
        documents=[file for result in results for file in result.documents],
        texts=[file for result in results for file in result.texts],
        found=[file for result in results for file in result.found],
        counts=ParseCounts(*map(sum, zip(*(astuple(result.counts) for result in results), strict=True))),
        rejected=sum((Counter(result.rejected) for result in results), Counter()),
    )


def rediscover(work: Workspace, settings: Settings, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Find the URLs in stored documents again, under the current settings."""
    use_suffix_list(work.suffix_list)
    discovery = Discovery(settings)
    for batch in batches:
        found = [url for document in from_table(Document, batch) for url in discovery.found_in(document)]
        yield from to_table(FoundUrl, found).to_batches()
