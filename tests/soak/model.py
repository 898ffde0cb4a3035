"""What a crawl must hold after its commands, by the rules that the docs give. It shares no code with the crawler."""

import time
from dataclasses import dataclass

from tests.soak.world import Content


@dataclass
class Known:
    is_queued: bool = True
    status: int | None = None  # of the last answer, or None where robots.txt forbade the request
    copy: Content | None = None
    opts_out: bool = False
    refusals: int = 0
    word_at: float = 0


def split(url):
    cut = url.index("/", 8)
    return url[:cut], url[cut:]


class Model:
    def __init__(self, world):
        self.world, self.known = world, {}
        self.rules = {}  # the crawl's copy of each robots.txt
        self.stale, self.forgotten = set(), set()  # origins; URLs and origins

    @property
    def corpus(self):
        """The text of each URL that may stand for it."""
        return {url: one.copy.text for url, one in self.known.items() if one.copy and not one.opts_out}

    def is_forgotten(self, url):
        return bool({url, split(url)[0]} & self.forgotten)

    def add(self, url):
        if not self.is_forgotten(url):
            self.known.setdefault(url, Known())

    def refresh(self, urls):
        for url in urls:
            self.known[url].is_queued = True
            self.stale.add(split(url)[0])

    def retry(self):
        for one in self.known.values():
            one.is_queued |= one.status in (403, 451)

    def run(self):
        """Visit all that is queued, and return the URLs that this may request."""
        requested = set()
        while url := next((url for url, one in self.known.items() if one.is_queued), None):
            origin = split(url)[0]
            if origin in self.stale or origin not in self.rules:
                self.rules[origin] = self.world.rules[origin]
                self.stale.discard(origin)
            content = self.world.content_at(url)
            if self._take(url, content, time.time()):
                requested.add(url)
                for path in filter(None, (*content.links, content.moved_to)):
                    self.add(origin + path)
        return requested

    def import_captures(self, captures):
        """Each is a URL, its time and its content."""
        for url, moment, content in sorted(captures, key=lambda capture: capture[1]):
            self.add(url)
            if url in self.known and moment > self.known[url].word_at:
                self._take(url, content, moment)

    def forget(self, target):
        """A page's copies on its domain go with it."""
        self.forgotten.add(target)
        if (one := self.known.get(target)) and one.copy:
            same_site = {url: other.copy for url, other in self.known.items() if split(url)[0] == split(target)[0]}
            self.forgotten |= {url for url, copy in same_site.items() if copy and copy.text == one.copy.text}
        self.known = {url: one for url, one in self.known.items() if not self.is_forgotten(url)}

    def _take(self, url, content, moment):
        origin, path = split(url)
        one, rules = self.known[url], self.rules[origin]
        is_allowed = path != rules.closed
        one.is_queued, one.word_at, one.status = False, moment, content.status if is_allowed else None
        one.refusals = one.refusals + 1 if one.status == 403 else 0
        if one.status == 200:
            one.copy, one.opts_out = content, content.says_noai or path == rules.opted_out
        elif one.refusals != 1:
            one.copy = None
        return is_allowed
