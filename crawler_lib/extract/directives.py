"""What a page tells crawlers in its meta tags and headers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler_lib.records.rows import Header, Signal
from crawler_lib.web.redirects import parse_refresh
from crawler_lib.web.robots import PRODUCT_TOKEN

_KNOWN = ("noindex", "nofollow", "noarchive", "nocache", "nosnippet", "noai", "noimageai")
_REFUSING = ("noindex", "noai", "noarchive", "nocache")
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


class Meta(NamedTuple):
    name: str
    content: str


def robots_directives(metas: Sequence[Meta], headers: Sequence[Header]) -> list[str]:
    """The robots directives for every crawler or for us, from meta tags and X-Robots-Tag."""
    phrases = [meta.content for meta in metas if meta.name in ("robots", PRODUCT_TOKEN)]
    phrases += [phrase for name, value in headers if name == "x-robots-tag" for phrase in _for_us(value)]
    words = {word for phrase in phrases for word in phrase.lower().replace(";", ",").split(",") if ":" not in word}
    words = {word for phrase in words for word in phrase.split()}
    if "none" in words:
        words |= {"noindex", "nofollow"}
    return [word for word in _KNOWN if word in words]


def refusing_directives(metas: Sequence[Meta], headers: Sequence[Header]) -> Iterator[Signal]:
    for source, words in (("meta", robots_directives(metas, ())), ("header", robots_directives((), headers))):
        yield from (Signal(word, source, word) for word in words if word in _REFUSING)


def refresh_of(metas: Sequence[Meta], headers: Sequence[Header]) -> tuple[int, str] | None:
    """The seconds and href of the page's refresh."""
    contents = [value for name, value in headers if name == "refresh"]
    contents += [meta.content for meta in metas if meta.name == "http-equiv:refresh"]
    return next(filter(None, map(parse_refresh, contents)), None)


def _for_us(header: str) -> Iterator[str]:
    """The phrases of an X-Robots-Tag that apply to us.

    In `noai, otherbot: noindex, nofollow`, a crawler's name holds for all that follows it.
    """
    ours = True
    for phrase in header.lower().split(","):
        name, colon, rest = (part.strip() for part in phrase.partition(":"))
        if colon and name not in _WITH_VALUE and " " not in name:
            ours, phrase = name in (PRODUCT_TOKEN, "*", "robots"), rest
        if ours:
            yield phrase
