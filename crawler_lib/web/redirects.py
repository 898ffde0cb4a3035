"""Redirects: which are followed at once, which queue their target, and where a chain ends."""

import re
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from urllib.parse import quote

from crawler_lib.records.rows import Key
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.status import Verdict, verdict_for
from crawler_lib.web.urls import host_of, normalize_url, resolve, url_key

MAX_HOPS = 5
PERMANENT = (301, 308)
REDIRECTS = (*PERMANENT, 302, 303, 307)
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.*))", re.I | re.S)


@dataclass
class Chain:
    """What a browser would remember from one hop to the next. Nothing is kept beyond the chain."""

    cookies: CookieJar | None = None
    requests: set[tuple[str, str | None]] = field(default_factory=set)  # URL and Cookie header
    keys: set[Key] = field(default_factory=set)
    temporary: bool = False
    bounces: bool = False  # the host sends its visitors round to give them a cookie, whatever its status codes say


def location_of(header: str | None, url: str) -> str | None:
    """The target of a Location header, which arrives as Latin-1: its bytes are escaped once."""
    if not header:
        return None
    return resolve(quote(header.encode("latin-1", "replace"), safe=bytes(range(128))), url)


def judge_redirect(
    code: int, url: str, target: str | None, hops: int, chain: Chain, cookie: str | None
) -> Verdict | None:
    """The verdict on a redirect, or None if it is followed at once. `cookie` is the header that the hop would carry."""
    if target is None or (normal := normalize_url(target)) is None:
        return verdict_for(Reason.BAD_REDIRECT)
    if (target, cookie) in chain.requests:
        return verdict_for(Reason.REDIRECT_LOOP)
    if hops >= MAX_HOPS:
        return verdict_for(Reason.TOO_MANY_REDIRECTS)
    permanent = code in PERMANENT and not chain.temporary
    # Another host has another clock, perhaps on another machine. A target with a key of this chain, such as
    # the https twin, could not be queued: it is known already.
    if host_of(target) == host_of(url) and (not permanent or chain.bounces or url_key(normal) in chain.keys):
        return None
    return verdict_for(Reason.MOVED_PERMANENTLY if permanent else Reason.MOVED_TEMPORARILY)


def is_bounce(target: str, came_from: str | None, hops: int, cookie: str | None) -> bool:
    """Whether a redirect from a redirect's target leads back, or may do so by a longer way."""
    keys = {url_key(normalize_url(url) or url) for url in (target, came_from) if url}
    return (came_from is not None and len(keys) == 1) or (hops > 1 and bool(cookie))


def parse_refresh(content: str) -> tuple[int, str] | None:
    """The seconds and the href of a refresh instruction such as `0; URL=/new`."""
    match = _REFRESH.match(content)
    href = match and (match[2] or match[3] or match[4])
    return (int(match[1]), href) if match and href else None
