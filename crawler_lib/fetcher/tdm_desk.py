"""Gets and keeps the tdmrep.json of one host's origins, which the protocol has us read before the first page."""

from crawler_lib.fetcher.exchange import Reply
from crawler_lib.records.rows import Host, TdmCopy
from crawler_lib.web.consent import TDM_PATH, tdm_rules
from crawler_lib.web.redirects import MAX_HOPS, REDIRECTS, location_of
from crawler_lib.web.robots import KEEP_S
from crawler_lib.web.urls import host_of

TRIES = 2
KEEP_AFTER_FAILURE_S = 600.0


class TdmDesk:
    """By the protocol, a file that cannot be had reserves nothing. The progress is in the host's row, since a slow
    host makes only one request in a round.
    """

    def __init__(self, state: Host) -> None:
        self._state = state

    def rules(self, origin: str) -> str:
        return self._copy(origin).rules

    def wanted(self, origin: str, now: float) -> str | None:
        """The URL to request before any page of this origin."""
        copy = self._copy(origin)
        return None if copy.expires_epoch_s > now else copy.next_url or origin + TDM_PATH

    def record(self, origin: str, url: str, reply: Reply, failed: bool) -> None:
        copy = self._copy(origin)
        target = location_of(reply.header("location"), url) if reply.http_status in REDIRECTS else None
        if failed:
            self.note_failure(origin, reply.ended_at)
        elif target and host_of(target) == self._state.host and copy.hops < MAX_HOPS:
            self._save(copy._replace(next_url=target, hops=copy.hops + 1))
        else:
            self.keep(origin, tdm_rules(reply.body or b""), reply.ended_at)

    def note_failure(self, origin: str, now: float, tries: int = TRIES) -> bool:
        """Whether to try again. If not, the last rules stand for a while."""
        copy = self._copy(origin)
        if again := copy.failures + 1 < tries:
            self._save(copy._replace(failures=copy.failures + 1))
        else:
            self.keep(origin, copy.rules, now, KEEP_AFTER_FAILURE_S)
        return again

    def keep(self, origin: str, rules: str, now: float, for_s: float = KEEP_S) -> None:
        # However long the host rests, a copy serves some pages.
        rest_s = max(self._state.delay_s or 0, (self._state.next_allowed_at or 0) - now)
        self._save(TdmCopy(origin, rules, now + max(for_s, 20 * rest_s)))

    def _copy(self, origin: str) -> TdmCopy:
        return next((copy for copy in self._state.tdm if copy.origin == origin), None) or TdmCopy(origin, "", 0.0)

    def _save(self, copy: TdmCopy) -> None:
        self._state.tdm = [old for old in self._state.tdm if old.origin != copy.origin] + [copy]
