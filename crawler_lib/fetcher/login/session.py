"""The session with one origin of the `access` setting: its headers, its form login and its cookies.

A session lives in memory for one round.
"""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from crawler_lib.decoding import decode_page, encode_as
from crawler_lib.fetcher.http.cookies import cookie_headers, remember_cookies
from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.fetcher.login.form import login_form
from crawler_lib.fetcher.login.redaction import Redactor
from crawler_lib.logs import log
from crawler_lib.records.rows import Header
from crawler_lib.records.vocabulary import Kind
from crawler_lib.settings.access import Credentials
from crawler_lib.web.redirects import MAX_HOPS, Chain
from crawler_lib.web.robots import Robots
from crawler_lib.web.urls import resolve, split_origin

MAX_FAILED_LOGINS = 3
_LOGOUT = re.compile(r"(?<![a-z])(?:log|sign)[_-]?(?:out|off)(?![a-z-])", re.IGNORECASE)


class Login:
    def __init__(self, origin: str, credentials: Credentials) -> None:
        self._origin, self._credentials = origin, credentials
        self.redactor = Redactor(credentials.secrets)
        self._failed_logins = 0
        self.failure: str | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._session, self._hops, self._posted = Chain(), 0, False
        self._next_url = self._credentials.login_url
        self._form: bytes | None = None

    def headers(self, url: str) -> list[Header]:
        """The headers for a request.

        In the one Cookie header, the session's cookies replace the user's of the same name.
        """
        given = [Header(*header) for header in self._credentials.headers.items()]
        lines = [value for name, value in (*given, *cookie_headers(self._session, url)) if name.lower() == "cookie"]
        cookies = {pair.partition("=")[0]: pair for line in lines for pair in map(str.strip, line.split(";")) if pair}
        others = [header for header in given if header.name.lower() != "cookie"]
        return others + [Header("Cookie", "; ".join(cookies.values()))] * bool(cookies)

    def wanted(self, robots: Robots, timeout_s: float, has_time: bool) -> Request | None:
        """The next step of the login. None when it is over, and `failure` then says whether it went wrong."""
        if self._next_url and not has_time:
            self._end("the host's delay leaves no time for a login and a page in one round")
        if self._next_url and not robots.allows(split_origin(self._next_url)[1]):
            self._end(None if self._posted else "robots.txt closes the login page")
        return Request(self._next_url, timeout_s, Kind.LOGIN, form=self._form) if self._next_url else None

    def record(self, request: Request, reply: Reply, failed: bool) -> None:
        """Takes the reply to a step. After a failure that may pass, the login starts over."""
        self._posted, self._form = self._posted or request.form is not None, None
        html, charset = decode_page(reply.body or b"", reply.header("content-type"), request.url)
        form = login_form(html, set(self._credentials.form))
        if failed:
            self._start_over()
        elif target := reply.location(request.url):
            self._hops += 1
            if self._is_ours(target) and self._hops <= MAX_HOPS:
                self._next_url = target
            else:
                self._end(None if self._posted else "the login page redirects to another origin, or without end")
        elif reply.error or ((reply.http_status or 0) >= 400 and (request.form or not self._posted)):
            self._end(f"the login was answered with {reply.error or reply.http_status}")
        elif self._posted:
            self._end("the site showed its login form again" if form else None)
        elif not form:
            self._end("the login page has no form with a password field")
        elif not self._is_ours(action := resolve(form.action, request.url) or ""):
            self._end("the login form goes to another origin")
        else:
            # A browser sends a form in the charset of its page.
            fields = {
                encode_as(name, charset): encode_as(value, charset)
                for name, value in (form.hidden | self._credentials.form).items()
            }
            self._next_url, self._form = action, urlencode(fields).encode()

    def take_cookies(self, url: str, reply: Reply) -> None:
        remember_cookies(self._session, url, reply)
        self.redactor.note_cookies(cookie.value or "" for cookie in self._session.cookies or ())

    def would_end_session(self, url: str) -> bool:
        return bool(_LOGOUT.search(split_origin(url)[1]))

    def asks_for_login(self, url: str, reply: Reply) -> bool:
        """Whether the site asks for a login in place of this page."""
        if not (login_url := self._credentials.login_url):
            return False
        target, login = urlsplit(reply.location(url) or ""), urlsplit(login_url)
        to_login = target[:3] == login[:3] and set(parse_qsl(login.query)) <= set(parse_qsl(target.query))
        if reply.http_status == 401 or to_login:
            return True
        self._failed_logins = 0
        return False

    def renew(self) -> bool:
        """Start the login again. Returns False if doing so has already failed too often."""
        self._failed_logins += 1
        if worth_it := self._failed_logins <= MAX_FAILED_LOGINS:
            self._start_over()
        return worth_it

    def _end(self, failure: str | None) -> None:
        self._next_url, self.failure = None, failure
        log.info("The login at %s %s.", self._origin, f"failed: {failure}" if failure else "succeeded")

    def _is_ours(self, url: str) -> bool:
        return url.startswith(f"{self._origin}/")
