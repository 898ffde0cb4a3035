"""Keeps the robots.txt of one host's origins."""

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.logs import log
from crawler_lib.records.hosts import Host, RobotsCopy
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.robots import KEEP_S, Robots
from crawler_lib.web.status import Verdict, verdict_for
from crawler_lib.web.transitions import judge


class RobotsCache:
    def __init__(self, state: Host) -> None:
        self._state = state
        self._parsed = {copy.origin: Robots(copy.rules) for copy in state.robots}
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

    def keep(self, origin: str, rules: str, now: float) -> None:
        robots = self._parsed[origin] = Robots(rules)
        if robots.crawl_delay_s:
            log.info("The robots.txt of %s asks for a Crawl-delay of %g s.", origin, robots.crawl_delay_s)
        # With a Crawl-delay of a day, a copy kept for only a day would never serve a page.
        copy = RobotsCopy(origin, rules, now + KEEP_S + robots.crawl_delay_s)
        self._state.robots = [old for old in self._state.robots if old.origin != origin] + [copy]


def judge_robots(reply: Reply, error: str | None) -> Verdict:
    """The verdict on a robots.txt reply. As for a page, except that an oversized file is a temporary failure."""
    verdict = judge(reply.http_status, error)
    return verdict_for(Reason.TRUNCATED)._replace(reason=error) if error == Reason.TOO_LARGE else verdict
