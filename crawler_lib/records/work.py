"""Rows that live only as long as their round."""

from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

from crawler_lib.records.hosts import FileRequest, Host
from crawler_lib.records.rows import FrontierRow, Instant
from crawler_lib.records.vocabulary import Kind


@dataclass(slots=True)
class FoundUrl:
    """A seed or a link. It has only the columns of `frontier` that are known before any request."""

    key_hi: int
    key_lo: int
    url: str
    scheme: str
    host: str
    domain: str
    depth: int
    score: float
    found_via: str
    found_on: str | None = None
    request_url: str | None = None
    redirects: int = 0
    kind: str = Kind.PAGE
    rank: float | None = None
    modified_at: Instant | None = None
    bare: bool | None = None
    seed_key: int | None = None
    scheduled_at: Instant | None = None  # an image is queued like a revisit, so that no page limit holds it back

    def entry(self) -> FrontierRow:
        """Its row in `frontier`, if it is new."""
        row = FrontierRow(*_LEADING_FIELDS(self))
        row.kind = self.kind
        row.rank = self.rank
        row.modified_at = self.modified_at
        row.bare = self.bare
        row.seed_key = self.seed_key
        row.scheduled_at = self.scheduled_at
        return row


# Those that a FrontierRow also begins with
_LEADING_FIELDS = attrgetter(*takewhile(lambda name: name != "kind", FoundUrl.__slots__))


@dataclass(slots=True)
class Seed(FoundUrl):
    """A seed in the inbox, with the other columns of its row."""

    metadata: dict[str, str] | None = None
    added_at: Instant | None = None
    number: int = 0  # in its batch


@dataclass(slots=True)
class Assignment:
    """A host's part of the plan."""

    state: Host
    entries: list[FrontierRow] = field(default_factory=list)
    # The sorted `key_hi` of all the host's known URLs, or None where the task may not follow links.
    known_keys: list[int] | None = None
    # Why none of the host's URLs may be requested, if so.
    refusal: str | None = None
    # The part of the round's hosts at this host's address that lies in this slot.
    address_share: float = 1.0
    # That address, where the plan had to look it up.
    address: str | None = None
    # The order in which the slot begins with its hosts.
    place: int = 0


@dataclass(slots=True)
class Outcome:
    """A URL's entry after a request. Of several with one key, that with the highest `step` is the last."""

    step: int
    entry: FrontierRow
    only_found: bool = False  # as by a link, so it leaves a known URL alone


@dataclass(slots=True)
class Snapshot:
    """A host's state during a fetch, with its file requests for hosts in other slots."""

    step: int
    state: Host
    outbox: list[FileRequest]


@dataclass(slots=True)
class StagedUrl(FrontierRow):
    """A new row of `frontier`, which waits for the MERGE."""

    old_status: str | None = None  # None if the URL is new

    @staticmethod
    def of(row: FrontierRow, stored: FrontierRow | None) -> "StagedUrl":
        """A copy of `row` that is to replace `stored`."""
        staged = StagedUrl(*_FRONTIER_FIELDS(row))
        staged.old_status = stored.status if stored else None
        return staged


_FRONTIER_FIELDS = attrgetter(*FrontierRow.__slots__)
