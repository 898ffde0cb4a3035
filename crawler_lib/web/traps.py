"""Traps that show in one URL or in one page's links. Those that show only over many pages are in `budget`."""

import re
from collections import Counter

import xxhash

from crawler_lib.records.rows import Link
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.urls import split_origin

MAX_PARAMETERS = 12
MOST_OF_ONE_NAME = 5
FILTER_PARAMETERS = 3
LEAST_LINKS_OF_A_SHAPE = 3
_NUMBERED_SEGMENT = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
_ESCAPE = re.compile(r"%..")
_ACTION = re.compile(
    r"(?:^|[&;])(?:(?:replytocom|like_comment|showComment|add-to-cart|add_to_wishlist|veaction|sectok)=[^&;]"
    r"|share=(?:email|print|facebook|twitter|x|linkedin|reddit|pinterest|tumblr|pocket|telegram|mastodon|bluesky"
    r"|(?:jetpack-)?whatsapp|skype|google-plus-1)(?:[&;]|$)"
    r"|(?:action|do)=(?:edit|formedit|delete|diff|revert|login|logout|register|watch|unwatch|subscribe|purge|backlink"
    r"|revisions|export_\w+|reply|quote|printpage|AttachFile)(?:[&;]|$)|mode=(?:reply|quote|login|register)(?:[&;]|$)"
    r"|printable=yes|mobileaction=)"
)
_SPECIAL_PAGES = (
    r"Special(?::|%3A)(?:UserLogin|CreateAccount|WhatLinksHere|RecentChangesLinked|CiteThisPage|Diff|Log|PermanentLink"
    r"|DownloadAsPdf|UrlShortener|QrCode)\b"
)
# These words can name content elsewhere, so they count only beside MediaWiki's `title`.
_WIKI_ACTION = re.compile(rf"(?:^|&)(?:action=(?:history|info|raw|credits)(?:&|$)|oldid=|diff=|title={_SPECIAL_PAGES})")
_ACTION_PATH = re.compile(rf"/wp-login\.php$|/{_SPECIAL_PAGES}")


def trap_in(url: str, max_length: int) -> Reason | None:
    if len(url) > max_length:
        return Reason.URL_TOO_LONG
    path, _, query = split_origin(url)[1].partition("?")
    if query.count("&") >= MAX_PARAMETERS:
        return Reason.TOO_MANY_PARAMETERS
    if (query and _is_action(query)) or ((":" in path or "login" in path) and _ACTION_PATH.search(path)):
        return Reason.ACTION_LINK
    segments = path.split("/")
    return Reason.REPEATING_PATH if len(segments) - len(set(segments)) > 2 and _loops(segments) else None


def _is_action(query: str) -> bool:
    return bool(_ACTION.search(query) or ("title=" in query and _WIKI_ACTION.search(query)))


def _loops(segments: list[str]) -> bool:
    """Whether a path has grown by relative links that are followed again and again: a long run of few names.

    A name that recurs, as in /a/a/tree/main/a/, is no sign of that, and nor is /2011/11/11/11.
    """
    names = [one for one in segments if one and not (len(one) <= 2 and one.isdigit())]
    counts = Counter(filter(None, segments))
    if any(times > MOST_OF_ONE_NAME for times in counts.values()):
        return True
    return any(
        len(set(names[start : start + length])) <= most_names
        for length, most_names in ((4, 1), (5, 2), (8, 3))
        for start in range(len(names) - length + 1)
    )


def pattern_of(url: str) -> str:
    """What the pages of one calendar, pager or search form have in common: /events/*/*, or /shop?&& ."""
    path, _, query = split_origin(url)[1].partition("?")
    parameters = min(query.count("&") + 1, FILTER_PARAMETERS) if query else 0
    return _NUMBERED_SEGMENT.sub("*", _ESCAPE.sub("_", path))[:100] + "?&&"[:parameters]


def shape_of(url: str, links: list[Link]) -> int | None:
    """A hash that is equal for two pages at one path that link the same paths of their sites with the same words."""
    origin, target = split_origin(url)
    own = [link[0][len(origin) :] + link[1] for link in links if link[0].startswith(origin)]
    return (
        xxhash.xxh3_64_intdigest("\n".join([target, *own]).encode()) >> 1
        if len(own) >= LEAST_LINKS_OF_A_SHAPE
        else None
    )
