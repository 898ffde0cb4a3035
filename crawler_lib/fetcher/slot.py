"""Works through one slot's hosts: a heap of hosts by their next turn, and a pool of download threads."""

import heapq
import itertools
import random
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import xxhash

from crawler_lib.crashes import containing_crashes
from crawler_lib.extract.document import read_page
from crawler_lib.extract.staging import PageStager
from crawler_lib.fetcher.active_host import ActiveHost, Done, download, locate
from crawler_lib.fetcher.host_queue import HostQueue
from crawler_lib.fetcher.http.client import Client
from crawler_lib.fetcher.http.messages import SteadyClock
from crawler_lib.fetcher.outage import OutageDetector
from crawler_lib.fetcher.parse_queue import ParseQueue
from crawler_lib.fetcher.pool import Pool
from crawler_lib.fetcher.shared_limits import SharedLimits
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import IN_FRONTIER, Kind
from crawler_lib.records.work import Assignment, FoundUrl, Snapshot
from crawler_lib.settings.access import Keyring
from crawler_lib.settings.model import Settings
from crawler_lib.storage.permit import GRACE_S
from crawler_lib.storage.spool import SlotProgress, Spool
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.discovery import Discovery
from crawler_lib.web.feed_items import without_forgotten_items
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.pacing import WORTH_WAITING_S
from crawler_lib.web.urls import normalize_url

POLL_S = 0.25
MAX_WAITING_LINKS = 80_000  # that the slot has found itself, shared among its hosts
KEEP_ALIVE_S = 15.0


@dataclass(frozen=True)
class SlotLimits:
    """What a round allows one slot."""

    round: int
    seconds: float
    max_pages: int | None = None
    slots: int = 1


