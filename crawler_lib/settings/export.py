"""The options of an export. They are not stored with the crawl, but in the export's manifest."""

import re
from enum import StrEnum
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from crawler_lib.errors import InputError
from crawler_lib.settings.patterns import UrlPattern
from crawler_lib.settings.quality_rules import RULES, rules_named
from crawler_lib.settings.values import Count, Number, Share, Strict, Words

_VARIES = re.compile(r"\b(?:current_(?:date|timestamp)\b|(?:now|curdate|rand[a-z]*|uuid|uniform|shuffle)\s*\()", re.I)


class Keep(StrEnum):
    """What an export can be told not to leave out."""

    OPT_OUTS = "opt-outs"
    AI_CRAWLER_BANS = "ai-crawler-bans"
    JUNK = "junk"
    DUPLICATES = "duplicates"
    NEAR_DUPLICATES = "near-duplicates"
    RESTRICTED = "restricted"


def _rule_or_set(name: str) -> str:
    if not rules_named(name.removeprefix("-")):
        raise ValueError(f"give gopher, fineweb or single rules, with a - before any to leave out: {', '.join(RULES)}")
    return name


def _as_places(value: Any) -> Any:
    """A path can have spaces and commas, so one string is one place."""
    return [str(one) for one in ([value] if isinstance(value, str | PathLike) else value or ())]


Places = Annotated[tuple[Annotated[str, StringConstraints(min_length=1)], ...], BeforeValidator(_as_places)]
Sql = Annotated[str, StringConstraints(min_length=1, max_length=100_000)]


class ExportOptions(Strict):
    format: Literal["jsonl", "parquet", "warc"] = "jsonl"
    language: Annotated[tuple[Annotated[str, StringConstraints(pattern="^[a-z]{2,3}$")], ...], Words] = ()
    min_language_score: Share = 0
    quality: Annotated[tuple[Annotated[str, AfterValidator(_rule_or_set)], ...], Words] = ()
    min_words: Count = Field(default=0, ge=0)
    max_words: Count | None = Field(default=None, ge=1)
    mask: Annotated[tuple[Literal["email", "phone", "ip"], ...], Words] = ()
    keep: Annotated[tuple[Keep, ...], Words] = ()
    prefer: Annotated[tuple[UrlPattern, ...], Words] = ()
    include: Annotated[tuple[UrlPattern, ...], Words] = ()
    exclude: Annotated[tuple[UrlPattern, ...], Words] = ()
    where: Sql | None = None
    without: Places = ()
    decontaminate: Places = ()
    dedupe_passages: bool = False
    max_tokens: Count | None = Field(default=None, ge=1)
    best_by: Sql | None = None
    chunk_tokens: Count | None = Field(default=None, ge=8)
    tokenizer: Annotated[str, BeforeValidator(str), StringConstraints(min_length=1)] | None = None
    drop_repeated: bool = False
    since: Count | None = Field(default=None, ge=0)
    shard_mb: Number = Field(default=500, gt=0)

    @property
    def rules(self) -> tuple[str, ...]:
        """The quality rules that `quality` leaves in force."""
        wanted = {rule for name in self.quality for rule in rules_named(name)}
        return tuple(sorted(wanted.difference(*(rules_named(name[1:]) for name in self.quality if name[0] == "-"))))

    @model_validator(mode="after")
    def _make_sense(self) -> Self:
        if self.mask and self.format == "warc":
            raise ValueError("a WARC holds the raw pages, which cannot be masked; export jsonl or parquet")
        if (self.drop_repeated or self.dedupe_passages) and self.format == "warc":
            raise ValueError("a WARC holds the raw pages, which keep their paragraphs; export jsonl or parquet")
        if self.tokenizer and self.format == "warc":
            raise ValueError("a WARC holds the raw pages, which have no tokens; export jsonl or parquet")
        if self.since is not None and _VARIES.search(self.where or ""):
            raise ValueError("where goes by the clock or by chance, so no delta can follow it; give a fixed value")
        if (self.max_tokens or self.chunk_tokens) and not self.tokenizer:
            raise ValueError("max_tokens and chunk_tokens need to count tokens; give a tokenizer too")
        if bool(self.max_tokens) != bool(self.best_by):
            raise ValueError("max_tokens and best_by go together, as in --max-tokens 1000000 --best-by words")
        if self.since is not None and (self.max_tokens or self.dedupe_passages):
            name = "max_tokens" if self.max_tokens else "dedupe_passages"
            raise ValueError(f"with {name}, one page can change any other, so no delta can follow it; leave out since")
        if self.quality and not self.rules:
            raise ValueError("quality leaves no rule in force; name a set first, as in fineweb,-fineweb_short_lines")
        return self


def export_options(given: dict[str, Any]) -> ExportOptions:
    try:
        return ExportOptions(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "string_pattern_mismatch":
            message = "give ISO 639 codes in lower case, such as en,de"
        name = f"{problem['loc'][0]} ({problem['input']!r})" if problem["loc"] else "this export"
        raise InputError(f"Bad value for {name}: {message[0].lower()}{message[1:]}.") from None
