"""Tells "the sites are down" from "we are down"."""

from crawler_lib.fetcher.exchange import Reply
from crawler_lib.records.rows import Host
from crawler_lib.records.vocabulary import SILENCE

WITNESSES = 10


class OutageWatch:
    """Dead sites are common, and a round ends with little else. So only hosts that were well count as witnesses."""

    def __init__(self) -> None:
        self._fallen_silent: set[str] = set()
        self._last_answer_at = 0.0
        self.outage: str | None = None

    def observe(self, host: Host, reply: Reply) -> None:
        """To be called before the reply is recorded in the host."""
        if reply.outage:
            self.outage = reply.detail
        elif reply.http_status is not None:
            self._fallen_silent.clear()
            self._last_answer_at = max(self._last_answer_at, reply.started_at)
        elif reply.error in SILENCE and _was_well(host) and reply.started_at > self._last_answer_at:
            self._fallen_silent.add(str(host.address))
            if len(self._fallen_silent) >= WITNESSES:
                self.outage = f"{WITNESSES} servers that were well fell silent at once, and no other answers"


def _was_well(host: Host) -> bool:
    return host.pages > 0 and host.failures == 0
