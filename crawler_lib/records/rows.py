"""One class for each table of URLs and what they gave. docs/tables.md describes the columns."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from crawler_lib.records.facts import PageFacts
from crawler_lib.records.vocabulary import Kind, Layer, Source, Status

Instant = Annotated[float, "timestamp"]  # seconds since the epoch here, a UTC timestamp in a table
Key = tuple[int, int]


@dataclass(slots=True)
class FrontierRow:
    """A known URL: a row of `frontier`."""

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
    status: str = Status.QUEUED
    reason: str | None = None
    attempts: int = 0
    next_fetch_at: Instant | None = None
    fetched_at: Instant | None = None
    fetch_round: int | None = None
    http_status: int | None = None
    final_url: str | None = None
    kind: str = Kind.PAGE
    rank: float | None = None
    duplicate: bool = False
    # The stored copy
    read_round: int | None = None
    text_hash: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    body_hash: str | None = None
    terms: str | None = None
    parser: str | None = None
    sketch: bytes | None = None
    # Its history
    checked_at: Instant | None = None
    changed_at: Instant | None = None
    change_rate: float | None = None
    checks: float | None = None
    changes: float | None = None
    watched_days: float | None = None
    # Its next visit
    modified_at: Instant | None = None
    layer: str = Layer.BASE
    scheduled_at: Instant | None = None
    bare: bool | None = None  # a seed without a scheme, which may be http, or mean its twin with or without www
    seed_key: int | None = None  # the `key_hi` of the seed that led here. A seed has none.
    skipped_type: str | None = None  # the media type of one that is `not_html`
    refusals: int | None = None  # visits in a row that the site has refused, as with 401 or 403
    not_modified: int | None = None  # visits in a row that were answered with 304
    has_site_files: bool | None = None  # of an imported copy: whether its robots.txt or tdmrep.json is known

    @property
    def key(self) -> Key:
        return self.key_hi, self.key_lo

    @property
    def is_revisit(self) -> bool:
        return self.scheduled_at is not None


class Header(NamedTuple):
    name: str
    value: str


class Signal(NamedTuple):
    """What a site says of the use of a page, and where it says so."""

    name: str
    source: str
    value: str


class Prior(NamedTuple):
    """The hashes of a page's previous copy, for the parser to compare with."""

    text_hash: str | None
    parser: str | None
    sketch: bytes | None


@dataclass(slots=True)
class Page:
    """A request: a row of `pages`."""

    url: str
    host: str
    kind: str
    fetched_at: Instant
    elapsed_s: float
    key_hi: int | None = None
    key_lo: int | None = None
    depth: int | None = None
    redirects: int | None = None
    address: str | None = None
    http_status: int | None = None
    headers: list[Header] = field(default_factory=list)
    error: str | None = None
    detail: str | None = None
    redirect_to: str | None = None
    signals: list[Signal] = field(default_factory=list)
    restricted: bool = False
    found_via: str | None = None
    rank: float | None = None
    prior: Prior | None = None
    source: str = Source.WEB
    body_hash: str | None = None
    body: bytes | None = None
    seed_key: int | None = None
    # After `compact`, an old version has these in place of its body.
    patch: bytes | None = None
    patch_base: str | None = None  # the `body_hash` of the next version
    included: bool | None = None  # its text was wanted when it was fetched, whatever `include` says later
    warc_ids: list[str] | None = None  # by which a WARC's `revisit` record can name this capture

    @property
    def content_type(self) -> str:
        return ",".join(value for name, value in self.headers if name == "content-type")


# A plain tuple with its columns' names: a page has hundreds, and a NamedTuple costs ten times as much to pass on.
Link = Annotated[tuple[str, str, bool, str | None, str | None], "url", "text", "nofollow", "request_url", "context"]


class Listed(NamedTuple):
    """A URL in a sitemap or a feed, or a feed that a page names."""

    url: str
    request_url: str | None
    kind: str
    modified_epoch_s: float | None = None


class FieldValue(NamedTuple):
    """One match of a site rule's field. Only an image has an `alt`."""

    name: str
    value: str
    alt: str | None = None


@dataclass(slots=True)
class Document(PageFacts):
    """What a page, a listing or a redirect says: a row of `documents`."""

    key_hi: int
    key_lo: int
    url: str
    host: str
    depth: int
    redirects: int
    fetched_at: Instant
    status: str
    reason: str | None = None
    kind: str = Kind.PAGE
    rank: float | None = None
    restricted: bool = False
    parser: str | None = None
    charset: str | None = None
    canonical: str | None = None
    directives: list[str] = field(default_factory=list)
    opt_outs: list[Signal] = field(default_factory=list)
    redirect_to: str | None = None
    landed_on: str | None = None
    text_hash: str | None = None
    pattern: str | None = None
    gist: int | None = None
    shape: int | None = None
    sketch: bytes | None = None
    change: float | None = None
    fields: list[FieldValue] = field(default_factory=list)
    links_dropped: int = 0
    links: list[Link] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)
    seed_key: int | None = None
    detail: str | None = None  # the traceback of a `parser_crash`
    license_evidence: str | None = None  # where the page states its `license`, and in which words


@dataclass(slots=True)
class Removal:
    """A URL whose document stopped being current, with none in its place: a row of `removals`."""

    key_hi: int
    key_lo: int
    url: str
    round: int
    reason: str | None


@dataclass(slots=True)
class Replacement:
    """A document of `document_round` that `reparse` gave another text in `round`: a row of `replacements`."""

    key_hi: int
    key_lo: int
    url: str
    round: int
    document_round: int
    old_text_hash: str | None


@dataclass(slots=True)
class Text:
    """A distinct text: a row of `texts`."""

    text_hash: str
    text: str
    gist: int
    round: int


@dataclass(slots=True)
class PendingLink(FrontierRow):
    """A URL that was found in `round` and waits for its bucket's turn: a row of `pending`."""

    round: int = 0


@dataclass(slots=True)
class SeedMetadata:
    """The other columns of a seed's row in its file: a row of `seed_metadata`."""

    key_hi: int
    key_lo: int
    url: str
    metadata: dict[str, str]


@dataclass(slots=True)
class ImportedFile:
    """A WARC file that `round` read: a row of `imports`."""

    source: str
    fingerprint: str  # of the file, and of the settings that chose among its records
    round: int
    records: int
    skipped: dict[str, int]
    damage: str | None
    is_missing: bool | None = None  # the file could not be had at all
    without_site_files: int | None = None  # its pages for which no robots.txt and no tdmrep.json is known


@dataclass(slots=True)
class SiteFile:
    """A robots.txt, a tdmrep.json or a licence that was imported: a row of `site_files`."""

    url: str
    host: str
    kind: str
    fetched_at: Instant
    round: int
    rules: str | None = None  # what it says to us. None if it redirects, is a revisit, or could not be read.
    redirect_to: str | None = None
    digest: str | None = None  # of its payload, by which a revisit names it
