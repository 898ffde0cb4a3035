"""From a document's links to frontier entries. The parser and a task that follows links both come through here.

Scope and the caps per host and domain need the `hosts` table, and are applied by the merge.
"""

import re
from collections import Counter
from collections.abc import Iterator

from crawler_lib.records.rows import Document, Entry
from crawler_lib.records.vocabulary import Reason, Status, Via
from crawler_lib.settings.model import Settings
from crawler_lib.web.domains import domain_of
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.traps import trap_in
from crawler_lib.web.urls import host_of, url_key

MAX_REMEMBERED = 500_000
_LOOKS_LIKE_A_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|pptx?|exe|css|js)$", re.I)


def new_entry(url: str, request_url: str | None, depth: int, via: Via, found_on: str | None = None) -> Entry:
    """Shallow pages come first, and what is probably no page comes last."""
    host = host_of(url)
    score = (0.01 if _LOOKS_LIKE_A_FILE.search(url, len(url) - 5) else 1.0) / (1 + depth)
    return Entry(
        *url_key(url), url, url.partition(":")[0], host, domain_of(host), depth, score, via, found_on, request_url
    )


class Discovery:
    """Remembers the URLs that it has given, since most links of a site are on every page."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._depths: dict[str, int] = {}
        self.rejected: Counter[str] = Counter()

    def entries(self, document: Document) -> Iterator[Entry]:
        if document.links_dropped:
            self.rejected[Reason.TOO_MANY_LINKS] += document.links_dropped
        redirected = document.status == Status.REDIRECTED
        depth = document.depth + (not redirected)
        if reason := self.refusal(document):
            self.rejected[reason] += len(document.links)
            return
        if len(self._depths) > MAX_REMEMBERED:
            self._depths.clear()
        depths, unseen = self._depths, depth + 1
        news = (
            document.links if redirected else [link for link in document.links if depths.get(link[0], unseen) > depth]
        )
        for url, _, _, request_url in news:
            depths[url] = depth
            if trap := trap_in(url, self._settings.max_url_length):
                self.rejected[trap] += 1
                continue
            entry = new_entry(url, request_url, depth, Via.REDIRECT if redirected else Via.LINK, document.url)
            entry.redirects = document.redirects + 1 if redirected else 0
            yield entry

    def refusal(self, document: Document) -> Reason | None:
        """Why no link of this document is followed, if so."""
        if document.status == Status.REDIRECTED:
            return Reason.TOO_MANY_REDIRECTS if document.redirects >= MAX_HOPS else None
        if "nofollow" in document.directives:
            return Reason.NOFOLLOW
        return Reason.TOO_DEEP if document.depth >= self._settings.max_depth else None
