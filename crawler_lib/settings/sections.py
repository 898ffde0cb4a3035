"""The settings that apply to one host, one URL pattern or one region."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from crawler_lib.settings.patterns import UrlPattern, first_match
from crawler_lib.settings.values import AddressRange, Count, Hostname, Number, Strict, Words


def _selector(value: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(value)
    except SelectolaxError:
        raise ValueError("give a CSS selector, such as article or div.price") from None
    return value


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
    download: bool = False  # fetch the image too

    @model_validator(mode="after")
    def _take_one_thing(self) -> Self:
        if self.attribute and self.image:
            raise ValueError("give either attribute or image")
        if self.download and not self.image:
            raise ValueError("download fetches images, so give image = true too")
        return self


def _spelled_out(value: Any) -> Any:
    return {"css": value} if isinstance(value, str) else value


class SiteRule(Strict):
    url: UrlPattern
    text: Selector | None = None
    drop: Selector | None = None  # left out of the text
    fields: dict[str, Annotated[FieldRule, BeforeValidator(_spelled_out)]] = {}
    follow: Selector | None = None
    avoid: Selector | None = None

    def covers(self, url: str) -> bool:
        return first_match((self.url,), url) is not None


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
