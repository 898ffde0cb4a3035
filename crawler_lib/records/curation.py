"""One class for each table that is derived from the crawl's own. docs/tables.md describes the columns."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from crawler_lib.records.facts import PageFacts, with_facts
from crawler_lib.records.rows import FieldValue, Instant


class Lead(NamedTuple):
    """The hashes of a headline and of the paragraph below it, and 16 bits for each of that paragraph's last words."""

    headline: int
    paragraph: int
    signature: bytes


@dataclass(slots=True)
class Label:
    """A text's row in `labels`."""

    text_hash: str
    language: str
    language_score: float
    words: int
    characters: int
    quality_failures: list[str]
    junk: str | None
    signature: bytes | None
    bands: list[int]
    labeller: int
    paragraphs: list[int] | None = None  # the hashes of those that could be furniture
    repeated: list[int] | None = None  # those of them that its host repeats, which the signature leaves out
    lead: Lead | None = None
    later_leads: list[Lead] | None = None  # under other headings that the page's title has


@dataclass(slots=True)
class Scores:
    """A text's row in `scores`."""

    text_hash: str
    scores: dict[str, float]
    scorers: dict[str, str]  # the fingerprint of the model or function that gave each


@dataclass(slots=True)
class NearPair:
    """Two texts that are nearly the same: a row of `near_pairs`."""

    text_hash: str
    other_hash: str
    similarity: float


@dataclass(slots=True)
class Duplicate:
    """A URL's row in `duplicates`."""

    key_hi: int
    key_lo: int
    url: str
    canonical_url: str
    text_hash: str | None
    group_id: str
    exclusion: str | None


@dataclass(slots=True)
class Mirror:
    """A host that copies another: a row of `mirrors`."""

    host: str
    original: str
    seen_by: str  # "content" or "links"
    pages: int
    share: float


@dataclass(slots=True)
class Rank:
    """A URL's row in `ranks`."""

    key_hi: int
    key_lo: int
    url: str
    host: str
    rank: float
    inlinks: int
    counts_for: str | None


class Evidence(NamedTuple):
    """A feature of a URL, as in `anchor physics`, and what it adds to the log-odds of the page being wanted."""

    feature: str
    effect: float


@dataclass(slots=True)
class Estimate:
    """What a focused crawl expects of a URL that it has not requested: a row of `estimates`."""

    key_hi: int
    key_lo: int
    url: str
    host: str
    domain: str
    wanted: float  # the chance that its page is wanted
    hub: float  # and that it leads to new wanted pages
    reasons: list[Evidence]


@dataclass(slots=True)
class CorpusRow(PageFacts):
    """A row of `corpus`."""

    id: str
    url: str
    host: str
    text: str
    fetched_at: Instant
    language: str
    language_score: float
    words: int
    quality_failures: list[str]
    fields: list[FieldValue]
    seed: str | None
    metadata: dict[str, str] | None
    scores: dict[str, float] | None
    copies: int
    changed_round: int | None


CORPUS_COLUMNS = with_facts(
    *("id", "url", "host", "title", "text", "fetched_at", "language", "language_score", "words", "quality_failures"),
    *("fields", "kept_share", "seed", "metadata", "media_type", "scores", "copies", "changed_round"),
)
CORPUS_COMMENTS = {
    "id": "The first 32 hex digits of the SHA-256 of the text",
    "url": "The canonical URL among the pages that have this text, or nearly",
    "host": "The URL's hostname",
    "text": "The main text, in Markdown unless the crawl's text_format is plain",
    "fetched_at": "When this version of the page was fetched",
    "language": "An ISO 639 code. zxx is no language, and und an unknown one.",
    "language_score": "From 0 to 1: how sure that is, times the share of the text in that language",
    "words": "The number of words. In a script without spaces, each character is one.",
    "quality_failures": "The rules of Gopher and FineWeb that the text fails",
    "fields": "What a site rule took from the page",
    "seed": "The seed that the page belongs to",
    "metadata": "The other columns of that seed's row",
    "scores": "The crawl's scores of the text, by name",
    "copies": "The pages in its group of duplicates, itself included",
    "changed_round": "An export since any earlier round has this row",
    **{one.name: one.metadata["comment"] for one in fields(PageFacts)},
}


@dataclass(slots=True)
class CorpusChange:
    """A URL that has or had text, and when all that an export says of it last changed: a row of `corpus_changes`."""

    url: str  # as an export has it
    digest: int | None  # of its row and of all its group's. None once the URL has left.
    changed_round: int
    first_round: int  # in which it had text
    # An export can have had it only if it was told to keep such pages.
    always_opted_out: bool
    always_opted_out_itself: bool  # and not only by a ban of other crawlers
    always_restricted: bool


@dataclass(slots=True)
class TokenCount:
    """A row of `token_counts`."""

    text_hash: str
    tokenizer: str  # the hash of its definition
    tokens: int


@dataclass(slots=True)
class Match:
    """Why the last export that compared texts left a page or a passage out: a row of `matches`."""

    url: str
    step: str  # without, decontaminate or dedupe_passages
    source: str  # the other corpus, the benchmark's file, or the URL that keeps the passage
    item: str  # the other document's URL, or the start of the item or the passage
    similarity: float


@dataclass(slots=True)
class Exported(PageFacts):
    """A row of an export."""

    id: str
    url: str
    host: str
    text: str
    fetched_at: Instant
    language: str
    language_score: float
    words: int
    quality_failures: list[str]
    opt_outs: list[str]
    fields: str
    exclusion: str
    seed: str
    metadata: dict[str, str]
    scores: dict[str, float]
    copies: int


EXPORTED_COLUMNS = with_facts(
    *("id", "url", "host", "title", "text", "fetched_at", "language", "language_score", "words", "quality_failures"),
    *("opt_outs", "fields", "exclusion", "seed", "metadata", "media_type", "kept_share", "scores", "copies"),
)
# What `export --where` can name, beside each score.
FILTER_COLUMNS = with_facts(
    *("url", "host", "title", "fetched_at", "language", "language_score", "words", "characters", "quality_failures"),
    *("fields", "seed", "metadata", "media_type", "kept_share", "scores"),
)
