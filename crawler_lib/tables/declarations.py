"""How a table and a side job are declared. `catalog` has the crawl's own tables, and `jobs` the list of jobs."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import pyarrow as pa

from crawler_lib.records.arrow import schema_of


@dataclass(frozen=True, kw_only=True)
class Holds:
    """What a table has of a page, which tells `forget` how to erase it."""

    urls: tuple[str, ...] = ()  # a row goes if one of these columns is a forgotten URL
    hosts: tuple[str, ...] = ()  # or a forgotten host
    text: bool = False  # its first column is a `text_hash`, and a row goes with that text
    derived: bool = False  # any page can have left a trace in any row, so the table is emptied and made again
    scrubbed: tuple[str, ...] = ()  # `erasure.task` has a rule for its rows, and searches these columns first


HOLDS_NOTHING = Holds()
ERASED_BY_THE_MERGE = Holds()
KEEPS_ERASED_URLS = Holds()  # and nothing else of them, so that a takedown reaches those who hold an export


@dataclass(frozen=True)
class Table:
    record: type
    indexed: str  # the columns that Delta keeps statistics on
    holds: Holds
    by_round: bool = False
    # Deletion vectors make an update cost its rows and not its files. Some readers cannot take them, so the
    # tables of users' output go without.
    deletion_vectors: bool = False
    comments: Mapping[str, str] = field(default_factory=dict)  # of each column
    order: Sequence[str] = ()  # of its columns, if it is not the record's

    @property
    def schema(self) -> pa.Schema:
        schema = schema_of(self.record)
        if self.order:
            schema = pa.schema(map(schema.field, self.order))
        if self.comments:
            schema = pa.schema(one.with_metadata({"comment": self.comments[one.name]}) for one in schema)
        return schema.append(pa.field("round", pa.int64())) if self.by_round else schema


class JobResult(Protocol):
    def describe(self) -> str:
        """What the command prints."""


R = TypeVar("R", bound=JobResult, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Job(Generic[R]):
    """A side job. It has a lease and tables of its own, so it can run beside the crawl."""

    name: str  # of its command
    summary: str
    more_help: str = ""
    lease: str
    tables: Mapping[str, Table] = field(default_factory=dict)
    scratch: tuple[str, ...] = ()  # its other folders, which an erasure deletes
    run: Callable[..., R]  # takes the store, the settings, and its flags as keywords. It imports Spark only then.
    add_flags: Callable[[ArgumentParser], object] | None = None
