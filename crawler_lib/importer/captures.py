"""Turns an archived exchange into a row of `pages` or `site_files`, or says why it gives none."""

import base64
import hashlib
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from crawler_lib.fetcher.http.messages import FetchError, Reply
from crawler_lib.fetcher.http.response import FIELD_NAME
from crawler_lib.fetcher.visit import page_row
from crawler_lib.importer.exchanges import Exchange
from crawler_lib.importer.payload import decoded
from crawler_lib.importer.warc import Record
from crawler_lib.records.rows import Header, Page, Signal, SiteFile
from crawler_lib.records.vocabulary import Kind, LeftOut, Reason, Source, Status, Via, http_reason
from crawler_lib.settings.model import Settings
from crawler_lib.web.aim import pattern_refusal
from crawler_lib.web.consent import tdm_rules
from crawler_lib.web.domains import domain_of
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.listings import kind_by_name
from crawler_lib.web.media import PDF, XML_TYPES, declared_type, media_type_of, wanted_types
from crawler_lib.web.revisits import NOT_MODIFIED
from crawler_lib.web.robots import MAX_BYTES as MAX_SITE_FILE_BYTES
from crawler_lib.web.robots import Robots
from crawler_lib.web.rsl import RSL, RSL_TYPE, license_rules, licenses_named_by
from crawler_lib.web.transitions import GONE_CODES, has_page, judge
from crawler_lib.web.urls import host_of, normalize_url, resolve, url_key

_WHOLE_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")
_CREDENTIAL = re.compile(r"(?:x-[\w-]*)?(?:authorization|api-?key|(?:auth|access|private)-token)", re.IGNORECASE)
_RSL_ROOT = re.compile(rb"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:\w+:)?rsl[\s>]", re.DOTALL)
_SITE_FILES = {"robots.txt": Kind.ROBOTS, "tdmrep.json": Kind.TDMREP}  # in any folder, since a redirect may lead there


def capture_of(exchange: Exchange, settings: Settings, round_number: int) -> Page | SiteFile | str:
    """A page, a redirect, a dead URL, a revisit or a site's file.

    Only a page with a body that is no frame counts as a seed, and so widens the scope. A revisit's row has the
    `source` `store`.
    """
    record = exchange.response
    url = resolve(record.url)
    if not (url and (normal := normalize_url(url))):
        return LeftOut.NOT_HTTP
    if forgotten(settings.forgotten).covers(normal):
        return Reason.FORGOTTEN
    request = exchange.request.http_message()[0] if exchange.request else None
    if request and request.protocol.upper() != "GET":
        return LeftOut.NOT_GET
    if not (message := _reply(record)):
        return LeftOut.BAD_RECORD
    reply, payload = message
    if kind := _SITE_FILES.get(normal.rpartition("/")[2], Kind.LICENSE if _is_license(reply, payload) else None):
        return _site_file(exchange, payload, reply, normal, kind, round_number)
    if refusal := _refusal(normal, settings) or (request and _is_embedded(request, normal) and LeftOut.FRAME):
        return refusal
    status, target = reply.http_status or 0, reply.location(url)
    is_revisit = record.type == "revisit" and (has_page(status) or status == NOT_MODIFIED)
    if is_revisit:
        reply.http_status = 200
    elif has_page(status):
        if skipped := _take_body(exchange, payload, reply, url, settings):
            return skipped
    elif status not in GONE_CODES and not (target and _leads_elsewhere(normal, target, settings)):
        return http_reason(status)
    page = page_row(url, Kind.PAGE, reply)
    page.key_hi, page.key_lo = url_key(normal)
    page.redirects, page.found_via, page.redirect_to = 0, Via.IMPORT, target
    page.depth = 0 if page.body is not None and not (request and _is_a_part(request)) else 1
    page.restricted = _has_credentials(record, request)
    # Each holds its licence's URL, and so refuses, until the licence is looked up.
    page.signals = [Signal(RSL, source, license_url) for source, license_url in licenses_named_by(page)]
    if is_revisit:
        _mark_revisit(page, record, _revisited_digest(record, status))
    elif page.body is not None:
        digest = _payload_digest(record, payload)
        page.warc_ids = [digest, _capture_id(normal, page.fetched_at), record.field("WARC-Record-ID")[:100]]
    return page


def _revisited_digest(record: Record, status: int) -> str | None:
    """The digest of the payload that a revisit stands for. That of a 304 is only of its own empty body."""
    if status == NOT_MODIFIED or "not-modified" in record.field("WARC-Profile"):
        return None
    return _digest(record.field("WARC-Payload-Digest"))


def _mark_revisit(page: Page, record: Record, digest: str | None) -> None:
    """Note what a revisit points to. One with a digest outdates any other body, even if its own is lost."""
    original = normalize_url(record.field("WARC-Refers-To-Target-URI").strip("<> ") or page.url)
    moment = _epoch_s(record.field("WARC-Refers-To-Date"))
    ids = (digest, original and moment and _capture_id(original, moment), record.field("WARC-Refers-To")[:100])
    page.source, page.warc_ids = Source.STORE, [one for one in ids if isinstance(one, str) and one]
    page.error = Reason.OUTDATED if digest else None


def _capture_id(url: str, epoch_s: float) -> str:
    return "{} {} {}".format(*url_key(url), int(epoch_s))


def _payload_digest(record: Record, payload: bytes) -> str:
    return _digest(record.field("WARC-Payload-Digest")) or hashlib.sha1(payload).hexdigest()


