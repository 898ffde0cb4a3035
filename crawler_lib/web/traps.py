"""Traps that show in one URL or one text. Those that show only over many pages are in `budget`."""

import re
from collections import Counter

import xxhash

from crawler_lib.records.rows import Link
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.urls import split_origin

MAX_PARAMETERS = 12
FILTER_PARAMETERS = 3
LEAST_LINKS_OF_A_SHAPE = 3
_NUMBERED_SEGMENT = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
_ESCAPE = re.compile(r"%..")
_DIGITS = b"0123456789"


def trap_in(url: str, max_length: int) -> Reason | None:
    if len(url) > max_length:
        return Reason.URL_TOO_LONG
    path, _, query = split_origin(url)[1].partition("?")
    if query.count("&") >= MAX_PARAMETERS:
        return Reason.TOO_MANY_PARAMETERS
    segments = path.split("/")
    if len(segments) - len(set(segments)) > 1:
        # /2011/11/11/11 and /v/1/1/1 are honest, so short numbers may repeat a little more.
        for segment, times in Counter(filter(None, segments)).items():
            if times >= (6 if len(segment) <= 2 and segment.isdigit() else 3):
                return Reason.REPEATING_PATH
    return None


def pattern_of(url: str) -> str:
    """What the pages of one calendar, pager or search form have in common: /events/*/*, or /shop?&& ."""
    path, _, query = split_origin(url)[1].partition("?")
    parameters = min(query.count("&") + 1, FILTER_PARAMETERS) if query else 0
    return _NUMBERED_SEGMENT.sub("*", _ESCAPE.sub("_", path))[:100] + "?&&"[:parameters]


def gist_of(text: str, pattern: str, domain: str) -> int:
    """A hash that is equal for two pages of a domain whose texts differ only in dates, counters and page numbers.

    Filter combinations list the same items in ever new selections, so there only the longest line counts.
    """
    if pattern.endswith("?&&"):
        text = max(text.split("\n"), key=len)
    return xxhash.xxh3_64_intdigest(domain.encode() + text.encode().translate(None, _DIGITS)) >> 1


def shape_of(url: str, links: list[Link]) -> int | None:
    """A hash that is equal for two pages at one path that link the same paths of their sites with the same words."""
    origin, target = split_origin(url)
    own = [link[0][len(origin) :] + link[1] for link in links if link[0].startswith(origin)]
    return (
        xxhash.xxh3_64_intdigest("\n".join([target, *own]).encode()) >> 1
        if len(own) >= LEAST_LINKS_OF_A_SHAPE
        else None
    )
