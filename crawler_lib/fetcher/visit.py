"""One URL's way through a round: its redirects, its retries, and the rows that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import xxhash

from crawler_lib.fetcher.http.cookies import cookie_for, cookie_headers, remember_cookies
from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.records.rows import FrontierRow, Header, Page
from crawler_lib.records.vocabulary import Kind, Reason, Source, Status, Via
from crawler_lib.web import revisits, transitions
from crawler_lib.web.listings import may_be_a_page
from crawler_lib.web.redirects import PERMANENT, REDIRECTS, Chain, is_bounce, judge_redirect
from crawler_lib.web.rsl import LicenseLink
from crawler_lib.web.status import Event, Verdict, verdict_for
from crawler_lib.web.transitions import TOO_MANY_REQUESTS
from crawler_lib.web.urls import host_of, normalize_url, url_key

FIRST_ROUND_TRIES = 3  # a URL that failed in an earlier round gets one
_UNSETTLED = (Status.QUEUED, Status.FAILED)


@dataclass(slots=True)
class Visit:
    entry: FrontierRow
    chain: Chain = field(default_factory=Chain)
    tries: int = 0
    charged: bool = False
    logged_in_again: bool = False
    licenses: Sequence[LicenseLink] = ()  # that an answer named, and that have to be read before it is taken

    @property
    def url(self) -> str:
        """The next URL to request. A chain that a round's end cut short goes on where it stood."""
        return self.entry.final_url or self.entry.request_url or self.entry.url

    @property
    def may_try_again(self) -> bool:
        failed_before = self.entry.attempts > self.charged
        return self.entry.status == Status.QUEUED and not failed_before and self.tries < FIRST_ROUND_TRIES

    def request(self, timeout_s: float, is_wanted_as_page: bool) -> Request:
        entry = self.entry
        any_kind = entry.depth == 0 if entry.kind == Kind.PAGE else is_wanted_as_page and may_be_a_page(entry.url)
        headers = (*cookie_headers(self.chain, self.url), *revisits.conditions(entry))
        return Request(self.url, timeout_s, entry.kind, headers, any_kind=any_kind)

    def record(self, reply: Reply, error: str | None, page: Page, round_number: int) -> Verdict | None:
        """Update the entry and the page's row from a reply. None means that another request follows at once."""
        entry = self.entry
        page.key_hi, page.key_lo, page.depth, page.redirects = *entry.key, entry.depth, entry.redirects
        page.found_via, page.rank, page.seed_key = entry.found_via, entry.rank, entry.seed_key
        self.entry = replace(entry, fetched_at=reply.ended_at, fetch_round=round_number, http_status=reply.http_status)
        self.entry.skipped_type = reply.media_type if error == Reason.NOT_HTML else None
        if (verdict := self._judge(reply, error, page)) is None:
            return None
        self.tries += 1
        if verdict.status == Status.REDIRECTED:
            revisits.note_move(entry, page)
        self.entry = transitions.apply_fetch_result(self.entry, verdict, reply.ended_at, self.tries, self.charged)
        if verdict.status == Status.QUEUED:
            self.charged = self.charged or verdict.reason != TOO_MANY_REQUESTS
        elif verdict.status == Status.REDIRECTED:
            self.entry.read_round = round_number
        elif verdict.status in (Status.FETCHED, Status.PARSED):
            self._note_copy(reply, page, unchanged=verdict.status == Status.PARSED)
        if entry.found_via == Via.GUESS and self.entry.status in _UNSETTLED and not self.may_try_again:
            self.entry = transitions.with_verdict(
                self.entry, verdict_for(str(verdict.reason), last_try=True, guessed=True)
            )
        return verdict

    def _judge(self, reply: Reply, error: str | None, page: Page) -> Verdict | None:
        entry = self.entry
        if not error and reply.http_status in REDIRECTS:
            return self._redirect(reply, page)
        verdict = transitions.judge(reply.http_status, error)
        not_modified = not error and reply.http_status == revisits.NOT_MODIFIED and revisits.conditions(entry)
        if (not_modified or verdict.status == Status.FETCHED) and revisits.is_unchanged(entry, page):
            return verdict_for(Event.PARSED if entry.text_hash or entry.kind != Kind.PAGE else Reason.NO_TEXT)
        if not_modified:  # under new terms, which only a new document can record
            entry.etag = entry.last_modified = None
            return None
        return verdict

    def _note_copy(self, reply: Reply, page: Page, unchanged: bool) -> None:
        entry = self.entry
        entry.not_modified = (entry.not_modified or 0) + 1 if page.body is None else None
        if page.body is not None:
            entry.etag, entry.last_modified = (
                revisits.validator(entry, reply.header(name)) for name in ("etag", "last-modified")
            )
        if unchanged:
            if entry.has_site_files is False:
                entry.has_site_files = True
            page.source, page.body, page.body_hash = Source.STORE, None, entry.body_hash
            return
        revisits.note_new_copy(entry, page)

    def _redirect(self, reply: Reply, page: Page) -> Verdict | None:
        chain, entry, code = self.chain, self.entry, reply.http_status or 0
        if not page.restricted:  # there the cookies are the login's, so the same request again may well get further
            chain.requests.add((page.url, cookie_for(chain, page.url)))
        chain.keys.add(entry.key)
        remember_cookies(chain, page.url, reply)
        target = reply.location(page.url)
        cookie = target and cookie_for(chain, target)
        if target and entry.found_via == Via.REDIRECT and not chain.bounces:
            chain.bounces = is_bounce(target, entry.found_on, entry.redirects, cookie)
        verdict = judge_redirect(code, page.url, target, entry.redirects, chain, cookie)
        if target is None or (verdict and verdict.status == Status.FAILED):
            return verdict
        normal = str(normalize_url(target))
        if verdict:
            entry.final_url, page.redirect_to = normal, target
            return verdict
        entry.final_url = target
        if code in PERMANENT and not chain.temporary and url_key(normal) == entry.key:
            entry.url, entry.scheme = normal, normal.partition(":")[0]
        chain.temporary = chain.temporary or code not in PERMANENT
        entry.redirects += 1
        return None


def page_row(url: str, kind: str, reply: Reply) -> Page:
    return Page(
        url=url,
        host=host_of(url),
        kind=kind,
        fetched_at=reply.ended_at,
        elapsed_s=reply.ended_at - reply.started_at,
        address=reply.address,
        http_status=reply.http_status,
        # A cookie is a credential.
        headers=[Header(field.name, "(removed)") if field.name == "set-cookie" else field for field in reply.headers],
        error=reply.error,
        detail=reply.detail,
        body_hash=None if reply.body is None else xxhash.xxh3_128_hexdigest(reply.body),
        body=reply.body,
    )


def error_of(reply: Reply, resolved_before: bool) -> str | None:
    """A reply's error. `no_such_host` counts as temporary for a name that has resolved before."""
    return Reason.DNS_FAILURE if reply.error == Reason.NO_SUCH_HOST and resolved_before else reply.error
