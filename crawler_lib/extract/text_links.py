"""The links of a document that has no markup: URLs that stand in its text, and any that its reader has found."""

import re
from collections.abc import Iterable, Iterator

from crawler_lib.extract.html.links import MAX_ANCHOR_CHARACTERS
from crawler_lib.records.rows import Link
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.web.urls import normal_forms

_URL = re.compile(r"https?://[!#-&(-;=?-[\]_a-z~]+")


def urls_in(text: str) -> Iterator[tuple[str, str]]:
    """Each URL with an empty anchor text. Punctuation after it is left out, as is a bracket that it did not open."""
    for url in _URL.findall(text):
        url = url.rstrip(".,;:!?]*")
        yield url.rstrip(").,") if url.count(")") > url.count("(") else url, ""


def as_links(anchors: Iterable[tuple[str, str]], base: str, limit: int) -> tuple[list[Link], int]:
    """The first `limit` distinct targets of these hrefs and anchor texts, and how many more there are."""
    links: dict[str, Link] = {}
    for href, text in anchors:
        if len(href) <= LONGEST_URL and (forms := normal_forms(href, base)):
            links.setdefault(forms[0], (forms[0], text[:MAX_ANCHOR_CHARACTERS], False, forms[1], None))
    return list(links.values())[:limit], max(len(links) - limit, 0)
