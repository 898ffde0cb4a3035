"""One class for each table that is derived from the crawl's own. docs/tables.md describes the columns."""

from dataclasses import dataclass
from typing import NamedTuple

from crawler_lib.records.facts import PageFacts, with_facts
from crawler_lib.records.rows import Instant


class Lead(NamedTuple):
    """The hashes of a text's headline and first paragraph, and a short MinHash signature of that paragraph."""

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


EXPORTED_COLUMNS = with_facts(
    *("id", "url", "host", "title", "text", "fetched_at", "language", "language_score", "words", "quality_failures"),
    *("opt_outs", "fields", "exclusion", "seed", "metadata", "media_type", "kept_share", "scores"),
)


# What `export --where` can name, beside each score.
FILTER_COLUMNS = with_facts(
    *("url", "host", "title", "fetched_at", "language", "language_score", "words", "characters", "quality_failures"),
    *("fields", "seed", "metadata", "media_type", "kept_share", "scores"),
)
