"""Passes requests for site files to the hosts that serve them, and the results back.

Another host's clock is kept elsewhere. So each hop is a `FileRequest` in the queue of its host, and the result goes
back the same way: at once inside a slot, and through the `hosts` table otherwise.
"""

from collections import defaultdict
from collections.abc import Callable

from crawler_lib.fetcher.http.cookies import cookie_headers, remember_cookies
from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.records.hosts import FileRequest, Host
from crawler_lib.records.rows import Header
from crawler_lib.web.domains import domain_of
from crawler_lib.web.redirects import MAX_HOPS, Chain
from crawler_lib.web.urls import host_of

ASK_AGAIN_S = 600.0  # when another host has not returned a result


class Relay:
    def __init__(self, state: Host, now: float, on_result: Callable[[FileRequest, float], None]) -> None:
        self._state, self._on_result = state, on_result
        self._awaited: set[tuple[str | None, str]] = set()
        self._chains: dict[tuple[str | None, str], Chain] = defaultdict(Chain)
        self._asks_again_at = state.closed_until or now
        self.outbox: list[FileRequest] = []

    def request_for(self, origin: str, url: str, kind: str | None = None, file: str | None = None) -> FileRequest:
        return FileRequest(self._state.host, self._state.domain, origin, url, kind=kind, file=file)

    def is_awaited(self, request: FileRequest, now: float) -> bool:
        """Whether the file is under way, or may be since an earlier round."""
        return _name(request) in self._awaited or now < self._asks_again_at

    def ask(self, request: FileRequest, now: float) -> None:
        self._awaited.add(_name(request))
        self._send(request, host_of(str(request.url)), now)

    def headers(self, request: FileRequest) -> tuple[Header, ...]:
        return cookie_headers(self._chains[_name(request)], str(request.url))

    def redirect(self, request: FileRequest, reply: Reply) -> bool:
        """Pass the request on if the reply is a redirect to follow."""
        if not (target := reply.location(str(request.url))) or request.hops >= MAX_HOPS:
            return False
        remember_cookies(self._chains[_name(request)], str(request.url), reply)
        self._send(request._replace(url=target, hops=request.hops + 1), host_of(target), reply.ended_at)
        return True

    def answer(self, request: FileRequest, now: float, rules: str | None = None, error: str | None = None) -> None:
        self._send(request._replace(url=None, rules=rules, error=error), host_of(request.origin), now)

    def receive(self, request: FileRequest, now: float) -> None:
        if request.url:
            self._state.errands.append(request)
            return
        self._awaited.discard(_name(request))
        self._chains.pop(_name(request), None)
        self._state.closed_until, self._asks_again_at = None, now
        self._on_result(request, now)

    def _send(self, request: FileRequest, host: str, now: float) -> None:
        request = request._replace(host=host, domain=domain_of(host))
        if host == self._state.host:
            self.receive(request, now)
            return
        self.outbox.append(request)
        if host_of(request.origin) == self._state.host:
            self._awaited.add(_name(request))
            self._state.closed_until = now + ASK_AGAIN_S


def _name(request: FileRequest) -> tuple[str | None, str]:
    return request.kind, request.file or request.origin
