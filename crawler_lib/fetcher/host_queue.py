"""One host's work in a round: which request comes next, and what each reply changes. It does no I/O."""

import logging
from collections.abc import Callable
from dataclasses import replace
from http.cookiejar import CookieJar

from crawler_lib.crashes import containing_crashes
from crawler_lib.fetcher.admission import Admission
from crawler_lib.fetcher.host_clock import HostClock
from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.fetcher.login.session import Login
from crawler_lib.fetcher.site_files.files import SiteFiles
from crawler_lib.fetcher.site_files.robots_cache import judge_robots
from crawler_lib.fetcher.url_queue import UrlQueue
from crawler_lib.fetcher.visit import Visit, error_of, page_row
from crawler_lib.logs import log
from crawler_lib.records.hosts import FileRequest
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.records.vocabulary import IN_FRONTIER, Kind, Reason, Status, Via
from crawler_lib.records.work import Assignment
from crawler_lib.settings.access import Keyring
from crawler_lib.settings.model import Settings
from crawler_lib.web import pacing
from crawler_lib.web.bare_seeds import with_other_scheme, www_twin
from crawler_lib.web.budget import POSTPONED_SCORE, Wait, fold_yields
from crawler_lib.web.discovery import new_entry, sitemaps_of
from crawler_lib.web.redirects import REDIRECTS
from crawler_lib.web.rsl import licenses_in, licenses_named_by
from crawler_lib.web.status import Verdict, verdict_for
from crawler_lib.web.transitions import TOO_MANY_REQUESTS, apply_fetch_result, judge
from crawler_lib.web.urls import host_of, split_origin

REQUESTS_TO_LOG_IN = 6  # with their jitter, and the first page


