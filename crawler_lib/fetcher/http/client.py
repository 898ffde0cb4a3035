"""One bounded download. Whatever the server does, the result is a `Reply`."""

import contextlib
import http.client
import ssl
import time
from collections.abc import Callable, Iterator

import requests
import urllib3
from requests.structures import CaseInsensitiveDict

from crawler_lib.crashes import containing_crashes
from crawler_lib.fetcher.http.body import ACCEPT_ENCODING, PIECE_BYTES, read_body
from crawler_lib.fetcher.http.connections import HostAdapter
from crawler_lib.fetcher.http.messages import FetchError, ProxyRefusalError, Reply, Request
from crawler_lib.fetcher.http.proxied import ProxiedAdapter
from crawler_lib.fetcher.http.resolver import shared_resolver
from crawler_lib.fetcher.http.tls import MISSING_ISSUER
from crawler_lib.records.rows import Header
from crawler_lib.records.vocabulary import ASSETS, IN_FRONTIER, Kind, Reason
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy
from crawler_lib.version import VERSION
from crawler_lib.web import robots
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.listings import MAX_LISTING_BYTES, listing_kind
from crawler_lib.web.media import CSS, XML_TYPES, declared_type, media_type_of, wanted_types
from crawler_lib.web.transitions import has_page

_WIRE_ERRORS = (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError)
_FORM = "application/x-www-form-urlencoded"
_WORTH_DRAINING_BYTES = 16_384


def user_agent(contact: str | None) -> str:
    return f"{robots.PRODUCT_TOKEN}/{VERSION}" + (f" (+{contact})" if contact else "")


class Client:
    """An HTTP client for one host, which makes one request at a time."""

    def __init__(
        self, host: str, settings: Settings, rule: AddressRule, clock: Callable[[], float], proxy: Proxy | None = None
    ) -> None:
        route = (host, shared_resolver(settings.name_servers), rule, settings.ca_file)
        self._adapter = ProxiedAdapter(proxy, *route) if proxy else HostAdapter(*route)
        self._wanted = wanted_types(settings.media)
        self._max_page_bytes, self._wants_sitemaps = settings.max_page_bytes, settings.sitemaps
        self._clock = clock
        self._headers = {
            "User-Agent": user_agent(settings.contact),
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": ACCEPT_ENCODING,
            "Accept-Language": settings.accept_language,
        }

    def locate(self, request: Request) -> Reply:
        """Resolve the host's address without making the request."""
        with self._replying(request) as reply:
            reply.address = self._adapter.locate()
        return reply

    def download(self, request: Request) -> Reply:
        prepared = requests.PreparedRequest()
        prepared.method, prepared.url, prepared.headers = "GET", request.url, CaseInsensitiveDict(self._headers)
        prepared.headers.update(request.headers)
        if request.form is not None:
            prepared.method, prepared.body = "POST", request.form
            prepared.headers.update(
                {"Content-Type": _FORM, "Content-Length": str(len(request.form)), "Referer": request.url}
            )
        self._adapter.issuers = request.issuers
        with self._replying(request) as reply:
            response = self._adapter.send(prepared, stream=True, timeout=request.timeout_s)
            with contextlib.closing(response):
                reply.latency_s = self._clock() - reply.started_at
                reply.address, reply.http_status = self._adapter.address, response.status_code
                reply.headers = [Header(*field) for field in response.raw.headers.iteritems()]
                if not has_page(response.status_code):
                    _drain(response)
                elif request.kind in ASSETS:
                    reply.body = self._asset(response, request.kind)
                elif request.kind in IN_FRONTIER:
                    reply.kind, reply.body = self._page_or_listing(response, request, reply)
                else:
                    reply.body = _read(response, robots.MAX_BYTES)
        return reply

    def abort(self) -> None:
        self._adapter.abort()

    def close(self) -> None:
        self._adapter.close()

    def _page_or_listing(self, response: requests.Response, request: Request, reply: Reply) -> tuple[Kind, bytes]:
        content_type, wants_page = response.headers.get("content-type", ""), request.kind == Kind.PAGE
        declared = declared_type(content_type, request.url, response.headers.get("content-disposition", ""))
        reply.media_type, is_wanted, body = declared, declared in self._wanted, None
        if not wants_page or (request.any_kind and not is_wanted and "xml" in content_type.lower()):
            body = _read(response, MAX_LISTING_BYTES)
            if kind := listing_kind(body):
                return kind, body
            if not (wants_page or (request.any_kind and is_wanted)):
                raise FetchError(Reason.NOT_A_LISTING, content_type[:100])
        if declared and not is_wanted and declared not in XML_TYPES:
            raise FetchError(Reason.NOT_HTML, content_type[:100])
        body = self._within_limit(response, body)
        kind = listing_kind(body) if request.any_kind or declared in XML_TYPES else None
        if kind and (request.any_kind or (kind == Kind.SITEMAP and self._wants_sitemaps)):
            return kind, body
        reply.media_type = media_type_of(body, content_type)
        if reply.media_type not in self._wanted:
            raise FetchError(Reason.NOT_HTML, content_type[:100] if declared in XML_TYPES else "by its first bytes")
        return Kind.PAGE, body

    def _asset(self, response: requests.Response, kind: str) -> bytes:
        body, content_type = self._within_limit(response), response.headers.get("content-type", "")
        if not (media_type_of(body, content_type) or "").startswith("image/" if kind == Kind.IMAGE else CSS):
            raise FetchError(Reason.NOT_AN_IMAGE, content_type[:100])
        return body

    def _within_limit(self, response: requests.Response, body: bytes | None = None) -> bytes:
        limit = self._max_page_bytes
        if body is None and (response.raw.length_remaining or 0) <= limit:
            body = _read(response, limit + 1)
        if body is None or len(body) > limit:
            raise FetchError(Reason.TOO_LARGE, f"over {limit} bytes")
        return body

    @contextlib.contextmanager
    def _replying(self, request: Request) -> Iterator[Reply]:
        reply = Reply(self._clock())
        self._adapter.deadline = time.monotonic() + request.timeout_s
        with containing_crashes(request.url) as crash:
            try:
                yield reply
            except (FetchError, *_WIRE_ERRORS) as error:
                self._note_failure(reply, error)
        if crash.traceback:
            reply.error, reply.detail = Reason.PARSER_CRASH, crash.traceback
            self._adapter.close()
        reply.ended_at = self._clock()

    def _note_failure(self, reply: Reply, error: Exception) -> None:
        fault = error if isinstance(error, FetchError) else _classify(error)
        reply.error, reply.detail, reply.outage = fault.reason, fault.detail, fault.outage
        reply.refused_by_proxy = isinstance(fault, ProxyRefusalError)
        if any(getattr(cause, "verify_code", None) in MISSING_ISSUER for cause in _causes(error)):
            reply.issuer_url = self._adapter.issuer_url()
        self._adapter.close()


