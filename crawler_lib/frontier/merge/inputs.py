"""What the reducer is given: all that a round has learnt of one domain, one host and one URL."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from crawler_lib.records.hosts import FileRequest, Host
from crawler_lib.records.rows import FrontierRow, Instant
from crawler_lib.records.work import FoundUrl, Outcome, Snapshot
from crawler_lib.settings.model import Settings


class Reading(NamedTuple):
    """The columns of a document that bear on the frontier."""

    fetched_at: Instant
    status: str
    reason: str | None = None
    redirect_to: str | None = None
    change: float | None = None
    text_hash: str | None = None
    parser: str | None = None
    sketch: bytes | None = None
    pattern: str | None = None
    gist: int | None = None
    round: int | None = None  # in which its page was fetched, if it was parsed again since


class SeedUrl(NamedTuple):
    url: str
    final_url: str | None = None


class HostEvent(StrEnum):
    LOST = "lost"  # its slot died, so the time of its last request is unknown
    ABSENT = "absent"  # its region is down
    REFRESHED = "refreshed"  # the user has asked for its URLs again


@dataclass(slots=True)
class UrlInput:
    stored: FrontierRow | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    links: list[FoundUrl] = field(default_factory=list)  # a seed is a link at depth 0


@dataclass(slots=True)
class HostInput:
    host: str
    stored: Host | None = None
    snapshots: list[Snapshot] = field(default_factory=list)
    file_requests: list[FileRequest] = field(default_factory=list)  # from hosts in other slots
    seeds: list[SeedUrl] = field(default_factory=list)  # only under the scope `path`
    fresh_patterns: list[str] = field(default_factory=list)  # one for each page that is the first with its gist
    events: list[str] = field(default_factory=list)
    urls: Iterable[UrlInput] = ()  # a stream, since a host can have millions


class Domain(NamedTuple):
    """A registrable domain, with the counts of its stored hosts."""

    name: str
    hosts: int = 0
    seeded_hosts: int = 0
    proven_hosts: int = 0  # seeded, or with a fresh page


@dataclass(frozen=True)
class MergeContext:
    settings: Settings
    round: int
    now: float
    quiet_at: float = 0.0  # by when the slots that died had surely stopped
    absent_until: float = 0.0  # when the regions that are down get another slot
    outage: bool = False  # of our own network
    erasing: bool = False
    repair: bool = False  # leave out what would break a table, since an operator has accepted a blocked round
