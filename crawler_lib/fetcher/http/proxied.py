"""A host's adapter that goes through an HTTP proxy, and tells the proxy's faults from the site's.

A proxy that cannot be reached, or that refuses us, is our own outage. One that works, and says that it cannot reach
the site, reports the site's failure.
"""

import contextlib
import http.client
import re
import socket
import time
from collections.abc import Mapping
from typing import Any

from requests import PreparedRequest, Response
from urllib3 import HTTPConnectionPool

from crawler_lib.fetcher.http.connections import MAX_ADDRESSES, HostAdapter
from crawler_lib.fetcher.http.messages import FetchError, ProxyRefusalError
from crawler_lib.fetcher.http.resolver import QUERY_S, Resolver
from crawler_lib.fetcher.http.response import LenientResponse, time_left_s
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.proxy import Proxy
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.domains import has_public_suffix

CHECK_S = 5.0
TRUST_S = 0.5  # so that many hosts which fail at once cost one check
_FAILING = (429, 502, 503, 504)
_WORKS_UNTIL: dict[str, float] = {}
# Over http, a proxy may answer from its cache. These make it ask the site.
_NOT_FROM_CACHE = {"Cache-Control": "no-cache", "Pragma": "no-cache"}
# By these, commercial proxies mark an error of their own.
_ERROR_HEADERS = ("x-brd-err-code", "x-brd-error", "x-luminati-error", "x-error-description", "x-crawlera-error")
_PROXY_STATUS_ERROR = re.compile(r";\s*error\s*=")  # RFC 9209


class ProxiedAdapter(HostAdapter):
    def __init__(self, proxy: Proxy, host: str, resolver: Resolver, rule: AddressRule, ca_file: str | None) -> None:
        super().__init__(host, resolver, rule, ca_file)
        self._proxy, self._is_located, self._tunnels = proxy, False, False

    def locate(self) -> str | None:
        """As without a proxy. But a public name that our DNS does not know is left to the proxy, and gives None."""
        if not self._is_located:
            try:
                self.address = self._allowed_addresses(min(time_left_s(self.deadline) / 2, QUERY_S))[0]
            except FetchError as error:
                is_public = self._rule.allows_public and has_public_suffix(self._host)
                if error.reason == Reason.ADDRESS_NOT_ALLOWED or not is_public:
                    raise
            self._is_located = True
        return self.address

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        self._tunnels = str(request.url).startswith("https:")
        if not self._tunnels:
            # tinyproxy passes a connection's second request on unread, so the site would get our password.
            self.close()
            request.headers.update(self._proxy.headers | _NOT_FROM_CACHE | {"Connection": "close"})
        try:
            response = super().send(request, *arguments, **options)
        except (OSError, http.client.HTTPException):
            self._require_a_working_proxy()
            raise
        if not self._tunnels and _is_the_proxys_own(response.status_code, response.headers):
            response.close()
            raise self._refusal(response.status_code)
        if not self._tunnels and response.status_code in _FAILING and "via" not in response.headers:
            self._require_a_working_proxy()
        return response

    def get_connection_with_tls_context(self, request: PreparedRequest, *_: Any, **__: Any) -> HTTPConnectionPool:
        pool = super().get_connection_with_tls_context(request)
        self.target = self.target if self._tunnels else str(request.url)
        return pool

    def connect(self, port: int) -> "socket.socket":
        self.locate()
        sock = self._connect_to_proxy()
        if self._tunnels:
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(sock.close)
                authority = f"{self._host}:{port}"
                if (status := self._ask(sock, f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}")) >= 300:
                    raise self._refusal(status)
                sock.settimeout(time_left_s(self.deadline))
                on_failure.pop_all()
        return sock

    def _connect_to_proxy(self) -> "socket.socket":
        try:
            addresses = self._resolver.addresses(self._proxy.host, time_left_s(self.deadline))
            return self._connect_to_any(addresses[:MAX_ADDRESSES], self._proxy.port)[0]
        except FetchError as error:
            raise self._outage(f"cannot be reached ({error.detail or error.reason})") from None

    def _ask(self, sock: "socket.socket", head: str) -> int:
        """Send the proxy a request of our own, and return the status of its answer."""
        fields = "".join(f"{name}: {value}\r\n" for name, value in self._proxy.headers.items())
        sock.sendall(f"{head}\r\n{fields}\r\n".encode())
        with LenientResponse(sock, deadline=self.deadline) as answer:
            answer.begin()
        return answer.status

    def _refusal(self, status: int) -> FetchError:
        if status in (401, 407):
            return self._outage(f"refuses our user or password ({status})")
        self._require_a_working_proxy()
        if status >= 500:
            return FetchError(Reason.UNREACHABLE, f"the proxy cannot reach it ({status})")
        advice = "if that is its policy, put the host in `block`"
        return ProxyRefusalError(
            Reason.UNREACHABLE, f"the proxy at {self._proxy} refuses {self._host} ({status}; {advice})"
        )

    def _require_a_working_proxy(self) -> None:
        """Tell the proxy's failure from the site's, by a request for no site. A working one answers 400 or so."""
        if self.aborted or time.monotonic() < _WORKS_UNTIL.get(str(self._proxy), 0):
            return
        self.deadline = time.monotonic() + CHECK_S
        try:
            with self._connect_to_proxy() as sock:
                status = self._ask(sock, "OPTIONS * HTTP/1.0")
        except (OSError, http.client.HTTPException):
            raise self._outage("gives no answer") from None
        if status in (403, *_FAILING):
            raise self._outage(f"refuses every request ({status})")
        _WORKS_UNTIL[str(self._proxy)] = time.monotonic() + TRUST_S

    def _outage(self, fault: str) -> FetchError:
        return FetchError(Reason.UNREACHABLE, f"the proxy at {self._proxy} {fault}", outage=True)


def _is_the_proxys_own(status: int, headers: Mapping[str, str]) -> bool:
    """Whether the proxy made this reply itself. One that it passes on has a Via, and no Proxy-Authenticate."""
    if status == 407:
        return "proxy-authenticate" in headers or "via" not in headers
    if any(name in headers for name in _ERROR_HEADERS if status >= 400 or name.startswith("x-brd")):
        return True
    if status >= 400 and _PROXY_STATUS_ERROR.search(headers.get("proxy-status", "").rpartition(",")[2]):
        return True
    if "x-squid-error" in headers:
        return status >= 400 and "," not in headers.get("via", "")
    return status >= 400 and headers.get("server", "").startswith("tinyproxy") and "via" not in headers