def _drain(response: requests.Response) -> None:
    """Read and drop a short body, so that the connection can be used again."""
    if (length := response.raw.length_remaining) is not None and length <= _WORTH_DRAINING_BYTES:
        with contextlib.suppress(*_WIRE_ERRORS):
            response.raw.read(decode_content=False)


def _read(response: requests.Response, limit: int) -> bytes:
    return read_body(_pieces(response, 2 * limit), response.headers.get("content-encoding", ""), limit)


def _pieces(response: requests.Response, most_bytes: int) -> Iterator[bytes]:
    """The raw body in pieces. `most_bytes` ends a compressed stream that never produces output."""
    size = 0
    while piece := response.raw.read(PIECE_BYTES, decode_content=False):
        yield piece
        if (size := size + len(piece)) > most_bytes:
            raise FetchError(Reason.TOO_LARGE, f"over {most_bytes} bytes on the wire")


def _classify(error: BaseException) -> FetchError:
    """Find the reason for a failure in the chain of exceptions that requests and urllib3 wrap around it."""
    causes = _causes(error)
    for kind, reason in (
        (ssl.SSLCertVerificationError, Reason.BAD_CERTIFICATE),
        ((TimeoutError, urllib3.exceptions.TimeoutError), Reason.TIMEOUT),
        (ssl.SSLError, Reason.TLS_FAILURE),
        (http.client.IncompleteRead, Reason.TRUNCATED),
        (ConnectionError, Reason.CONNECTION_FAILED),
    ):
        if found := next((cause for cause in reversed(causes) if isinstance(cause, kind)), None):
            return FetchError(reason, str(found)[:200])
    return FetchError(Reason.BAD_RESPONSE, str(causes[-1])[:200])


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
