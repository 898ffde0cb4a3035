"""Detects an outage of our own network, as opposed to sites that are down."""

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.records.hosts import Host
from crawler_lib.records.vocabulary import NO_ANSWER

SILENT_SERVERS_FOR_OUTAGE = 10


class OutageDetector:
    """Declares an outage when several healthy servers stop answering at once.

    Dead sites are common, and do not count.
    """

    def __init__(self) -> None:
        self._silent_servers: set[str] = set()
        self.answered_at = self.unanswered_at = 0.0  # when the last request began that had an answer, or had none
        self.outage: str | None = None
        self._proxy_refusal: str | None = None

    def observe(self, host: Host, reply: Reply) -> None:
        """Take note of a reply. Call this before the reply is recorded in the host's state."""
        self._proxy_refusal = reply.detail if reply.refused_by_proxy else self._proxy_refusal
        if reply.outage:
            self.outage, self.unanswered_at = reply.detail, reply.started_at
        elif reply.http_status is not None:
            self._silent_servers.clear()
            self.answered_at = max(self.answered_at, reply.started_at)
        elif reply.error in NO_ANSWER and _was_healthy(host) and reply.started_at > self.answered_at:
            self._silent_servers.add(str(host.address))
            self.unanswered_at = max(self.unanswered_at, reply.started_at)
            if len(self._silent_servers) >= SILENT_SERVERS_FOR_OUTAGE:
                self.outage = (
                    f"{SILENT_SERVERS_FOR_OUTAGE} servers that were well fell silent at once, and no other answers"
                )

    def conclude(self) -> None:
        """At the slot's end: a proxy that has refused some hosts, and has brought no answer at all, is an outage."""
        if not (self.outage or self.answered_at):
            self.outage = self._proxy_refusal


def _was_healthy(host: Host) -> bool:
    return host.pages > 0 and host.failures == 0