def _digest(labelled: str) -> str | None:
    """A digest in hex, however it was written."""
    value = labelled.rpartition(":")[2].strip()[:200]
    if not re.fullmatch(r"(?:[0-9a-fA-F]{40}|[0-9a-fA-F]{64})", value):
        with suppress(ValueError):
            return base64.b32decode(value + "=" * (-len(value) % 8), casefold=True).hex() or None
    return value.lower() or None


def _refusal(url: str, settings: Settings) -> str | None:
    if len(url) > settings.max_url_length:
        return Reason.URL_TOO_LONG
    if kind_by_name(url) != Kind.PAGE:
        return Reason.NOT_HTML
    return pattern_refusal(settings, url, Kind.PAGE, 1)


def _is_a_part(request: Any) -> bool:
    """Whether a browser loaded the URL as a part of a page, such as a frame."""
    return bool((request.get_header("Sec-Fetch-Dest") or "document").lower() != "document")


def _is_embedded(request: Any, url: str) -> bool:
    """Whether a browser loaded the URL as a part of another site's page."""
    if not _is_a_part(request):
        return False
    if relation := request.get_header("Sec-Fetch-Site"):
        return bool(relation.lower() == "cross-site")
    referrer = resolve(request.get_header("Referer") or "")
    return not referrer or domain_of(host_of(referrer)) != domain_of(host_of(url))


def _has_credentials(record: Record, request: Any) -> bool:
    has_password = "@" in record.url.partition("//")[2].partition("/")[0]
    return has_password or any(_CREDENTIAL.fullmatch(name) for name, _ in (request.headers if request else ()))


def _leads_elsewhere(url: str, target: str, settings: Settings) -> bool:
    """A redirect to its https twin has the key of the page that follows it."""
    normal = normalize_url(target)
    return bool(normal and url_key(normal) != url_key(url) and not forgotten(settings.forgotten).covers(normal))


def _reply(record: Record) -> tuple[Reply, bytes] | None:
    """The response without a body, and its payload as it was archived."""
    http, payload = (None, record.block) if record.type == "resource" else record.http_message()
    if http:
        code, pairs = http.get_statuscode(), http.headers
    elif record.type == "resource":
        code, pairs = "200", [("content-type", record.field("Content-Type"))]
    else:
        code, pairs = "200" if record.type == "revisit" else "", []
    fetched_at = _epoch_s(record.field("WARC-Date"))
    if not (fetched_at and re.fullmatch(r"[1-5][0-9][0-9]", code)):
        return None
    # A crawl keeps a header's bytes as Latin-1.
    headers = [
        Header(name.lower(), value if value.isascii() else value.encode().decode("latin-1"))
        for name, value in pairs
        if FIELD_NAME.fullmatch(name)
    ]
    reply = Reply(fetched_at, fetched_at, address=record.field("WARC-IP-Address") or None, headers=headers)
    whole_range = code == "206" and _WHOLE_RANGE.fullmatch(reply.header("content-range") or "")
    is_whole = whole_range and int(whole_range[1]) + 1 == int(whole_range[2])
    reply.http_status = 200 if is_whole else int(code)
    return reply, payload


def _epoch_s(date: str) -> float | None:
    try:
        moment = datetime.fromisoformat(date)
        epoch_s = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return epoch_s if 0 < epoch_s < datetime.now(UTC).timestamp() + 86_400 else None


def _is_license(reply: Reply, payload: bytes) -> bool:
    return RSL_TYPE in (reply.header("content-type") or "").lower() or bool(_RSL_ROOT.match(payload[:4096]))


def _site_file(
    exchange: Exchange, payload: bytes, reply: Reply, url: str, kind: str, round_number: int
) -> SiteFile | str:
    """As in a crawl, a 4xx says that there is no such file, and a 5xx or a body that is not whole leaves it unread."""
    status, record = reply.http_status or 0, exchange.response
    file = SiteFile(url, host_of(url), kind, reply.ended_at, round_number)
    if status == NOT_MODIFIED or (record.type == "revisit" and has_page(status)):
        file.digest = _revisited_digest(record, status)
        return file if file.digest else LeftOut.REVISIT
    if target := reply.location(url):
        file.redirect_to = normalize_url(target)
    elif judge(status, None).status != Status.QUEUED:
        with suppress(FetchError):
            body = decoded(exchange, payload, reply, 32 * MAX_SITE_FILE_BYTES) if has_page(status) else b""
            body, file.digest = body[:MAX_SITE_FILE_BYTES], _payload_digest(record, payload)
            readers = {Kind.TDMREP: tdm_rules, Kind.LICENSE: license_rules}
            file.rules = str(Robots.from_bytes(body)) if kind == Kind.ROBOTS else readers[Kind(kind)](body)
    return file


def _take_body(exchange: Exchange, payload: bytes, reply: Reply, url: str, settings: Settings) -> str | None:
    """Give the reply its body or its error, or return why it is of no use."""
    content_type, wanted = reply.header("content-type"), wanted_types(settings.media)
    media_type = declared_type(content_type, url, reply.header("content-disposition") or "")
    if not media_type or media_type in wanted or media_type in XML_TYPES:
        try:
            body = decoded(exchange, payload, reply, settings.max_page_bytes)
        except FetchError as error:
            reply.error, reply.detail = error.reason, error.detail
            return None if media_type in wanted else Reason.NOT_HTML
        if (media_type := media_type_of(body, content_type)) in wanted:
            reply.body = body
            return None
    return LeftOut.PDF if media_type == PDF else Reason.NOT_HTML
