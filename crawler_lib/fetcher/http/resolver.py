"""Names to addresses: cached, failures too, with a bound on concurrent look-ups."""

import socket
import threading
import time
from concurrent.futures import Future
from functools import cache
from typing import NamedTuple

import dns.exception
import dns.message
import dns.nameserver
import dns.query
import dns.rcode
import dns.resolver

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.records.vocabulary import Reason
from crawler_lib.settings.values import split_server
from crawler_lib.web.domains import is_address, is_localhost

MAX_LOOKUPS = 32
MAX_NAMES = 100_000
KEEP_S = 300.0
KEEP_NO_SUCH_HOST_S = 60.0
KEEP_FAILURE_S = 0.5  # shorter than a back-off: a retry asks again
QUERY_S = 5.0
PROBE_S = 2.0
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}


class _Answer(NamedTuple):
    expires_at: float
    addresses: tuple[str, ...] = ()
    error: Reason | None = None
    outage: bool = False


class Resolver:
    def __init__(self, name_servers: tuple[str, ...] = (), max_lookups: int = MAX_LOOKUPS) -> None:
        self._servers = [split_server(server) for server in name_servers]
        self._answers: dict[str, Future[_Answer]] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(max_lookups)
        self._last_good_name: str | None = None
        self._probe_lock = threading.Lock()
        self._probe = (0.0, False)

    def addresses(self, host: str, timeout_s: float) -> tuple[str, ...]:
        """A host's addresses, with IPv4 first because many machines have no IPv6 route."""
        if is_address(host):
            return (host.strip("[]"),)
        if is_localhost(host):
            return ("127.0.0.1", "::1")
        try:
            answer = self._pending(host).result(timeout_s)
        except TimeoutError:
            raise FetchError(Reason.DNS_FAILURE, "the look-up timed out") from None
        if answer.outage:
            raise FetchError(Reason.DNS_FAILURE, "our DNS resolver does not answer", outage=True)
        if answer.error:
            raise FetchError(answer.error)
        return answer.addresses

    def _pending(self, host: str) -> Future[_Answer]:
        with self._lock:
            known = self._answers.get(host)
            if known and not (known.done() and known.result().expires_at < time.monotonic()):
                return known
            if len(self._answers) >= MAX_NAMES:
                self._answers.clear()
            future = self._answers[host] = Future()
        # getaddrinfo has no time-out, so it runs in a thread that the caller can walk away from.
        threading.Thread(target=self._answer, args=(host, future), daemon=True).start()
        return future

    def _answer(self, host: str, future: Future[_Answer]) -> None:
        with self._turns:
            found = self._look_up(host)
        if not isinstance(found, Reason):
            self._last_good_name = host
            future.set_result(_Answer(time.monotonic() + KEEP_S, found))
            return
        outage = self._is_down()
        keep_s = KEEP_NO_SUCH_HOST_S if found == Reason.NO_SUCH_HOST and not outage else KEEP_FAILURE_S
        future.set_result(_Answer(time.monotonic() + keep_s, error=found, outage=outage))

    def _look_up(self, host: str) -> tuple[str, ...] | Reason:
        return _ask_servers(host, self._servers) if self._servers else _ask_system(host)

    def _is_down(self) -> bool:
        """Whether our DNS is down: it answers neither for the root zone nor for a name that just worked."""
        with self._probe_lock:
            valid_until, down = self._probe
            if time.monotonic() > valid_until:
                servers, good_name = self._servers or _system_servers(), self._last_good_name
                down = bool(servers) and not any(_knows_the_root(*server) for server in servers)
                down = down and (good_name is None or isinstance(self._look_up(good_name), Reason))
                self._probe = (time.monotonic() + PROBE_S, down)
            return down


@cache
def shared_resolver(name_servers: tuple[str, ...]) -> Resolver:
    """The process's resolver. Spark reuses its Python workers, so its cache outlives a task."""
    return Resolver(name_servers)


def _ask_system(host: str) -> tuple[str, ...] | Reason:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        return Reason.NO_SUCH_HOST if getattr(error, "errno", None) in _NO_SUCH_NAME else Reason.DNS_FAILURE
    return tuple(sorted({str(entry[4][0]) for entry in found}, key=lambda address: (":" in address, address)))


def _ask_servers(host: str, servers: list[tuple[str, int]]) -> tuple[str, ...] | Reason:
    resolver = dns.resolver.Resolver(configure=False)
    resolver.nameservers = [dns.nameserver.Do53Nameserver(*server) for server in servers]
    try:
        for kind in ("A", "AAAA"):
            if records := resolver.resolve(f"{host}.", kind, lifetime=QUERY_S, raise_on_no_answer=False).rrset:
                return tuple(sorted(record.address for record in records))
    except dns.resolver.NXDOMAIN:
        pass
    except dns.exception.DNSException:
        return Reason.DNS_FAILURE
    return Reason.NO_SUCH_HOST


def _system_servers() -> list[tuple[str, int]]:
    try:
        return [(str(address), 53) for address in dns.resolver.Resolver().nameservers]
    except dns.resolver.NoResolverConfiguration:
        return [("127.0.0.1", 53)]  # where the C library turns without one


def _knows_the_root(address: str, port: int) -> bool:
    try:
        reply = dns.query.udp(dns.message.make_query(".", "NS"), address, PROBE_S, port)
    except (OSError, ValueError, dns.exception.DNSException):
        return False
    return reply.rcode() != dns.rcode.SERVFAIL
