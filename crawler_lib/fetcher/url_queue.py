"""The visits that wait for one host, and which links may join them during the round."""

from array import array
from bisect import bisect_left
from collections import deque

from crawler_lib.fetcher.admission import Admission
from crawler_lib.fetcher.visit import Visit
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import LISTINGS, Via
from crawler_lib.records.work import Assignment, FoundUrl
from crawler_lib.web.redirects import Chain

MAX_FOLLOWED_WAITING = 2_000


class UrlQueue:
    def __init__(self, work: Assignment, admission: Admission, depth_first: bool) -> None:
        self.visits = deque(map(Visit, work.entries))
        self.last_redirect: tuple[str, Chain] | None = None  # its URL, and the cookies for its target
        self._admission, self._depth_first = admission, depth_first
        self._known = None if work.known_keys is None or work.refusal else array("q", work.known_keys)
        self._followed: set[int] = set()
        self._spare_listings: deque[Visit] = deque()

    def first(self) -> Visit | None:
        """The next visit. Sitemaps and feeds beyond their share wait until no page does."""
        visits = self.visits
        while len(visits) > 1 and visits[0].entry.kind in LISTINGS and self._admission.has_had_its_listings:
            self._spare_listings.append(visits.popleft())
        if not visits and self._spare_listings:
            visits.append(self._spare_listings.popleft())
        return visits[0] if visits else None

    def offer(self, found: FrontierRow | FoundUrl, most_waiting: int = MAX_FOLLOWED_WAITING) -> bool:
        """Takes a newly found URL into this round, unless the frontier has it or might."""
        known, key = self._known, found.key_hi
        if known is None or key in self._followed:
            return False
        room = min(most_waiting, MAX_FOLLOWED_WAITING) if found.found_via == Via.LINK else MAX_FOLLOWED_WAITING
        if len(self.visits) + len(self._spare_listings) >= room:
            return False
        if (place := bisect_left(known, key)) < len(known) and known[place] == key:
            return False
        entry = found.entry() if isinstance(found, FoundUrl) else found
        if self._admission.over_budget(entry) or self._admission.aim_refusal(entry, entry.url, entry.kind):
            return False
        self._followed.add(key)
        if self.last_redirect and self.last_redirect[0] == entry.found_on:
            self.visits.appendleft(Visit(entry, self.last_redirect[1]))
        elif self._depth_first:
            self.visits.appendleft(Visit(entry))
        else:
            self.visits.append(Visit(entry))
        return True

    def move_to_back(self, origin: str) -> None:
        self.visits = deque(sorted(self.visits, key=lambda visit: visit.url.startswith(f"{origin}/")))
