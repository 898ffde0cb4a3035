"""Turns the URLs that documents and robots.txt name into frontier rows. The parse and fetch tasks both use it.

Scope and the caps per host and domain need the `hosts` table, and are applied by the merge.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from crawler_lib.records.rows import Document, FrontierRow
from crawler_lib.records.vocabulary import ASSETS, Kind, Reason, Status, Via
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.web.aim import leads_up, pattern_refusal
from crawler_lib.web.domains import domain_of
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.listings import USUAL_SITEMAP, kind_by_name
from crawler_lib.web.rank import passed_on
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.robots import Robots
from crawler_lib.web.traps import trap_in
from crawler_lib.web.urls import host_of, normal_forms, url_key

MAX_REMEMBERED = 500_000
_LOOKS_LIKE_A_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|pdf|zip|gz|mp[34]|docx?|xlsx?|pptx?|exe|css|js)$", re.I)


def new_entry(
    url: str, request_url: str | None, depth: int, via: Via, found_on: str | None = None, kind: str = Kind.PAGE
) -> FrontierRow:
    return found_url(url, request_url, depth, via, found_on, kind).entry()


def found_url(url: str, request_url: str | None, depth: int, via: Via, found_on: str | None, kind: str) -> FoundUrl:
    """A URL with its key, domain and score. Shallow pages score highest, and what looks like a file lowest."""
    host = host_of(url)
    score = (0.01 if _LOOKS_LIKE_A_FILE.search(url, len(url) - 5) and kind == Kind.PAGE else 1.0) / (1 + depth)
    scheme = url.partition(":")[0]
    domain = domain_of(host)
    return FoundUrl(*url_key(url), url, scheme, host, domain, depth, score, via, found_on, request_url, kind=kind)


def seed_key_of(led_here: FrontierRow | Document) -> int | None:
    """The `seed_key` of the URLs that this one leads to."""
    return led_here.key_hi if led_here.seed_key is None and led_here.depth == 0 else led_here.seed_key


def sitemaps_of(origin: str, robots: Robots, led_here: FrontierRow, settings: Settings) -> Iterator[FrontierRow]:
    """The sitemaps of an origin, named or guessed. They are one link deeper than the URL that led to the origin."""
    if not settings.sitemaps or led_here.depth + 2 > settings.max_depth:
        return
    named = [(href, Via.ROBOTS, f"{origin}/robots.txt") for href in robots.sitemaps]
    guessed = [(USUAL_SITEMAP, Via.GUESS, None)] if robots.allows(USUAL_SITEMAP) else []
    seen = set()
    for href, via, found_on in (*named, *guessed):
        forms = normal_forms(href, f"{origin}/")
        if not forms or trap_in(forms[0], settings.max_url_length) or forgotten(settings.forgotten).covers(forms[0]):
            continue
        if pattern_refusal(settings, forms[0], Kind.SITEMAP, 1):
            continue
        entry = new_entry(*forms, led_here.depth + 1, via, found_on, Kind.SITEMAP)
        if entry.key not in seen:
            seen.add(entry.key)
            entry.seed_key = seed_key_of(led_here)
            entry.rank = led_here.rank and 1.0  # among ranked pages, it counts as an average one
            yield entry


class Discovery:
    """Finds the URLs to queue in documents. It remembers those that it has given, since a site repeats most links."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._depths: dict[str, int] = {}
        self.rejected: Counter[str] = Counter()

    def found_in(self, document: Document) -> Iterator[FoundUrl]:
        if document.links_dropped:
            self.rejected[Reason.TOO_MANY_LINKS] += document.links_dropped
        if document.kind in ASSETS and document.status != Status.REDIRECTED:
            return
        if len(self._depths) > MAX_REMEMBERED:
            self._depths.clear()
        images = list(self._images_in(document))
        settings = self._settings
        seed_key = seed_key_of(document)
        named = (self._redirected_to if document.status == Status.REDIRECTED else self._named_by)(document)
        if reason := self.refusal(document):
            self.rejected[reason] += len(document.links) + len(document.listed) - len(images)
        for found in images if reason else chain(images, named):
            found.seed_key = seed_key
            if found.kind == Kind.IMAGE:
                found.scheduled_at = document.fetched_at
            else:
                self._depths[found.url] = found.depth
            refusal = trap_in(found.url, settings.max_url_length)
            if refusal := refusal or pattern_refusal(settings, found.url, found.kind, found.depth):
                self.rejected[refusal] += 1
            else:
                yield found

    def refusal(self, document: Document) -> Reason | None:
        """Why no link of this document is followed, if so."""
        if document.status == Status.REDIRECTED:
            return Reason.TOO_MANY_REDIRECTS if document.redirects >= MAX_HOPS else None
        if "nofollow" in document.directives and not self._settings.owns(document.host):
            return Reason.NOFOLLOW
        return Reason.TOO_DEEP if document.depth >= self._settings.max_depth else None

    def _images_in(self, document: Document) -> Iterator[FoundUrl]:
        """The images that a rule downloads. They are parts of the page, so its depth and its nofollow do not count."""
        for url, request_url, kind, _ in document.listed:
            if kind == Kind.IMAGE:
                yield found_url(url, request_url, document.depth + 1, Via.FIELD, document.url, kind)

    def _redirected_to(self, document: Document) -> Iterator[FoundUrl]:
        for url, _, _, request_url, _ in document.links:
            depth = document.depth
            if depth == 0 and self._settings.scope == "path" and leads_up(document.url, url):
                depth = 1  # it does not stand for the seed
            found = found_url(url, request_url, depth, Via.REDIRECT, document.url, document.kind)
            if document.change:  # a page that has moved is no new page, so no page limit holds it back
                found.scheduled_at = document.fetched_at
            found.redirects = document.redirects + 1
            found.rank = document.rank
            yield found

    def _named_by(self, document: Document) -> Iterator[FoundUrl]:
        depth = document.depth + 1
        depths = self._depths
        is_page = document.kind == Kind.PAGE
        rank = passed_on(document.rank, len(document.links) + len(document.listed))
        via = Via.LINK if is_page else Via(document.kind)
        domain = domain_of(document.host)
        settings = self._settings
        has_room = depth < self._settings.max_depth
        wanted = {Kind.FEED: settings.feeds and has_room, Kind.SITEMAP: settings.sitemaps and has_room}
        for url, request_url, kind, modified_at in document.listed:
            if is_page and not (wanted.get(Kind(kind)) and depths.get(url, depth + 1) > depth):
                continue
            found = found_url(url, request_url, depth, via, document.url, kind)
            found.rank = rank
            if modified_at and found.domain == domain:  # no site can have another one fetched again
                found.modified_at = min(modified_at, document.fetched_at)
            yield found
        unseen = depth + 1
        takes_pdfs = "pdf" in settings.media
        for link in [link for link in document.links if depths.get(link[0], unseen) > depth]:
            kind = kind_by_name(link[0]) if wanted[Kind.SITEMAP] else Kind.PAGE
            found = found_url(link[0], link[3], depth, Via.LINK, document.url, kind)
            if takes_pdfs and link[0][-4:].lower() == ".pdf":
                found.score = 1 / (1 + depth)
            found.rank = rank and (passed_on(0, 1) if link[2] else rank)
            yield found
