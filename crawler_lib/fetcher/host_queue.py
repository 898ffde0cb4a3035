"""One host's work in a round: which request comes next, and what each reply changes. It does no I/O."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from crawler_lib.fetcher.cookies import cookie_for
from crawler_lib.fetcher.exchange import Reply, Request
from crawler_lib.fetcher.host_clock import HostClock
from crawler_lib.fetcher.robots_desk import RobotsDesk, judge_robots
from crawler_lib.fetcher.tdm_desk import TdmDesk
from crawler_lib.fetcher.visit import Visit, error_of, page_row
from crawler_lib.records.rows import Entry, Errand, Page
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.records.work import Assignment
from crawler_lib.settings.model import Settings
from crawler_lib.web import pacing
from crawler_lib.web.budget import POSTPONED_SCORE, Budget, Wait, fold_yields
from crawler_lib.web.consent import site_signals
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.redirects import REDIRECTS, Chain
from crawler_lib.web.transitions import TOO_MANY_REQUESTS, Verdict, after, judge
from crawler_lib.web.urls import host_of, split_origin

MAX_FOLLOWED_WAITING = 2_000


class HostQueue:
    def __init__(
        self, work: Assignment, settings: Settings, round_number: int, now: float, chance: Callable[[], float]
    ) -> None:
        self.state = state = work.state
        state.yields, state.refused = fold_yields(state.yields), 0
        self.least_delay_s, self._timeout_s, self._max_pages = settings.for_host(state.host)
        self.outcomes: list[Entry] = []  # for the caller to take
        self.desk = RobotsDesk(state, now)
        self._tdm, self._forgotten = TdmDesk(state), forgotten(settings.forgotten)
        self._clock = HostClock(state, self.least_delay_s, chance)
        self._budget = Budget(state, work.entries, settings.trap_patience)
        self._visits = deque(map(Visit, work.entries))
        self._without_rules: list[Visit] = []
        self._known = None if work.known_keys is None or work.refusal else array("q", work.known_keys)
        self._followed: set[int] = set()
        self._refusal, self._max_depth, self._round = work.refusal, settings.max_depth, round_number
        self._pages = 0
        self._current: Visit | None = None
        self._tdm_origin = ""
        self._last_chain: tuple[str, Chain] | None = None
        errands, state.errands = state.errands, []
        for errand in errands:
            self.receive(errand, now)

    @property
    def ready_at(self) -> float:
        own_wait = self._visits[0].entry.next_fetch_at if self._visits and not self.state.errands else None
        return max(self._clock.ready_at, own_wait or 0)

    @property
    def follows_links(self) -> bool:
        return self._known is not None

    def __len__(self) -> int:
        return len(self._visits)

    def next_request(self, now: float) -> Request | None:
        """Settles the URLs that need no request, and returns the first one that does."""
        if self._refusal == Reason.DENIED:
            self.desk.refuse_errands(Reason.DENIED, now)
        while not self.state.errands:
            if not self._visits:
                return None
            visit = self._visits[0]
            origin, target = split_origin(visit.url)
            if refusal := self._refuse(visit, origin):
                self._pass_over(refusal, now)
            elif (robots := self.desk.rules(origin, now)) is None:
                if not self.desk.ask_for(origin, now):
                    self._without_rules.append(self._visits.popleft())
            elif not robots.allows(target):
                self._pass_over(Verdict(Status.BLOCKED, Reason.ROBOTS_TXT), now)
            elif (tdm_url := self._tdm.wanted(origin, now)) is None:
                return Request(visit.url, self._timeout_s, cookie=cookie_for(visit.chain, visit.url))
            elif self._may_ask_for_tdm(origin, tdm_url, now):
                return Request(tdm_url, self._timeout_s, kind="tdmrep")
        errand = self.state.errands[0]
        return Request(str(errand.url), self._timeout_s, kind="robots", cookie=self.desk.cookie(errand))

    def begin(self, request: Request) -> Entry | None:
        """Notes that the request from `next_request` is going out, and returns the entry that it is for."""
        self._current = self._visits.popleft() if request.kind == "page" else None
        if request.kind == "tdmrep":
            self._tdm_origin = split_origin(self._visits[0].url)[0]
        return self._current.entry if self._current else None

    def record(self, request: Request, reply: Reply) -> Page:
        error = error_of(reply, resolved_before=self.state.address is not None)
        page = page_row(request.url, request.kind, reply)
        self.state.address = reply.address or self.state.address
        if request.kind == "tdmrep":
            verdict = judge(reply.http_status, error)
            if failed := verdict.status == Status.QUEUED:
                self._clock.failed(verdict.reason)
        elif self._current is None:
            failed = self._record_robots(reply, error)
        else:
            failed = self._record_page(self._current, reply, error, page)
        self._clock.rest_after(reply, self.desk.crawl_delay_s, failed)
        if request.kind == "tdmrep":
            self._tdm.record(self._tdm_origin, request.url, reply, failed)
        return page

    def cut_off(self, now: float) -> None:
        """The request in flight was abandoned."""
        self._clock.hold(now, max(self.state.delay_s or 0, self.least_delay_s))

    def offer(self, entry: Entry) -> bool:
        """Takes a newly found URL into this round, unless the frontier has it or might."""
        known, key = self._known, entry.key_hi
        if known is None or key in self._followed or len(self._visits) >= MAX_FOLLOWED_WAITING:
            return False
        if (place := bisect_left(known, key)) < len(known) and known[place] == key:
            return False
        if self._budget.check(entry, self._pages):
            return False
        self._followed.add(key)
        if self._last_chain and self._last_chain[0] == entry.found_on:  # a redirect's cookies go on to its target
            self._visits.appendleft(Visit(entry, self._last_chain[1]))
        else:
            self._visits.append(Visit(entry))
        return True

    def receive(self, errand: Errand, now: float) -> None:
        self.desk.receive(errand, now)
        if errand.url:
            return
        self._call_back_waiting()
        if errand.error:
            self._clock.failed(errand.error)
            self._clock.hold(now, pacing.host_wait_s(self.state.failures))
        else:
            self.state.delay_s = pacing.delay_s(self.least_delay_s, self.desk.crawl_delay_s, self.state.latency_s)
            self._clock.hold(self.state.last_request_at or 0, self.state.delay_s)

    def _call_back_waiting(self) -> None:
        self._visits.extend(self._without_rules)
        self._without_rules.clear()

    def _may_ask_for_tdm(self, origin: str, url: str, now: float) -> bool:
        """robots.txt holds for this file too. A redirect may have led to another origin, which has its own."""
        its_origin, target = split_origin(url)
        robots = self.desk.rules(its_origin, now)
        if robots and robots.allows(target):
            return True
        if robots:
            self._tdm.keep(origin, "", now)
        elif self._tdm.note_failure(origin, now, tries=3):  # those rules may never come
            self.desk.ask_for(its_origin, now)
        return False

    def _refuse(self, visit: Visit, origin: str) -> Verdict | Wait | None:
        entry = visit.entry
        reason: str | Wait | None
        if self._forgotten.covers(visit.url):
            reason = Reason.FORGOTTEN
        elif self._refusal:
            reason = self._refusal
        elif entry.reason == Reason.MIRROR:  # from the plan
            reason = Reason.MIRROR
        elif entry.depth > self._max_depth:
            reason = Reason.TOO_DEEP
        elif self._max_pages is not None and self.state.pages + self._pages >= self._max_pages:
            reason = Reason.HOST_PAGE_LIMIT
        else:
            reason = self._budget.check(entry, self._pages)
        if isinstance(reason, str):
            return Verdict(Status.SKIPPED, reason)
        return reason or self.desk.unreachable.get(origin)

    def _pass_over(self, refusal: Verdict | Wait, now: float) -> None:
        entry = self._visits.popleft().entry
        if isinstance(refusal, Verdict):
            self.outcomes.append(after(entry, refusal, now, tries=1, charged=False))
        elif refusal is Wait.BEHIND_THE_REST and entry.score != POSTPONED_SCORE:
            self.outcomes.append(replace(entry, score=POSTPONED_SCORE))
        else:
            return
        self.state.refused += 1

    def _record_robots(self, reply: Reply, error: str | None) -> bool:
        origin, verdict = self.state.errands[0].origin, judge_robots(reply, error)
        ours = host_of(origin) == self.state.host
        self.desk.record(reply, verdict)
        self._call_back_waiting()
        if verdict.status != Status.QUEUED:
            if reply.http_status not in REDIRECTS:
                self._clock.succeeded()
            return False
        served_before = self.state.pages + self._pages > 0
        if served_before and reply.http_status is None and ours and not self.desk.has_answered(origin):
            # A stray link to a closed port of a healthy host. Its URLs are charged, so that they end.
            self.desk.unreachable[origin] = verdict
            return False
        self._clock.failed(verdict.reason)
        # The host's other origins may be well, so they go first.
        self._visits = deque(sorted(self._visits, key=lambda visit: visit.url.startswith(f"{origin}/")))
        return True

    def _record_page(self, visit: Visit, reply: Reply, error: str | None, page: Page) -> bool:
        origin, target = split_origin(page.url)
        page.signals = site_signals(self.desk.last_rules(origin), self._tdm.rules(origin), target)
        verdict = visit.record(reply, error, page, self._round)
        self.outcomes.append(visit.entry)
        self._last_chain = (page.url, visit.chain) if page.redirect_to and visit.chain.cookies else None
        if verdict is None:
            self._visits.appendleft(visit)
        elif verdict.status == Status.QUEUED:
            could_be_the_page = self.state.pages + self._pages > 0 and verdict.reason != TOO_MANY_REQUESTS
            self._clock.failed(verdict.reason, visit.entry.url if could_be_the_page else None)
            if visit.may_try_again:
                self._visits.append(visit)
            return True
        else:
            self._clock.succeeded()
            self._pages += verdict.status == Status.FETCHED
        return False
