"""What a page tells crawlers in its meta tags and headers."""

from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.records.rows import Header
from crawler_lib.web.redirects import parse_refresh
from crawler_lib.web.robots import PRODUCT_TOKEN

_KNOWN = ("noindex", "nofollow", "noarchive", "nosnippet", "noai", "noimageai")
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def robots_directives(tree: LexborHTMLParser, headers: Sequence[Header]) -> list[str]:
    """Those addressed to every crawler or to us, from meta tags and X-Robots-Tag."""
    tags = tree.css(f"meta[name=robots i], meta[name={PRODUCT_TOKEN} i]")
    phrases = [tag.attrs.get("content") or "" for tag in tags]
    phrases += [phrase for name, value in headers if name == "x-robots-tag" for phrase in _for_us(value)]
    words = {word for phrase in phrases for word in phrase.lower().replace(";", ",").split(",") if ":" not in word}
    words = {word for phrase in words for word in phrase.split()}
    if "none" in words:
        words |= {"noindex", "nofollow"}
    return [word for word in _KNOWN if word in words]


def refresh_of(tree: LexborHTMLParser, headers: Sequence[Header]) -> tuple[int, str] | None:
    """The seconds and href of the page's refresh. One inside noscript leads to a plea for JavaScript."""
    contents = [value for name, value in headers if name == "refresh"]
    contents += [tag.attrs.get("content") or "" for tag in tree.css("meta[http-equiv=refresh i]") if _is_live(tag)]
    return next(filter(None, map(parse_refresh, contents)), None)


def _is_live(tag: LexborNode) -> bool:
    return tag.parent is None or tag.parent.tag != "noscript"


def _for_us(header: str) -> Iterator[str]:
    """In `noai, otherbot: noindex, nofollow`, a crawler's name holds for all that follows it."""
    ours = True
    for phrase in header.lower().split(","):
        name, colon, rest = (part.strip() for part in phrase.partition(":"))
        if colon and name not in _WITH_VALUE and " " not in name:
            ours, phrase = name in (PRODUCT_TOKEN, "*", "robots"), rest
        if ours:
            yield phrase