class HostQueue:
    def __init__(
        self,
        work: Assignment,
        settings: Settings,
        keyring: Keyring,
        round_number: int,
        now: float,
        chance: Callable[[], float],
    ) -> None:
        self.state = state = work.state
        state.yields, state.refused = fold_yields(state.yields), 0
        self.least_delay_s, self._timeout_s, _ = settings.for_host(state.host)
        # For the caller to take
        self.outcomes: list[FrontierRow] = []
        self.found: list[FrontierRow] = []  # such as sitemaps
        self.files = SiteFiles(state, settings.ca_file, now)
        self.robots = self.files.robots
        self._cookies = CookieJar()  # for a host that shows no page without them
        self._logins = {
            name: Login(name, keys) for name, keys in keyring.origins.items() if host_of(name) == state.host
        }
        self._clock = HostClock(state, self.least_delay_s, chance)
        self._admission = Admission(work, settings)
        self.parameters = self._admission.parameters
        self.urls = UrlQueue(work, self._admission, settings.order == "depth-first")
        self._without_rules: list[Visit] = []
        self._settings, self._round, self._is_denied = settings, round_number, work.refusal == Reason.DENIED
        self._named_sitemaps: set[str] = set()  # origins
        self._current: Visit | None = None
        self._logged: set[str | None] = set()
        queued, state.errands = state.errands, []
        for file_request in queued:
            self.receive(file_request, now)

    @property
    def ready_at(self) -> float:
        visits = self.urls.visits
        own_wait = visits[0].entry.next_fetch_at if visits and not self.state.errands else None
        return max(self._clock.ready_at, own_wait or 0)

    def next_request(self, now: float) -> Request | None:
        """Settles the URLs that need no request, and returns the first one that does."""
        request = self._next_request(now)
        request = replace(request, issuers=self.files.issuers) if request and self.state.issuers else request
        login = request and self._login_at(request.url)
        if request and login:
            return replace(request, headers=(*request.headers, *login.headers(request.url)))
        return request

    def begin(self, request: Request) -> None:
        """Notes that the request from `next_request` is going out."""
        self._current = self.urls.visits.popleft() if request.kind in IN_FRONTIER else None

    def record(self, request: Request, reply: Reply) -> Page:
        """Take in a reply, and return its row. One that crashes our rules is taken in as a failure."""
        errands = list(self.state.errands)
        with containing_crashes(request.url) as crash:
            return self._record(request, reply)
        self.state.errands = errands
        return self._record(request, reply.crashed(str(crash.traceback)))

    def _record(self, request: Request, reply: Reply) -> Page:
        if login := self._login_at(request.url):
            login.take_cookies(request.url, reply)
            if self._current:  # robots.txt and the login's own pages have to be read as they are
                login.redactor.clean(reply)
        error = error_of(reply, resolved_before=self.state.address is not None)
        page = page_row(request.url, reply.kind or request.kind, reply)
        self.state.address = reply.address or self.state.address
        verdict, failed = judge(reply.http_status, error), False
        if is_to_be_repeated := self.files.note_short_chain(request.url, reply):
            self.urls.visits.extendleft([self._current] if self._current else [])
        elif self._current:
            failed = self._record_visit(self._current, reply, error, page)
        elif request.kind == Kind.ROBOTS:
            failed = self._record_robots(reply, error)
        elif failed := verdict.status == Status.QUEUED:
            self._clock.failed(verdict.reason)
        self._clock.rest_after(reply, self.robots.crawl_delay_s, failed)
        if request.kind in (Kind.TDMREP, Kind.LICENSE, Kind.ISSUER) and not is_to_be_repeated:
            self.files.record(reply, verdict)
            self._requeue_waiting()
        elif login and request.kind == Kind.LOGIN and not is_to_be_repeated:
            login.record(request, reply, failed)
            page.body, page.body_hash, page.detail = None, None, login.failure or page.detail
        if login and not self._current:
            login.redactor.clean(page)
        return page

    def cut_off(self, now: float) -> None:
        """Rest the host after its request in flight was aborted."""
        self._clock.hold(now, max(self.state.delay_s or 0, self.least_delay_s))

    def receive(self, file_request: FileRequest, now: float) -> None:
        self.files.relay.receive(file_request, now)
        if file_request.url:
            return
        self._requeue_waiting()
        if file_request.kind:
            return
        if file_request.error:
            self._clock.failed(file_request.error)
            self._clock.hold(now, pacing.host_wait_s(self.state.failures))
        else:
            self.state.delay_s = pacing.delay_s(self.least_delay_s, self.robots.crawl_delay_s, self.state.latency_s)
            self._clock.hold(self.state.last_request_at or 0, self.state.delay_s)

    def _next_request(self, now: float) -> Request | None:
        """Choose the next request.

        An origin's robots.txt comes first, then any login, then its tdmrep.json and licences, and then its pages.
        """
        files = self.files
        if self._is_denied:
            files.refuse_requests(Reason.DENIED, now)
        while not (request := files.next_request(self._timeout_s, now)) and (visit := self.urls.first()):
            origin, target = split_origin(visit.url)
            login = self._logins.get(origin)
            if refusal := self._refuse(visit, origin):
                self._skip_first(refusal, now)
            elif not files.has_chain(origin, now) or (robots := files.rules(origin, now)) is None:
                self._wait_for_files()
            elif not robots.allows(target):
                self._name_sitemaps(origin, visit.entry)
                self._skip_first(verdict_for(Reason.ROBOTS_TXT), now)
            elif login and (step := login.wanted(robots, self._timeout_s, self._has_time_to_log_in)):
                return step
            elif login and login.failure:
                self._skip_first(verdict_for(Reason.LOGIN_FAILED), now)
            elif not files.has_terms(origin, (url for _, url in (*licenses_in(robots, origin), *visit.licenses)), now):
                self._wait_for_files()
            else:
                if self.state.needs_cookies:
                    visit.chain.cookies, visit.chain.bounces = self._cookies, True
                is_wanted = not self._admission.aim_refusal(visit.entry, visit.url, Kind.PAGE)
                return visit.request(self._timeout_s, is_wanted)
        return request

    def _wait_for_files(self) -> None:
        """Set the first visit aside, unless this host is about to request what it lacks."""
        if not self.state.errands:
            self._without_rules.append(self.urls.visits.popleft())

    @property
    def _has_time_to_log_in(self) -> bool:
        return (self.state.delay_s or 0) < min(pacing.WORTH_WAITING_S, self._settings.round_s / REQUESTS_TO_LOG_IN)

    def _login_at(self, url: str) -> Login | None:
        return self._logins.get(split_origin(url)[0]) if self._logins else None

    def _requeue_waiting(self) -> None:
        self.urls.visits.extend(self._without_rules)
        self._without_rules.clear()

    def _refuse(self, visit: Visit, origin: str) -> Verdict | Wait | None:
        reason = self._admission.refusal(visit.entry, visit.url)
        if (login := self._logins.get(origin)) and login.would_end_session(visit.url):
            reason = reason or Reason.ENDS_SESSION
        if isinstance(reason, str):
            return verdict_for(reason)
        return reason or self.robots.unreachable.get(origin)

    def _skip_first(self, refusal: Verdict | Wait, now: float) -> None:
        entry = self.urls.visits.popleft().entry
        if isinstance(refusal, Verdict):
            self.outcomes.append(apply_fetch_result(entry, refusal, now, tries=1, charged=False))
            self._log_refusal(entry, refusal.reason)
            if refusal.reason == Reason.IGNORED_PARAMETER and (url := self.parameters.stands_for(entry)):
                found = new_entry(url, None, entry.depth, Via.LINK, entry.found_on)
                self.found.append(replace(found, seed_key=entry.seed_key))
        elif refusal is Wait.BEHIND_THE_REST and entry.score != POSTPONED_SCORE:
            self.outcomes.append(replace(entry, score=POSTPONED_SCORE))
            self._log_refusal(entry, "postponed as a possible trap")
        else:
            return
        self.state.refused += 1

    def _log_refusal(self, entry: FrontierRow, reason: str | None) -> None:
        """The host's first URL for each reason in a round is logged at INFO, and the others at DEBUG."""
        level = logging.DEBUG if reason in self._logged else logging.INFO
        self._logged.add(reason)
        log.log(level, "%s gets no request (%s).", entry.url, reason)

    def _name_sitemaps(self, origin: str, entry: FrontierRow) -> None:
        if entry.kind == Kind.PAGE and origin not in self._named_sitemaps:
            self._named_sitemaps.add(origin)
            self.found += sitemaps_of(origin, self.robots.last_rules(origin), entry, self._settings)

    def _record_robots(self, reply: Reply, error: str | None) -> bool:
        origin, verdict = self.state.errands[0].origin, judge_robots(reply, error)
        ours = host_of(origin) == self.state.host
        self.files.record(reply, verdict)
        self._requeue_waiting()
        is_silent = reply.http_status is None and ours and not self.robots.has_answered(origin)
        if is_silent and not (reply.outage or reply.refused_by_proxy) and self._try_other_addresses(origin, error):
            return False
        if verdict.status != Status.QUEUED:
            if reply.http_status not in REDIRECTS:
                self._clock.succeeded()
            return False
        if self._admission.has_served and is_silent:
            # A stray link to a closed port of a healthy host. Its URLs are charged, so that they end.
            self.robots.unreachable[origin] = verdict
            return False
        log.info("The robots.txt of %s cannot be read (%s), so its URLs wait.", origin, verdict.reason)
        self._clock.failed(verdict.reason)
        self.urls.move_to_back(origin)  # the host's other origins may be well
        return True

    def _try_other_addresses(self, origin: str, error: str | None) -> bool:
        """Point the bare seeds of an origin that never answered elsewhere. Returns whether http is now to be tried."""
        visits = [one for one in self.urls.visits if one.entry.bare and one.url.startswith(f"{origin}/")]
        if error == Reason.ADDRESS_NOT_ALLOWED:
            return False
        tries_http = origin.startswith("https:") and error != Reason.NO_SUCH_HOST
        for visit in visits:
            if error != Reason.NO_SUCH_HOST:
                visit.entry = with_other_scheme(visit.entry)
                self.outcomes.append(visit.entry)
            if not tries_http and (twin := www_twin(visit.entry)):
                self.found.append(twin)
        return tries_http and bool(visits)

    def _record_visit(self, visit: Visit, reply: Reply, error: str | None, page: Page) -> bool:
        (origin, target), urls = split_origin(page.url), self.urls
        login = self._logins.get(origin)
        if login and login.asks_for_login(page.url, reply):
            if not visit.logged_in_again and login.renew():
                visit.logged_in_again = True
                urls.visits.appendleft(visit)
                return False
            error = page.error = Reason.LOGIN_FAILED
        page.restricted = login is not None
        page.included = bool(visit.entry.text_hash) or self._admission.includes(page.url)
        own_licenses = licenses_named_by(page)
        if not visit.licenses and self.files.lacks_licenses((url for _, url in own_licenses), reply.ended_at):
            visit.licenses, page.body, page.body_hash, page.detail = own_licenses, None, None, "its licence comes first"
            urls.visits.appendleft(visit)
            return False
        licenses = [*licenses_in(self.robots.last_rules(origin), origin), *own_licenses]
        page.signals = self.files.signals(origin, target, licenses)
        verdict = visit.record(reply, error, page, self._round)
        self.outcomes.append(visit.entry)
        if verdict:
            level = logging.INFO if visit.entry.status == Status.FAILED else logging.DEBUG
            log.log(level, "%s is %s (%s).", visit.entry.url, visit.entry.status, verdict.reason or reply.http_status)
        urls.last_redirect = (page.url, visit.chain) if page.redirect_to and visit.chain.cookies else None
        if verdict is None:
            urls.visits.appendleft(visit)
        elif verdict.status == Status.QUEUED:
            could_be_the_page = self._admission.has_served and verdict.reason != TOO_MANY_REQUESTS
            self._clock.failed(verdict.reason, visit.entry.url if could_be_the_page else None)
            if visit.may_try_again:
                urls.visits.append(visit)
            return True
        else:
            self._clock.succeeded()
            if verdict.status in (Status.FETCHED, Status.PARSED):
                self._admission.count(visit.entry)
                if visit.chain.bounces and visit.chain.cookies:
                    self.state.needs_cookies, self._cookies = True, visit.chain.cookies
            if verdict.status != Status.REDIRECTED:
                self._name_sitemaps(origin, visit.entry)
        return False
