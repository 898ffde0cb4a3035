"""One host's clock: when it may be asked again, given how it has answered."""

from collections.abc import Callable

from crawler_lib.fetcher.http.messages import Reply
from crawler_lib.logs import log
from crawler_lib.records.hosts import Host
from crawler_lib.web import pacing


class HostClock:
    """Sets a host's next allowed request time.

    The state is in the host's row, so the rate limit holds across rounds.
    """

    def __init__(self, state: Host, least_delay_s: float, chance: Callable[[], float]) -> None:
        self._state, self._least_delay_s, self._chance = state, least_delay_s, chance
        if state.last_request_at:
            self.hold(state.last_request_at, least_delay_s)  # the user may have raised the delay

    @property
    def ready_at(self) -> float:
        return self._state.next_allowed_at or 0

    def succeeded(self) -> None:
        self._state.failures, self._state.failing_url, self._state.last_error = 0, None, None

    def failed(self, reason: str | None, url: str | None = None) -> None:
        """Count a failure. One `url` that fails again and again never parks the host by itself."""
        state = self._state
        same_page_again = url is not None and url == state.failing_url
        if not (same_page_again and state.failures == pacing.FAILURES_TO_PARK - 1):
            state.failures += 1
        state.failing_url = url if state.failures == 1 or same_page_again else None
        state.last_error = reason
        if state.failures >= pacing.FAILURES_TO_PARK:
            wait_s = pacing.host_wait_s(state.failures)
            log.info(
                "%s is parked for %.0f s, after %s failures in a row (%s).", state.host, wait_s, state.failures, reason
            )

    def rest_after(self, reply: Reply, crawl_delay_s: float, failed: bool) -> None:
        state = self._state
        if reply.latency_s is not None:
            state.latency_s = pacing.smoothed_latency_s(state.latency_s, reply.latency_s)
        state.delay_s = pacing.delay_s(self._least_delay_s, crawl_delay_s, state.latency_s)
        wait_s = max(state.delay_s, pacing.host_wait_s(state.failures) if failed else 0)
        if (reply.http_status or 0) >= 300:
            asked_s = pacing.retry_after_s(reply.header("retry-after"), reply.ended_at, reply.header("date"))
            if asked_s > wait_s:
                log.info("%s rests for %.0f s, as its Retry-After asks.", state.host, asked_s)
                wait_s = asked_s
        state.last_request_at = reply.ended_at
        state.next_allowed_at = reply.ended_at + wait_s + pacing.jitter_s(wait_s, self._chance())

    def hold(self, since: float, wait_s: float) -> None:
        """Extend the host's wait to at least `wait_s` after `since`."""
        self._state.next_allowed_at = max(self._state.next_allowed_at or 0, since + wait_s)
