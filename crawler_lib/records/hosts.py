"""A row of `hosts`, and its parts. docs/tables.md describes the columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_lib.records.rows import Instant


class RobotsCopy(NamedTuple):
    """The lines of one origin's robots.txt that apply to us."""

    origin: str
    rules: str
    expires_epoch_s: float


class FileCopy(NamedTuple):
    """What a tdmrep.json, a licence or a certificate says. `origin` is the file's own URL for the last two."""

    origin: str
    rules: str
    expires_epoch_s: float
    next_url: str | None = None  # this and `hops` are set only in rows of format 1
    hops: int = 0
    failures: int = 0  # requests for a new copy that have brought none


class FileRequest(NamedTuple):
    """A step in getting a file that `origin` needs before its pages, addressed to the `host` whose turn it is.

    While `url` is set, that host has to request it. Then it goes back to the origin's host with `rules` or an `error`.
    """

    host: str
    domain: str
    origin: str
    url: str | None
    hops: int = 0
    rules: str | None = None
    error: str | None = None
    kind: str | None = None  # None is robots.txt
    file: str | None = None  # the first URL of a licence or a certificate


class ParameterEffect(NamedTuple):
    """How often two URLs of one section that differ only in the parameter `name` had the same content."""

    section: str
    name: str
    same: int = 0
    different: int = 0
    texts: int = 0  # how many different texts stayed the same


class Yield(NamedTuple):
    """How many pages of one URL pattern were parsed, and how many of them said something new."""

    pattern: str
    pages: int
    fresh: int


@dataclass(slots=True)
class Host:
    """A hostname: a row of `hosts`."""

    host: str
    domain: str
    # Kept by the fetcher
    address: str | None = None
    robots: list[RobotsCopy] = field(default_factory=list)
    tdm: list[FileCopy] = field(default_factory=list)
    errands: list[FileRequest] = field(default_factory=list)  # requests to make, or results to read
    delay_s: float | None = None
    latency_s: float | None = None
    failures: int = 0
    failing_url: str | None = None
    last_error: str | None = None
    last_request_at: Instant | None = None
    next_allowed_at: Instant | None = None
    closed_until: Instant | None = None
    refused: int = 0
    feeds: int = 0
    # Kept by the plan
    capacity: int | None = None
    demand: int | None = None
    # Kept by the merge
    seeded: bool = False
    known: int = 0
    queued: int = 0
    revisits: int = 0
    rank: float = 0.0
    pages: int = 0
    fresh: int = 0
    yields: list[Yield] = field(default_factory=list)
    due_at: Instant | None = None
    last_round: int = 0
    # Kept by the fetcher too
    licenses: list[FileCopy] | None = None
    issuers: list[FileCopy] | None = None
    needs_cookies: bool | None = None
    parameters: list[ParameterEffect] | None = None
    # Kept by the merge, under the scope `path`
    folders: list[str] | None = None
