"""A row of `rounds`, and its parts. docs/tables.md describes the columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.records.rows import Instant


class Check(NamedTuple):
    """One expectation of the gate: `observed` is at most `most`."""

    name: str
    blocks: bool
    passed: bool
    observed: float
    most: float


@dataclass(slots=True)
class DriverState:
    """Driver state that is saved in the `rounds` row and read by the next round. A new field needs only a default."""

    link_rules: str = ""  # the settings that links were judged by
    relink_due: bool = False
    relinked_to: int = 0  # while links are being judged again: the last round whose documents are done
    erased: int = 0  # how many of the settings' `forgotten`
    idle_rounds: int = 0
    pages_at_mirrors: int = 0
    adopted: dict[str, int] = field(default_factory=dict)  # the versions of the side jobs' tables in the frontier
    recrawl_rules: str = ""
    refresh_at: Instant | None = None  # when a settled URL is next due
    reschedule_due: bool = False  # requests were made since that was worked out
    revisit_at: Instant | None = None  # when a host with queued revisits is next due
    bucket: Bucket = EVERYTHING  # of the last plan. The next begins where it ends.
    links_pending: bool = False
    compacted_to: int = 0  # the last round that `compact` has seen


@dataclass(slots=True)
class Round:
    """A finished round: a row of `rounds`."""

    round: int
    kind: str  # "crawl", "import", "reparse", "compact" or "forget"
    started_at: Instant
    finished_at: Instant
    ended_by: str | None
    hosts: int
    requests: int
    pages: int
    unchanged: int
    changed: int
    new_urls: int
    new_texts: int
    outcomes: dict[str, int]
    rejected: dict[str, int]
    seconds: dict[str, float]
    totals: dict[str, int]
    next_due_at: Instant | None
    outage: str | None
    cores: int
    checks: list[Check]
    decision: str | None
    carry: DriverState
    versions: dict[str, int] | None = None  # of the tables at the round's end
