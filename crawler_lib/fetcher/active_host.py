"""A host that a slot is working on, and the two jobs that its download threads do for one."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_lib.fetcher.host_queue import HostQueue
from crawler_lib.fetcher.http.client import Client
from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.records.hosts import FileRequest


@dataclass(eq=False)
class ActiveHost:
    queue: HostQueue
    client: Client
    address: str | None = None  # as found in this round
    lookup_s: float = 0.0  # counts against the next request's deadline
    has_turn: bool = False
    outbox: list[FileRequest] = field(default_factory=list)
    saved_delay_s: float = 0.0  # the rest that a driver would give the host after a crash

    def __post_init__(self) -> None:
        self.note_saved()

    def note_saved(self) -> None:
        self.saved_delay_s = max(self.queue.state.delay_s or 0, self.queue.least_delay_s)


class Done(NamedTuple):
    host: ActiveHost
    request: Request
    reply: Reply
    only_located: bool = False


def locate(host: ActiveHost, request: Request) -> Done:
    return Done(host, request, host.client.locate(request), only_located=True)


def download(host: ActiveHost, request: Request) -> Done:
    return Done(host, request, host.client.download(request))
