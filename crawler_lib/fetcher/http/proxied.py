"""A host's adapter that goes through an HTTP proxy, and tells the proxy's faults from the site's.

A proxy that cannot be reached, or that refuses us, is our own outage. One that says that it cannot reach the site
reports the site's failure.
"""

import contextlib
import http.client
import socket
from collections.abc import Mapping
from typing import Any

from requests import PreparedRequest, Response
from urllib3 import HTTPConnectionPool

from crawler_lib.fetcher.http.connections import MAX_ADDRESSES, HostAdapter
from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.fetcher.http.resolver import QUERY_S, Resolver
from crawler_lib.fetcher.http.response import LenientResponse, time_left_s
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.proxy import Proxy
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.domains import has_public_suffix

_USUAL_PORTS = (80, 443)
_WORKING: set[str] = set()  # the proxies that have brought this process an answer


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
            request.headers.update(self._proxy.headers | {"Connection": "close"})
        response = super().send(request, *arguments, **options)
        if not self._tunnels and _is_the_proxys_own(response.status_code, response.headers):
            response.close()
            raise self._refusal(response.status_code, self._pool.port if self._pool else None)
        _WORKING.add(str(self._proxy))
        return response

    def get_connection_with_tls_context(self, request: PreparedRequest, *_: Any, **__: Any) -> HTTPConnectionPool:
        pool = super().get_connection_with_tls_context(request)
        self.target = self.target if self._tunnels else str(request.url)
        return pool

    def connect(self, port: int) -> "socket.socket":
        self.locate()
        try:
            addresses = self._resolver.addresses(self._proxy.host, time_left_s(self.deadline))
            sock, _ = self._connect_to_any(addresses[:MAX_ADDRESSES], self._proxy.port)
        except FetchError as error:
            raise self._outage(f"cannot be reached ({error.detail or error.reason})") from None
        if self._tunnels:
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(sock.close)
                self._open_tunnel(sock, port)
                on_failure.pop_all()
        return sock

    def _open_tunnel(self, sock: "socket.socket", port: int) -> None:
        authority = f"{self._host}:{port}"
        fields = "".join(f"{name}: {value}\r\n" for name, value in {"Host": authority, **self._proxy.headers}.items())
        try:
            sock.sendall(f"CONNECT {authority} HTTP/1.1\r\n{fields}\r\n".encode())
            with LenientResponse(sock, deadline=self.deadline) as answer:
                answer.begin()
        except (ConnectionError, http.client.HTTPException):
            raise self._outage("gives no answer in HTTP") from None
        if answer.status >= 300:
            raise self._refusal(answer.status, port)
        sock.settimeout(time_left_s(self.deadline))

    def _refusal(self, status: int, port: int | None) -> FetchError:
        if status in (401, 407):
            return self._outage(f"refuses our user or password ({status})")
        if status >= 500:
            return FetchError(Reason.UNREACHABLE, f"the proxy cannot reach it ({status})")
        # Most proxies close other ports, and one link to such a port must not stop the crawl.
        if status == 403 and port not in _USUAL_PORTS and str(self._proxy) in _WORKING:
            return FetchError(Reason.UNREACHABLE, "the proxy refuses its port (403)")
        return self._outage(f"refuses to connect us to {self._host} ({status})")

    def _outage(self, fault: str) -> FetchError:
        return FetchError(Reason.UNREACHABLE, f"the proxy at {self._proxy} {fault}", outage=True)


def _is_the_proxys_own(status: int, headers: Mapping[str, str]) -> bool:
    """Whether the proxy made this reply itself. One that it passes on has a Via, and no Proxy-Authenticate."""
    if status < 400:
        return False
    hops = len(headers["via"].split(",")) if "via" in headers else 0
    if status == 407:
        return "proxy-authenticate" in headers or not hops
    is_tinyproxys = headers.get("server", "").startswith("tinyproxy") and not hops
    return is_tinyproxys or (hops <= 1 and ("x-squid-error" in headers or "error=" in headers.get("proxy-status", "")))
