"""Tells "the sites are down" from "we are down"."""

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.records.rows import Host
from crawler_lib.records.vocabulary import NO_ANSWER

SILENT_SERVERS_FOR_OUTAGE = 10


class OutageDetector:
    """Dead sites are common, and a round ends with little else. So only hosts that were well count as witnesses."""

    def __init__(self) -> None:
        self._silent_servers: set[str] = set()
        self._last_answer_at = 0.0
        self.outage: str | None = None

    def observe(self, host: Host, reply: Reply) -> None:
        """To be called before the reply is recorded in the host."""
        if reply.outage:
            self.outage = reply.detail
        elif reply.http_status is not None:
            self._silent_servers.clear()
            self._last_answer_at = max(self._last_answer_at, reply.started_at)
        elif reply.error in NO_ANSWER and _was_healthy(host) and reply.started_at > self._last_answer_at:
            self._silent_servers.add(str(host.address))
            if len(self._silent_servers) >= SILENT_SERVERS_FOR_OUTAGE:
                self.outage = (
                    f"{SILENT_SERVERS_FOR_OUTAGE} servers that were well fell silent at once, and no other answers"
                )


def _was_healthy(host: Host) -> bool:
    return host.pages > 0 and host.failures == 0
