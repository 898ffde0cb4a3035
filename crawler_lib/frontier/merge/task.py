"""Runs the reducer on an executor: from sorted Arrow rows to its inputs, and from its results to files."""

import uuid
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import TypeAdapter

from crawler_lib.frontier.merge.counts import MergeCounts
from crawler_lib.frontier.merge.inputs import Domain, HostInput, MergeContext, Reading, SeedUrl, UrlInput
from crawler_lib.frontier.merge.reducer import update_domain
from crawler_lib.memory import collecting_rarely
from crawler_lib.records.arrow import from_structs
from crawler_lib.records.hosts import FileRequest, Host
from crawler_lib.records.rows import FrontierRow, Removal
from crawler_lib.records.work import FoundUrl, Outcome, Snapshot, StagedUrl
from crawler_lib.storage.parquet import RecordWriter
from crawler_lib.storage.store import Store

# Each row has one of these columns set. They are named as the fields of `HostInput` and `UrlInput` that they go to.
_INPUTS: dict[str, type] = {
    "stored_host": Host,
    "snapshots": Snapshot,
    "file_requests": FileRequest,
    "seeds": SeedUrl,
    "fresh_patterns": str,
    "events": str,
    "outcomes": Outcome,
    "readings": Reading,
    "links": FoundUrl,
}
_OUTPUTS: dict[type, str] = {StagedUrl: "frontier", Host: "hosts", Removal: "removals"}


class TaskResult(NamedTuple):
    files: dict[str, str]  # by their table
    counts: MergeCounts


TASK_RESULT = TypeAdapter(TaskResult)


class _Row(NamedTuple):
    domain: str
    host: str
    key_hi: int | None  # None if it is about the host
    key_lo: int | None
    stored: FrontierRow | None
    domain_counts: tuple[int, int, int] | None
    input: str
    value: Any


def reduce_partition(
    store: Store, folder: str, context: MergeContext, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow`, on rows that are sorted by domain, host and key, with their structs in lists.

    It gives one `TaskResult`, as JSON.
    """
    name = f"{uuid.uuid4().hex}.parquet"
    writers = {
        record: RecordWriter[Any](store, f"{folder}/{table}/{name}", record) for record, table in _OUTPUTS.items()
    }
    counts = MergeCounts()
    rows = chain.from_iterable(map(_rows_of, batches))
    with collecting_rarely():
        for (domain, domain_counts), of_domain in groupby(rows, attrgetter("domain", "domain_counts")):
            hosts = (_host_input(host, of_host) for host, of_host in groupby(of_domain, attrgetter("host")))
            for row in update_domain(Domain(domain, *domain_counts or ()), hosts, context, counts):
                writers[type(row)].add(row)
    files = {_OUTPUTS[record]: file.key for record, writer in writers.items() if (file := writer.close())}
    yield pa.record_batch({"result": [TASK_RESULT.dump_json(TaskResult(files, counts))]})


def _rows_of(batch: pa.RecordBatch) -> Iterator[_Row]:
    names = batch.schema.names
    values: dict[str, Iterator[Any]] = {}
    for name in _INPUTS.keys() & names:
        if _INPUTS[name] is str:
            values[name] = iter(batch[name].drop_null().to_pylist())
        else:
            values[name] = iter(from_structs(_INPUTS[name], batch[name].flatten()))
    nulls = [None] * batch.num_rows
    inputs = batch["input"].to_pylist()
    return map(
        _Row,
        *(batch[name].to_pylist() for name in ("domain", "host", "key_hi", "key_lo")),
        _stored_rows(batch["stored"]) if "stored" in names else nulls,
        batch["domain_counts"].to_pylist() if "domain_counts" in names else nulls,
        inputs,
        [next(values[name]) for name in inputs],
    )


def _stored_rows(lists: pa.ListArray) -> list[FrontierRow | None]:
    rows = iter(from_structs(FrontierRow, lists.flatten()))
    return [next(rows) if is_stored else None for is_stored in lists.is_valid().to_pylist()]


def _host_input(name: str, rows: Iterator[_Row]) -> HostInput:
    """Take the rows about the host, which come first, and leave those of its URLs as a stream."""
    host = HostInput(name)
    for row in rows:
        if row.key_hi is not None:
            host.urls = (_url_input(of_url) for _, of_url in groupby(chain([row], rows), _KEY))
            break
        if row.input == "stored_host":
            host.stored = row.value
        else:
            getattr(host, row.input).append(row.value)
    return host


_KEY = attrgetter("key_hi", "key_lo")


def _url_input(rows: Iterable[_Row]) -> UrlInput:
    url = UrlInput()
    for row in rows:
        url.stored = row.stored
        getattr(url, row.input).append(row.value)
    return url
