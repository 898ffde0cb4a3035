"""The JSON of requests and answers. Names are in camelCase on the wire."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.settings.model import LONGEST_URL, Media, Scope

State = Literal["running", "scheduled", "finished", "waiting", "paused", "stopped", "blocked"]


Seed = Annotated[str, Field(max_length=LONGEST_URL, examples=["https://example.org/"])]
Pattern = Annotated[str, Field(max_length=1_000)]
MOST_FIELDS = MOST_PATTERNS = 100


class _Request(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _has_few_fields(cls, body: object) -> object:
        """Refuse a flood of unknown fields with one error, and not with one for each."""
        if isinstance(body, dict) and len(body) > MOST_FIELDS:
            raise ValueError("it has too many fields")
        return body


class Seeds(_Request):
    seed_urls: list[Seed] = Field(min_length=1, fail_fast=True)

    def whole_urls(self) -> list[str]:
        """The seeds in a form that cannot be taken for paths. It is no validator, since those hold up all requests."""
        for number, text in enumerate(self.seed_urls):
            if not seed_forms(text):
                raise InputError(f"Bad value for seedUrls.{number}: give an http(s) URL or a host name.")
        return [text if "//" in text.partition(".")[0] else f"//{text.strip()}" for text in self.seed_urls]


class NewCrawl(Seeds):
    # The docs' page sends this as it is, so it must give a crawl for any seed.
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"seedUrls": ["https://example.org/"], "maxDepth": 10, "targetPageCount": 1000}]
        }
    )

    max_depth: int | None = Field(default=None, ge=0, lt=2**53, examples=[10])
    target_page_count: int | None = Field(default=None, ge=1, lt=2**53, examples=[1000])
    scope: Scope | None = None
    include: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS, examples=[["example.org/docs/*"]])
    exclude: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS, examples=[["*/print/*"]])
    media: list[Media] | None = Field(default=None, min_length=1, max_length=3)


class NewExport(_Request):
    """The flags of `lakecrawl export` that name no file and run no SQL. It keeps no opt-out and no restricted page."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"format": "parquet", "language": ["en"]}]})

    format: Literal["jsonl", "parquet", "warc"] | None = None
    language: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS)
    min_language_score: float | None = None
    quality: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS)
    min_words: int | None = None
    max_words: int | None = None
    mask: list[Literal["email", "phone", "ip"]] | None = Field(default=None, max_length=3)
    keep: list[Literal["junk", "duplicates", "near-duplicates"]] | None = Field(default=None, max_length=3)
    include: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS)
    exclude: list[Pattern] | None = Field(default=None, max_length=MOST_PATTERNS)
    drop_repeated: bool | None = None
    dedupe_passages: bool | None = None
    since: int | None = None


class _Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Standing(_Answer):
    crawl_id: str
    status: State


class Summary(Standing):
    created_at: datetime


class Added(Standing):
    added: int


class Unreadable(_Answer):
    crawl_id: str
    detail: str


class Listing(_Answer):
    crawls: list[Summary]
    unreadable: list[Unreadable] = Field(description="Crawls that are damaged, or of a later format")


class Stats(_Answer):
    urls_queued: int
    urls_fetched: int = Field(description="Pages that are stored, those of the open round included")
    urls_parsed: int
    urls_failed: int
    text_stored_gb: float = Field(alias="textStoredGB", description="The table of distinct texts, compressed")


class Throughput(_Answer):
    current_pages_per_second: float
    average_pages_per_second: float


class Report(Standing):
    stats: Stats
    throughput: Throughput


class Export(_Answer):
    export_id: str
    status: Literal["running", "finished", "failed"]
    location: str
    rows: int | None = None
    round: int | None = Field(default=None, description="For `since` in the next export")
    detail: str | None = None


class Problem(_Answer):
    detail: str
