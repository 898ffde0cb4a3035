"""A `requests` adapter for one host: one kept-alive connection, to an allowed address, under one deadline."""

import contextlib
import errno
import socket
import ssl
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPResponse, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.fetcher.http.resolver import Resolver
from crawler_lib.fetcher.http.response import LenientResponse, time_left_s
from crawler_lib.fetcher.http.tls import issuer_url_at, tls_context
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.urls import split_origin

MAX_ADDRESSES = 3


class HostAdapter(HTTPAdapter):
    """The adapter for one host. It needs no Session, which would follow redirects, keep cookies, and read .netrc."""

    def __init__(self, host: str, resolver: Resolver, rule: AddressRule, ca_file: str | None) -> None:
        super().__init__()
        self._host, self._resolver, self._rule, self._ca_file = host, resolver, rule, ca_file
        self._origin: str | None = None
        self._pool: HTTPConnectionPool | None = None
        self.target = "/"
        self.deadline = 0.0
        self.address: str | None = None
        self.socket: socket.socket | None = None
        self.aborted = False
        self.issuers = ""  # certificates that the server's chain may lack
        # The last TLS session, with the context and the port that it holds for
        self.session: tuple[ssl.SSLContext, int, ssl.SSLSession] | None = None

    def locate(self) -> str | None:
        """The host's address. Raises if the address rule allows none."""
        return self._allowed_addresses(time_left_s(self.deadline))[0]

    def _allowed_addresses(self, timeout_s: float) -> list[str]:
        found = self._resolver.addresses(self._host, timeout_s)
        if not (allowed := [address for address in found if self._rule.allows(address)]):
            raise FetchError(Reason.ADDRESS_NOT_ALLOWED, found[0])
        return allowed[:MAX_ADDRESSES]

    def connect(self, port: int) -> "socket.socket":
        """Connect to an address that passed the address rule.

        There is no second look-up, so DNS rebinding gains nothing.
        """
        sock, self.address = self._connect_to_any(self._allowed_addresses(time_left_s(self.deadline)), port)
        return sock

    def _connect_to_any(self, addresses: Sequence[str], port: int) -> "tuple[socket.socket, str]":
        errors = []
        for tried, address in enumerate(addresses):
            share_s = time_left_s(self.deadline) / (len(addresses) - tried)
            try:
                return self._connect_to(address, port, share_s), address
            except OSError as error:
                errors.append(error)
        raise _connection_error(errors[0], addresses[0])

    def issuer_url(self) -> str | None:
        """Where the issuer of the certificate can be fetched that the last request's server showed."""
        with contextlib.suppress(OSError, FetchError):
            if self._pool and self._pool.port:
                with self.connect(self._pool.port) as sock:
                    return issuer_url_at(sock, self._host)
        return None

    def abort(self) -> None:
        """Cuts the request in flight, from any thread."""
        self.aborted = True
        if self.socket:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._origin = self._pool = self.socket = None

    def get_connection_with_tls_context(self, request: PreparedRequest, *_: Any, **__: Any) -> HTTPConnectionPool:
        origin, self.target = split_origin(str(request.url))
        if origin != self._origin or self._pool is None:
            self.close()
            scheme, _slashes, authority = origin.partition("://")
            port = int(authority.removeprefix(self._host)[1:] or (443 if scheme == "https" else 80))
            self._origin = origin
            if scheme == "https":
                self._pool = _TlsPool(
                    self._host, port, ssl_context=tls_context(self._ca_file, self.issuers), adapter=self
                )
            else:
                self._pool = _PlainPool(self._host, port, adapter=self)
        return self._pool

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """Do nothing, since the shared context verifies.

        The stock method loads the certificates for each connection.
        """

    def request_url(self, *_: Any, **__: Any) -> str:
        """Return a placeholder. urllib3 would quote the target again, so the connection takes it from `self.target`."""
        return "/"

    def _connect_to(self, address: str, port: int, timeout_s: float) -> "socket.socket":
        sock = self.socket = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            sock.settimeout(timeout_s)
            sock.connect((address, port))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.settimeout(time_left_s(self.deadline))  # Python holds a whole TLS handshake to this
        except OSError:
            sock.close()
            raise
        return sock


class _Connection(HTTPConnection):
    def __init__(self, *args: Any, adapter: HostAdapter, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._adapter = adapter

    def _new_conn(self) -> socket.socket:
        return self._adapter.connect(self.port)

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        adapter = self._adapter
        if self.sock is None:
            self.connect()
        adapter.socket = self.sock
        if adapter.aborted or time.monotonic() >= adapter.deadline:
            raise TimeoutError("the request's deadline passed")
        self.response_class = partial(LenientResponse, deadline=adapter.deadline)  # type: ignore[assignment]
        super().request(method, adapter.target, *args, **kwargs)


class _TlsConnection(_Connection, HTTPSConnection):
    """It resumes the host's last session, which spares both sides the certificates. urllib3 has no way to."""

    def connect(self) -> None:
        context = self.ssl_context
        assert context, "the adapter gives one"
        last, self._adapter.session = self._adapter.session, None  # a handshake that fails is not tried again
        session = last[2] if last and last[:2] == (context, self.port) else None
        self.sock = context.wrap_socket(self._new_conn(), server_hostname=self.host.strip("[]"), session=session)
        self.is_verified = True
        if self.sock.session_reused:  # to take a session from a socket costs half as much as a handshake
            self._adapter.session = last

    def getresponse(self) -> HTTPResponse:  # type: ignore[override]
        sock = self.sock
        response = super().getresponse()
        # In TLS 1.3, the ticket comes after the handshake.
        adapter = self._adapter
        if not adapter.session and self.ssl_context and isinstance(sock, ssl.SSLSocket) and (session := sock.session):
            adapter.session = (self.ssl_context, self.port, session)
        return response


class _PlainPool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


def _connection_error(error: OSError, address: str) -> Exception:
    if isinstance(error, TimeoutError):
        return FetchError(Reason.TIMEOUT, "while connecting")
    if error.errno not in (errno.ENETUNREACH, errno.ENETDOWN, errno.EHOSTUNREACH):
        return FetchError(Reason.CONNECTION_FAILED, error.strerror)
    if ":" not in address and not _has_route(address):
        return FetchError(Reason.UNREACHABLE, "this machine has no route to the network", outage=True)
    return FetchError(Reason.UNREACHABLE, error.strerror)


def _has_route(address: str) -> bool:
    """Whether this machine has a route to an address.

    Connecting a UDP socket asks the routing table, and sends nothing.
    """
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex((address, 9)) != errno.ENETUNREACH
