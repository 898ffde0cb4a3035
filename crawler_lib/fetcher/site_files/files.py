"""One host's site files: which it lacks, which it has to request next, and what the replies say."""

from collections.abc import Callable, Iterable

from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.fetcher.http.tls import as_pem, next_issuer_url
from crawler_lib.fetcher.site_files.file_cache import FileCache
from crawler_lib.fetcher.site_files.relay import Relay
from crawler_lib.fetcher.site_files.robots_cache import RobotsCache
from crawler_lib.records.hosts import FileRequest, Host
from crawler_lib.records.rows import Signal
from crawler_lib.records.vocabulary import Kind, Status
from crawler_lib.web.consent import TDM_PATH, UNREAD_TDM, site_signals, tdm_rules
from crawler_lib.web.robots import Robots
from crawler_lib.web.rsl import LicenseLink, license_rules, license_signal
from crawler_lib.web.status import Verdict
from crawler_lib.web.urls import host_of, split_origin

MAX_MISSING_ISSUERS = 4
_READERS: dict[str, Callable[[bytes], str]] = {Kind.TDMREP: tdm_rules, Kind.LICENSE: license_rules, Kind.ISSUER: as_pem}


class SiteFiles:
    def __init__(self, state: Host, ca_file: str | None, now: float) -> None:
        self._state, self._ca_file = state, ca_file
        self.robots, self.relay = RobotsCache(state), Relay(state, now, self._take_result)
        self._caches: dict[str, FileCache] = {
            Kind.TDMREP: FileCache(state, "tdm", UNREAD_TDM),
            Kind.LICENSE: FileCache(state, "licenses"),
            Kind.ISSUER: FileCache(state, "issuers"),
        }
        self._short_chains: dict[str, str] = {}  # for an origin, the URL of its own certificate's issuer
        self._held: list[FileRequest] = []  # until another file has come

    @property
    def issuers(self) -> str:
        """The certificates that the host's chains may lack, as PEM."""
        return "".join(copy.rules for copy in self._caches[Kind.ISSUER].copies)

    def rules(self, origin: str, now: float) -> Robots | None:
        """An origin's robots.txt. If there is no fresh copy, it is asked for."""
        if (robots := self.robots.rules(origin, now)) is None:
            request = self.relay.request_for(origin, f"{origin}/robots.txt")
            if not self.relay.is_awaited(request, now):
                self.relay.ask(request, now)
        return robots

    def has_terms(self, origin: str, licenses: Iterable[str], now: float) -> bool:
        """Whether the tdmrep.json and these licences are there. The first that is not is asked for."""
        return self._has(Kind.TDMREP, origin, None, now) and all(
            self._has(Kind.LICENSE, origin, url, now) for url in licenses
        )

    def lacks_licenses(self, urls: Iterable[str], now: float) -> bool:
        return any(self._caches[Kind.LICENSE].is_due(url, now) for url in urls)

    def has_chain(self, origin: str, now: float) -> bool:
        """Whether no certificate of the origin's chain is still to be fetched. One that is, is asked for."""
        while url := self._missing_issuer(self._short_chains.get(origin), now):
            if not self._has(Kind.ISSUER, origin, url, now):
                return False
        self._short_chains.pop(origin, None)
        return True

    def note_short_chain(self, url: str, reply: Reply) -> bool:
        """Whether a request failed for want of a certificate that can be fetched. It is then to be made again."""
        if reply.issuer_url and self._missing_issuer(reply.issuer_url, reply.ended_at):
            self._short_chains[split_origin(url)[0]] = reply.issuer_url
            return True
        return False

    def signals(self, origin: str, target: str, licenses: Iterable[LicenseLink]) -> list[Signal]:
        """What the files say of the use of a page."""
        signals = site_signals(self.robots.last_rules(origin), self._caches[Kind.TDMREP].rules(origin), target)
        rules = self._caches[Kind.LICENSE].rules
        return signals + [one for source, url in licenses if (one := license_signal(source, rules(url), target))]

    def next_request(self, timeout_s: float, now: float) -> Request | None:
        """The request for the first of the host's queued files that can be made now. That one is first in the queue."""
        queue = self._state.errands
        while queue:
            wanted = queue.pop(0)
            origin, target = split_origin(str(wanted.url))
            if not self.has_chain(origin, now):
                self._held.append(wanted)
            elif wanted.kind and origin in self.robots.unreachable:
                self.relay.answer(wanted, now, error=self.robots.unreachable[origin].reason)
            elif wanted.kind and (robots := self.rules(origin, now)) is None:
                self._held.append(wanted)
            elif wanted.kind and robots and not robots.allows(target):
                self.relay.answer(wanted, now, rules="")
            else:
                queue.insert(0, wanted)
                return Request(origin + target, timeout_s, wanted.kind or Kind.ROBOTS, self.relay.headers(wanted))
        return None

    def record(self, reply: Reply, verdict: Verdict) -> None:
        """Record the reply to `next_request`. A `queued` verdict on a robots.txt keeps its origin closed meanwhile."""
        request, now = self._state.errands.pop(0), reply.ended_at
        if verdict.status == Status.QUEUED or reply.error:
            if not request.kind and host_of(request.origin) == self._state.host and verdict.status != Status.QUEUED:
                self.robots.unreachable[request.origin] = verdict
            self.relay.answer(request, now, error=verdict.reason)
        elif self.relay.redirect(request, reply):
            return
        elif request.kind:
            self.relay.answer(request, now, rules=_READERS[request.kind](reply.body or b""))
        else:  # without a body there is no file: 4xx, or redirects without end, which RFC 9309 treats alike
            rules, (origin, path) = str(Robots.from_bytes(reply.body or b"")), split_origin(str(request.url))
            if path == "/robots.txt" and origin != request.origin and not reply.location(origin + path):
                self.robots.keep(origin, rules, now)  # whoever asked, it is this origin's file too
            self.relay.answer(request, now, rules=rules)

    def refuse_requests(self, reason: str, now: float) -> None:
        while self._state.errands:
            self.relay.answer(self._state.errands.pop(), now, error=reason)

    def _has(self, kind: str, origin: str, url: str | None, now: float) -> bool:
        cache, name = self._caches[kind], url or origin
        if not cache.is_due(name, now):
            return True
        request = self.relay.request_for(origin, url or origin + TDM_PATH, kind, url)
        if self.relay.is_awaited(request, now):
            return False
        if asks := cache.count_try(name, now):
            self.relay.ask(request, now)
        return not asks

    def _missing_issuer(self, url: str | None, now: float) -> str | None:
        """Going up a chain from the certificate at `url`, the first that has to be fetched."""
        cache = self._caches[Kind.ISSUER]
        for _ in range(MAX_MISSING_ISSUERS):
            if url is None or cache.is_due(url, now):
                return url
            url = next_issuer_url(cache.rules(url), self._ca_file)
        return None

    def _take_result(self, result: FileRequest, now: float) -> None:
        if result.rules is not None and result.kind:
            self._caches[result.kind].keep(result.file or result.origin, result.rules, now)
        elif result.rules is not None:
            self.robots.keep(result.origin, result.rules, now)
        held, self._held = self._held, []
        for request in held:
            if request.kind and not result.kind and result.error and str(request.url).startswith(f"{result.origin}/"):
                self.relay.answer(request, now, error=result.error)  # its robots.txt cannot be read
            else:
                self._state.errands.append(request)
