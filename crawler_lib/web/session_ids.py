"""Takes session ids out of a page's links. `urls` drops those that their names give away, and these have any name.

This is no part of a URL's normal form, so the keys of stored pages stay.
"""

import re
from collections import Counter

from crawler_lib.records.rows import Link, Page
from crawler_lib.web.urls import normal_forms, split_origin

LEAST_LINKS = 3
_TOKEN = re.compile(r"(?<=[?&;])([\w-]{1,16})=((?=[^&;]*\d)(?=[^&;]*[A-Za-z])[A-Za-z0-9]{16,64})(?=[&;]|$)")
_SESSION_NAME = re.compile(r"\w*sess(?:ion)?_?(?:id)?|sid", re.IGNORECASE)
_CONTENT_NAME = re.compile(
    r"(?:\w*[_-])?(?:id|uid|uuid|guid|key|hash)|h|v|q|p|rev|ref|sha1?|commit|doc\w*|file\w*|item\w*|list|album|book|user",
    re.IGNORECASE,
)


def without_session_ids(links: list[Link], page: Page) -> list[Link]:
    """A token is a session id if most links within the site carry it, and the URL that we asked for did not."""
    origin = f"{split_origin(page.url)[0]}/"
    tokens = Counter(pair for url, *_ in links if "=" in url and url.startswith(origin) for pair in _TOKEN.findall(url))
    if not tokens:
        return links
    least = max(LEAST_LINKS, sum(link[0].startswith(origin) for link in links) / 2)
    asked_for = "" if page.redirects else page.url
    sessions = [
        f"{name}={token}"
        for (name, token), count in tokens.most_common(3)
        if token not in asked_for
        and (_SESSION_NAME.fullmatch(name) or (count >= least and not _CONTENT_NAME.fullmatch(name)))
        if len(tokens) == 1 or count >= least
    ]
    if not sessions:
        return links
    pattern = re.compile(rf"(?<=[?&;])(?:{'|'.join(sessions)})(?:[&;]|$)")
    cleaned: dict[str, Link] = {}
    for url, text, nofollow, request_url, context in links:
        forms = normal_forms(pattern.sub("", request_url or url).rstrip("?&;")) if pattern.search(url) else None
        url, request_url = forms or (url, request_url)
        cleaned.setdefault(url, (url, text, nofollow, request_url, context))
    return list(cleaned.values())
