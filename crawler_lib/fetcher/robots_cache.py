"""Gets and keeps the robots.txt of one host's origins.

A robots.txt may redirect to another host, whose clock is kept elsewhere. So each hop is a `RobotsRequest` in the queue
of its host, and the result goes back the same way: at once inside a slot, and through the `hosts` table otherwise.
"""

from collections import defaultdict

from crawler_lib.fetcher.http.cookies import cookie_headers, remember_cookies
from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.logs import log
from crawler_lib.records.rows import Header, Host, RobotsCopy, RobotsRequest
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.web.domains import domain_of
from crawler_lib.web.redirects import MAX_HOPS, Chain
from crawler_lib.web.robots import KEEP_S, Robots
from crawler_lib.web.status import Verdict, verdict_for
from crawler_lib.web.transitions import judge
from crawler_lib.web.urls import host_of, split_origin

ASK_AGAIN_S = 600.0  # when another host has not returned a result


class RobotsCache:
    def __init__(self, state: Host, now: float) -> None:
        self._state = state
        self._parsed = {copy.origin: Robots(copy.rules) for copy in state.robots}
        self._chains: dict[str, Chain] = defaultdict(Chain)
        self._away: set[str] = set()
        self._asks_again_at = state.closed_until or now
        self.outbox: list[RobotsRequest] = []
        self.unreachable: dict[str, Verdict] = {}  # origins whose URLs all end the same way

    @property
    def crawl_delay_s(self) -> float:
        return max((robots.crawl_delay_s for robots in self._parsed.values()), default=0.0)

    def rules(self, origin: str, now: float) -> Robots | None:
        fresh = any(copy.origin == origin and copy.expires_epoch_s > now for copy in self._state.robots)
        return self._parsed[origin] if fresh else None

    def last_rules(self, origin: str) -> Robots:
        return self._parsed[origin]

    def has_answered(self, origin: str) -> bool:
        return origin in self._parsed

    def ask_for(self, origin: str, now: float) -> bool:
        """Queue a request for an origin's robots.txt. Returns False if one is under way at another host."""
        if origin in self._away or now < self._asks_again_at:
            return False
        self._state.errands.append(RobotsRequest(self._state.host, self._state.domain, origin, f"{origin}/robots.txt"))
        return True

    def headers(self, request: RobotsRequest) -> tuple[Header, ...]:
        return cookie_headers(self._chains[request.origin], str(request.url))

    def receive(self, request: RobotsRequest, now: float) -> None:
        if request.url:
            self._state.errands.append(request)
            return
        self._away.discard(request.origin)
        self._chains.pop(request.origin, None)
        self._state.closed_until, self._asks_again_at = None, now
        if request.rules is not None:
            self._keep(request.origin, request.rules, now)

    def record(self, reply: Reply, verdict: Verdict) -> None:
        """Record the reply to the first queued robots.txt request.

        A `queued` verdict keeps the origin closed meanwhile.
        """
        request = self._state.errands.pop(0)
        url, ours = str(request.url), host_of(request.origin) == self._state.host
        target = reply.location(url)
        if verdict.status == Status.QUEUED or reply.error:
            if ours and verdict.status != Status.QUEUED:
                self.unreachable[request.origin] = verdict
            self._return_result(request, reply.ended_at, error=verdict.reason)
        elif target and request.hops < MAX_HOPS:
            remember_cookies(self._chains[request.origin], url, reply)
            self._send(request._replace(url=target, hops=request.hops + 1), host_of(target), reply.ended_at)
        else:  # without a body there is no file: 4xx, or redirects without end, which RFC 9309 treats alike
            rules, (origin, path) = str(Robots.from_bytes(reply.body or b"")), split_origin(url)
            if path == "/robots.txt" and target is None:  # whoever asked, it is this origin's file too
                self._keep(origin, rules, reply.ended_at)
            self._return_result(request, reply.ended_at, rules=rules)

    def refuse_requests(self, reason: str, now: float) -> None:
        while self._state.errands:
            self._return_result(self._state.errands.pop(), now, error=reason)

    def _keep(self, origin: str, rules: str, now: float) -> None:
        robots = self._parsed[origin] = Robots(rules)
        if robots.crawl_delay_s:
            log.info("The robots.txt of %s asks for a Crawl-delay of %g s.", origin, robots.crawl_delay_s)
        # With a Crawl-delay of a day, a copy kept for only a day would never serve a page.
        copy = RobotsCopy(origin, rules, now + KEEP_S + robots.crawl_delay_s)
        self._state.robots = [old for old in self._state.robots if old.origin != origin] + [copy]

    def _return_result(
        self, request: RobotsRequest, now: float, rules: str | None = None, error: str | None = None
    ) -> None:
        self._send(request._replace(url=None, rules=rules, error=error), host_of(request.origin), now)

    def _send(self, request: RobotsRequest, host: str, now: float) -> None:
        request = request._replace(host=host, domain=domain_of(host))
        if host == self._state.host:
            self.receive(request, now)
            return
        self.outbox.append(request)
        if host_of(request.origin) == self._state.host:
            self._away.add(request.origin)
            self._state.closed_until = now + ASK_AGAIN_S


def judge_robots(reply: Reply, error: str | None) -> Verdict:
    """The verdict on a robots.txt reply. As for a page, except that an oversized file is a temporary failure."""
    verdict = judge(reply.http_status, error)
    return verdict_for(Reason.TRUNCATED)._replace(reason=error) if error == Reason.TOO_LARGE else verdict
