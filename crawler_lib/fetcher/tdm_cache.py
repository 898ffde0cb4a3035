"""Gets and keeps the tdmrep.json of one host's origins, which the protocol has us read before the first page."""

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.fetcher.robots_cache import RobotsCache
from crawler_lib.records.rows import Host, TdmCopy
from crawler_lib.web.consent import TDM_PATH, tdm_rules
from crawler_lib.web.redirects import MAX_HOPS
from crawler_lib.web.robots import KEEP_S
from crawler_lib.web.urls import host_of, split_origin

TRIES = 2
KEEP_AFTER_FAILURE_S = 600.0


class TdmCache:
    """The TDM reservations of one host's origins.

    By the protocol, a file that cannot be fetched reserves nothing. Progress is kept in the host's row, because a slow
    host makes only one request in a round.
    """

    def __init__(self, state: Host, robots: RobotsCache) -> None:
        self._state, self._robots = state, robots
        self._asking_for = ""

    def rules(self, origin: str) -> str:
        return self._copy(origin).rules

    def is_due(self, origin: str, now: float) -> bool:
        return self._copy(origin).expires_epoch_s <= now

    def next_url(self, origin: str, now: float) -> str | None:
        """The URL to request for an origin's tdmrep.json. None if robots.txt closes it, or has to be read first."""
        url = self._copy(origin).next_url or origin + TDM_PATH
        its_origin, target = split_origin(url)
        robots = self._robots.rules(its_origin, now)
        if robots and robots.allows(target):
            self._asking_for = origin
            return url
        if robots:
            self._keep(origin, "", now)
        elif self._note_failure(origin, now, tries=3):  # those rules may never come
            self._robots.ask_for(its_origin, now)
        return None

    def record(self, url: str, reply: Reply, failed: bool) -> None:
        origin, target = self._asking_for, reply.location(url)
        copy = self._copy(origin)
        if failed:
            self._note_failure(origin, reply.ended_at)
        elif target and host_of(target) == self._state.host and copy.hops < MAX_HOPS:
            self._save(copy._replace(next_url=target, hops=copy.hops + 1))
        else:
            self._keep(origin, tdm_rules(reply.body or b""), reply.ended_at)

    def _note_failure(self, origin: str, now: float, tries: int = TRIES) -> bool:
        """Count a failure, and return whether to try again. If not, the last rules stay in force for a while."""
        copy = self._copy(origin)
        if again := copy.failures + 1 < tries:
            self._save(copy._replace(failures=copy.failures + 1))
        else:
            self._keep(origin, copy.rules, now, KEEP_AFTER_FAILURE_S)
        return again

    def _keep(self, origin: str, rules: str, now: float, for_s: float = KEEP_S) -> None:
        # However long the host rests, a copy serves some pages.
        rest_s = max(self._state.delay_s or 0, (self._state.next_allowed_at or 0) - now)
        self._save(TdmCopy(origin, rules, now + max(for_s, 20 * rest_s)))

    def _copy(self, origin: str) -> TdmCopy:
        return next((copy for copy in self._state.tdm if copy.origin == origin), None) or TdmCopy(origin, "", 0.0)

    def _save(self, copy: TdmCopy) -> None:
        self._state.tdm = [old for old in self._state.tdm if old.origin != copy.origin] + [copy]
