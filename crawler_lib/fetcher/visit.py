"""One URL's way through a round: its redirects, its retries, and the rows that they leave."""

from dataclasses import dataclass, field, replace

import xxhash

from crawler_lib.fetcher.cookies import cookie_for, remember_cookies
from crawler_lib.fetcher.exchange import Reply
from crawler_lib.records.rows import Entry, Header, Page
from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.web import transitions
from crawler_lib.web.redirects import PERMANENT, REDIRECTS, Chain, judge_redirect, location_of
from crawler_lib.web.transitions import TOO_MANY_REQUESTS, Verdict
from crawler_lib.web.urls import host_of, normalize_url, url_key

FIRST_ROUND_TRIES = 3  # a URL that failed in an earlier round gets one


@dataclass(slots=True)
class Visit:
    entry: Entry
    chain: Chain = field(default_factory=Chain)
    tries: int = 0
    charged: bool = False

    @property
    def url(self) -> str:
        """The next URL to request. A chain that a round's end cut short goes on where it stood."""
        return self.entry.final_url or self.entry.request_url or self.entry.url

    @property
    def may_try_again(self) -> bool:
        failed_before = self.entry.attempts > self.charged
        return self.entry.status == Status.QUEUED and not failed_before and self.tries < FIRST_ROUND_TRIES

    def record(self, reply: Reply, error: str | None, page: Page, round_number: int) -> Verdict | None:
        """Moves the entry on and completes the page's row. None means a redirect to be followed at once."""
        entry = self.entry
        page.key_hi, page.key_lo, page.depth, page.redirects = *entry.key, entry.depth, entry.redirects
        self.entry = replace(entry, fetched_at=reply.ended_at, fetch_round=round_number, http_status=reply.http_status)
        if error or reply.http_status not in REDIRECTS:
            verdict = transitions.judge(reply.http_status, error)
        elif (followed := self._redirect(reply, page)) is None:
            return None
        else:
            verdict = followed
        self.tries += 1
        self.entry = transitions.after(self.entry, verdict, reply.ended_at, self.tries, self.charged)
        if verdict.status == Status.QUEUED:
            self.charged = self.charged or verdict.reason != TOO_MANY_REQUESTS
        elif verdict.status == Status.FETCHED:
            self.entry.etag, self.entry.last_modified = reply.header("etag"), reply.header("last-modified")
        return verdict

    def _redirect(self, reply: Reply, page: Page) -> Verdict | None:
        chain, entry, code = self.chain, self.entry, reply.http_status or 0
        chain.requests.add((page.url, cookie_for(chain, page.url)))
        chain.keys.add(entry.key)
        remember_cookies(chain, page.url, reply)
        target = location_of(reply.header("location"), page.url)
        verdict = judge_redirect(code, page.url, target, entry.redirects, chain, target and cookie_for(chain, target))
        if target is None or (verdict and verdict.status == Status.FAILED):
            return verdict
        entry.final_url = target
        if verdict:
            page.redirect_to = target
            return verdict
        normal = str(normalize_url(target))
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
    """A name that has had an address is not given up on one answer."""
    return Reason.DNS_FAILURE if reply.error == Reason.NO_SUCH_HOST and resolved_before else reply.error
