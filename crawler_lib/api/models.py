"""The JSON of requests and answers. Names are in camelCase on the wire."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.settings.model import LONGEST_URL

State = Literal["running", "scheduled", "finished", "waiting", "paused", "stopped", "blocked"]


def _seed(text: str) -> str:
    """Validate a seed, and return it as a whole URL, which later code cannot mistake for a path."""
    if not (forms := seed_forms(text)):
        raise ValueError("give an http(s) URL or a host name")
    return forms[1] or forms[0]


Seed = Annotated[str, Field(max_length=LONGEST_URL, examples=["https://example.org/"]), AfterValidator(_seed)]


class _Request(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)


class Seeds(_Request):
    seed_urls: list[Seed] = Field(min_length=1)


class NewCrawl(Seeds):
    max_depth: int | None = Field(default=None, ge=0, lt=2**53, examples=[10])
    target_page_count: int | None = Field(default=None, ge=1, lt=2**53, examples=[1000])


class _Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Standing(_Answer):
    crawl_id: str
    status: State


class Summary(Standing):
    created_at: datetime


class Added(Standing):
    added: int


class Listing(_Answer):
    crawls: list[Summary]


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


class Problem(_Answer):
    detail: str
