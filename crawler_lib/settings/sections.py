"""The settings that apply to one host, one URL pattern or one region."""

import re
from fnmatch import translate
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from crawler_lib.settings.values import AddressRange, Count, Hostname, Number, Strict, Words


def _selector(value: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(value)
    except SelectolaxError:
        raise ValueError("give a CSS selector, such as article or div.price") from None
    return value


def _url_pattern(value: str) -> str:
    """Validate and normalize a rule's URL pattern. Like a URL's key, it has no scheme."""
    host, slash, rest = re.sub(r"(?i)^(?:https?|\*)://", "", value).partition("/")
    if not host or not value.isascii() or re.search(r"[\s^$\\#]", value):
        raise ValueError("give a URL in ASCII, with * for any text, such as example.org/docs/*")
    return f"{host.lower()}/{rest if slash else '*'}"


UrlPattern = Annotated[str, AfterValidator(_url_pattern)]
Selector = Annotated[str, StringConstraints(min_length=1), AfterValidator(_selector)]


class HostSettings(Strict):
    """Overrides for one host, named exactly."""

    delay_s: Number | None = Field(default=None, ge=0)
    timeout_s: Number | None = Field(default=None, gt=0)
    max_pages: Count | None = Field(default=None, ge=0)


class FieldRule(Strict):
    """Takes the text of each element that matches, unless it names an attribute or asks for the image."""

    css: Selector
    attribute: str | None = None
    image: bool = False

    @model_validator(mode="after")
    def _take_one_thing(self) -> Self:
        if self.attribute and self.image:
            raise ValueError("give either attribute or image")
        return self


def _spelled_out(value: Any) -> Any:
    return {"css": value} if isinstance(value, str) else value


class SiteRule(Strict):
    url: UrlPattern
    text: Selector | None = None
    fields: dict[str, Annotated[FieldRule, BeforeValidator(_spelled_out)]] = {}
    follow: Selector | None = None
    avoid: Selector | None = None

    def covers(self, url: str) -> bool:
        """Whether the rule's pattern matches a normal URL. A * before the first slash stays inside the host."""
        host, _, path = url.partition("://")[2].partition("/")
        return bool(self._patterns[0].match(host) and self._patterns[1].match(path))

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", part))) for part in self.url.split("/", 1)]


def as_rules(value: Any) -> Any:
    """The rules as a list. `[rules]` with one pair of brackets is one rule."""
    return [value] if isinstance(value, dict) else value or ()


class Region(Strict):
    suffixes: Annotated[tuple[Hostname, ...], Words] = ()
    domains: Annotated[tuple[Hostname, ...], Words] = ()
    networks: Annotated[tuple[AddressRange, ...], Words] = ()
    slots: Count = Field(default=1, ge=1, le=10_000)

    @model_validator(mode="after")
    def _name_something(self) -> Self:
        if not (self.suffixes or self.domains or self.networks):
            raise ValueError("give its suffixes, domains or networks")
        return self