class Slot:
    def __init__(
        self,
        assignments: Iterable[Assignment],
        settings: Settings,
        keyring: Keyring,
        limits: SlotLimits,
        spool: Spool,
        permitted: Callable[[], bool],
        stager: PageStager,
    ) -> None:
        self._clock = clock = SteadyClock()
        self._rule, self._keyring, self._round = AddressRule(settings.network), keyring, limits.round
        self._reserve = deque(sorted(assignments, key=lambda work: work.place))  # hosts that have not begun
        self._hosts: dict[str, ActiveHost] = {}
        address_shares = {at: one.address_share for one in self._reserve if (at := one.address or one.state.address)}
        self._spool, self._permitted, self._redirects = spool, permitted, Discovery(settings)
        at_once = min(len(self._reserve), settings.hosts_per_slot)
        self._settings, self._links_per_host = settings, MAX_WAITING_LINKS // max(at_once, 1)
        self._limits = SharedLimits(settings.shared_requests_per_s, limits.slots, address_shares)
        self._deadline = clock() + limits.seconds
        self._max_pages = float("inf") if limits.max_pages is None else limits.max_pages
        self._schedule: list[tuple[float, int, ActiveHost]] = []
        self._tie_breaks = itertools.count()
        self._busy: set[ActiveHost] = set()  # in the schedule, the pool or the parser
        self._parsing: set[ActiveHost] = set()
        self._unsaved: set[ActiveHost] = set()
        self._pool: Pool[Done] = Pool()
        self._parser: ParseQueue[ActiveHost] = ParseQueue(stager, limits.round, self._pool.interrupt)
        self._outages = OutageDetector()
        self._progress = SlotProgress()
        self._flush_at = self._save_hosts_at = clock() + spool.flush_s
        self._report_at = 0.0

    def run(self) -> SlotProgress:
        try:
            self._fetch()
            self._outages.conclude()
            self._flush_at = self._save_hosts_at = 0
            self._unsaved.update(self._hosts.values())
            self._save()
        finally:
            self._parser.stop()
            self._spool.wait()
        self._spool.finish(self._progress, self._parser.close())
        return self._progress

    def _fetch(self) -> None:
        try:
            self._admit_hosts()
            while self._busy and self._may_go_on():
                self._start_what_is_due()
                self._take_results(self._idle_s())
                self._admit_hosts()
                self._save()
            give_up_at = self._clock() + GRACE_S
            while self._pool.busy and self._clock() < give_up_at:
                self._take_results(POLL_S)
        finally:
            self._abort_requests()

    def _admit_hosts(self) -> None:
        """Begin with hosts of the reserve, while fewer than `hosts_per_slot` have work."""
        settings, clock = self._settings, self._clock
        while self._reserve and (room := settings.hosts_per_slot - len(self._busy)) > 0 and clock() < self._deadline:
            admitted = [self._reserve.popleft() for _ in range(min(room, len(self._reserve)))]
            for work in admitted:
                queue = HostQueue(work, settings, self._keyring, self._round, clock(), random.random)
                client = Client(work.state.host, settings, self._rule, clock, self._keyring.proxy)
                self._hosts[work.state.host] = ActiveHost(queue, client)
            for work in admitted:
                self._wake(self._hosts[work.state.host])

    def _may_go_on(self) -> bool:
        return self._permitted() and not self._outages.outage and self._progress.pages < self._max_pages

    def _idle_s(self) -> float:
        wait_s = self._schedule[0][0] - self._clock() if self._schedule else POLL_S
        return wait_s if self._has_room() else POLL_S

    def _has_room(self) -> bool:
        is_under_target = self._progress.pages + self._pool.busy < self._max_pages
        return is_under_target and not self._parser.is_full and self._pool.has_room()

    def _wake(self, host: ActiveHost) -> None:
        """Puts an idle host in the schedule, if it has a request to make in this round."""
        self._unsaved.add(host)
        if host in self._busy:
            return
        now = self._clock()
        request, ready_at = host.queue.next_request(now), host.queue.ready_at
        if request is None or ready_at > now + KEEP_ALIVE_S:
            host.client.close()
        if request and max(ready_at, now) <= min(self._deadline, now + WORTH_WAITING_S):
            self._enter(host, ready_at)
        self._collect(host)

    def _enter(self, host: ActiveHost, turn_at: float) -> None:
        self._busy.add(host)
        heapq.heappush(self._schedule, (turn_at, next(self._tie_breaks), host))

    def _collect(self, host: ActiveHost) -> None:
        """Move a host's outcomes and finds to the spool, and its file requests to the hosts they are for."""
        queue = host.queue
        for entry in queue.outcomes:
            self._spool.add_outcome(entry)
        queue.outcomes.clear()
        found, queue.found = queue.found, []
        for entry in found:
            self._spool.add_outcome(entry, only_found=True)
        self._follow(found)
        while queue.files.relay.outbox:
            file_request = queue.files.relay.outbox.pop()
            if other := self._hosts.get(file_request.host):
                other.queue.receive(file_request, self._clock())
                self._save_hosts_soon()
                self._wake(other)
            else:
                host.outbox.append(file_request)

    def _start_what_is_due(self) -> None:
        while self._schedule and self._schedule[0][0] <= (now := self._clock()) and self._has_room():
            host = heapq.heappop(self._schedule)[2]
            queue, had_turn, host.has_turn = host.queue, host.has_turn, False
            request = queue.next_request(now)
            if request is None or queue.ready_at > now or now > self._deadline:  # its state changed while it rested
                self._release(host)
            elif host.address is None:
                self._pool.submit(partial(locate, host, request))
            elif (
                not had_turn
                and (at := self._limits.take_turn(queue.state, host.address, queue.least_delay_s, now)) > now
            ):
                host.has_turn = True
                self._enter(host, min(at, self._deadline + 0.001))
            else:
                queue.begin(request)
                request, host.lookup_s = replace(request, timeout_s=max(request.timeout_s - host.lookup_s, 0.01)), 0.0
                self._pool.submit(partial(download, host, request))

    def _release(self, host: ActiveHost) -> None:
        self._busy.discard(host)
        self._wake(host)

    def _take_results(self, wait_s: float) -> None:
        if done := self._pool.take(wait_s):
            self._record(done)
        for host, document, found in self._parser.results():
            if document.kind == Kind.PAGE and (url := normalize_url(document.url)):
                host.queue.parameters.observe(url, document)
            self._follow(found)
            self._parsing.remove(host)
            self._release(host)

    def _record(self, done: Done) -> None:
        host, request, reply, only_located = done
        if only_located and reply.error is None:
            host.address = reply.address or host.queue.state.host  # only the proxy may know it
            host.lookup_s = reply.ended_at - reply.started_at
            self._release(host)
            return
        if only_located:
            if host.queue.next_request(self._clock()) != request:  # a file request came in meanwhile
                self._release(host)
                return
            host.queue.begin(request)
        self._outages.observe(host.queue.state, reply)
        page = host.queue.record(request, reply)
        if page.kind == Kind.FEED and page.body and self._settings.forgotten:
            page.body = without_forgotten_items(page.body, page.url, forgotten(self._settings.forgotten))
            page.body_hash = xxhash.xxh3_128_hexdigest(page.body)
        self._spool.add_page(page)
        if page.http_status:
            self._progress.answers[str(page.http_status)] = self._progress.answers.get(str(page.http_status), 0) + 1
        self._progress.requests += 1
        has_body = page.kind in IN_FRONTIER and page.body is not None
        self._progress.pages += has_body and page.kind == Kind.PAGE and page.prior is None
        if host.queue.ready_at > reply.ended_at + 1.5 * host.saved_delay_s + GRACE_S:
            self._save_hosts_soon()
        self._collect(host)  # first, since a page may link to its own sitemap
        self._parser.add(page, host if has_body else None)
        if has_body:  # the host rests meanwhile, and its next request may be for one of this page's links
            self._parsing.add(host)
            self._unsaved.add(host)
            return
        if page.redirect_to:
            with containing_crashes(page.url):  # the parser's thread records such a crash in the page's document
                self._follow(self._redirects.found_in(read_page(page, self._settings).document))
        self._release(host)

    def _follow(self, found: Iterable[FrontierRow | FoundUrl]) -> None:
        for url in found:
            if (other := self._hosts.get(url.host)) and other.queue.urls.offer(url, self._links_per_host):
                self._wake(other)

    def _save_hosts_soon(self) -> None:
        """Bring the next save of host state forward, so that a crash cannot lose a Crawl-delay or a Retry-After."""
        self._save_hosts_at = min(self._save_hosts_at, self._clock() + POLL_S)

    def _save(self) -> None:
        now = self._clock()
        if self._spool.is_full:
            self._flush_at = now
        if now >= self._flush_at or (now >= self._save_hosts_at and not self._spool.is_saving_hosts):
            self._spool.save_hosts([Snapshot(0, host.queue.state, host.outbox) for host in self._unsaved])
            for host in self._unsaved:
                host.note_saved()
            self._unsaved.clear()
            self._save_hosts_at = now + self._spool.flush_s
        if now >= self._flush_at:
            self._spool.flush()
            self._flush_at = now + self._spool.flush_s
        progress, outages = self._progress, self._outages
        progress.busy_hosts, progress.outage = len(self._busy), outages.outage
        progress.answered_at, progress.unanswered_at = outages.answered_at, outages.unanswered_at
        if now >= self._report_at:
            self._progress.reports += 1
            self._spool.report(self._progress)
            self._report_at = now + self._spool.report_s

    def _abort_requests(self) -> None:
        """Abort the requests in flight. Their URLs stay queued, and their hosts rest as after any request."""
        scheduled = {host for _, _, host in self._schedule}
        for host in self._hosts.values():
            if host in self._busy and host not in scheduled and host not in self._parsing:
                host.client.abort()
                host.queue.cut_off(self._clock())
                self._unsaved.add(host)
            else:
                host.client.close()
        self._busy.clear()
        self._pool.close()
