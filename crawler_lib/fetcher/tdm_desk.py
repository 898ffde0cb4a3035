"""Gets and keeps the tdmrep.json of one host's origins, which the protocol has us read before the first page."""

from collections import Counter

from crawler_lib.fetcher.exchange import Reply
from crawler_lib.records.rows import Host, SiteFile
from crawler_lib.web.consent import TDM_PATH, tdm_rules
from crawler_lib.web.redirects import MAX_HOPS, REDIRECTS, location_of
from crawler_lib.web.robots import KEEP_S
from crawler_lib.web.urls import host_of

TRIES = 2
KEEP_AFTER_FAILURE_S = 600.0


class TdmDesk:
    """By the protocol, an origin whose file cannot be had reserves nothing."""

    def __init__(self, state: Host) -> None:
        self._state = state
        self._redirected: dict[str, str] = {}
        self._hops, self._failures = Counter[str](), Counter[str]()

    def rules(self, origin: str) -> str:
        return next((copy.rules for copy in self._state.tdm if copy.origin == origin), "")

    def wanted(self, origin: str, now: float) -> str | None:
        """The URL to request before any page of this origin."""
        if any(copy.origin == origin and copy.expires_epoch_s > now for copy in self._state.tdm):
            return None
        return self._redirected.get(origin, origin + TDM_PATH)

    def may_wait_for_robots(self, origin: str) -> bool:
        """For those of an origin that a redirect leads to. They may never come, so each wait counts as a hop."""
        self._hops[origin] += 1
        return self._hops[origin] <= TRIES + 1

    def record(self, origin: str, url: str, reply: Reply, failed: bool) -> None:
        target = location_of(reply.header("location"), url) if reply.http_status in REDIRECTS else None
        if failed:
            self._failures[origin] += 1
            if self._failures[origin] >= TRIES:
                self.keep(origin, self.rules(origin), reply.ended_at, KEEP_AFTER_FAILURE_S)
        elif target and host_of(target) == self._state.host and self._hops[origin] < MAX_HOPS:
            self._hops[origin] += 1
            self._redirected[origin] = target
        else:
            self.keep(origin, tdm_rules(reply.body or b""), reply.ended_at)

    def keep(self, origin: str, rules: str, now: float, for_s: float = KEEP_S) -> None:
        # However long the host's delay is, a copy serves some pages.
        copy = SiteFile(origin, rules, now + max(for_s, 20 * (self._state.delay_s or 0)))
        self._state.tdm = [old for old in self._state.tdm if old.origin != origin] + [copy]
        for progress in (self._redirected, self._hops, self._failures):
            progress.pop(origin, None)
