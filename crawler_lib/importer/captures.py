"""Turns a WARC record into a row of `pages`, as a crawl would have stored it, or says why it gives none."""

import re
from datetime import UTC, datetime

import zstandard

from crawler_lib.fetcher.http.body import read_body
from crawler_lib.fetcher.http.messages import FetchError, Reply
from crawler_lib.fetcher.visit import page_row
from crawler_lib.importer.warc import Record
from crawler_lib.records.rows import Header, Page
from crawler_lib.records.vocabulary import Kind, LeftOut, Reason, Via, http_reason
from crawler_lib.settings.model import Settings
from crawler_lib.web.aim import pattern_refusal
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.listings import kind_by_name
from crawler_lib.web.media import PDF, XML_TYPES, declared_type, media_type_of, wanted_types
from crawler_lib.web.transitions import has_page
from crawler_lib.web.urls import normalize_url, resolve, split_origin, url_key

CAPTURES = ("response", "resource", "revisit")
_GONE = (404, 410)
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_IS_DECODED = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[!?a-zA-Z][a-zA-Z-]|%PDF-)")
_ZSTD = b"\x28\xb5\x2f\xfd"


def capture_of(record: Record, settings: Settings) -> Page | str:
    """A page, a redirect or a dead URL. Only a page with a body counts as a seed, and so widens the scope."""
    if record.type == "revisit":
        return LeftOut.REVISIT
    url = resolve((record.fields.get_header("WARC-Target-URI") or "").strip("<> "))
    if not (url and (normal := normalize_url(url))):
        return LeftOut.NOT_HTTP
    if refusal := _refusal(normal, settings):
        return refusal
    if not (reply := _reply(record)):
        return LeftOut.BAD_RECORD
    status, target = reply.http_status or 0, reply.location(url)
    if has_page(status):
        if skipped := _take_body(record, reply, url, settings):
            return skipped
    elif status not in _GONE and not (target and _leads_elsewhere(normal, target, settings)):
        return http_reason(status)
    page = page_row(url, Kind.PAGE, reply)
    page.key_hi, page.key_lo = url_key(normal)
    page.depth, page.redirects, page.found_via, page.redirect_to = int(page.body is None), 0, Via.IMPORT, target
    return page


def _refusal(url: str, settings: Settings) -> str | None:
    if forgotten(settings.forgotten).covers(url):
        return Reason.FORGOTTEN
    if len(url) > settings.max_url_length:
        return Reason.URL_TOO_LONG
    if split_origin(url)[1] == "/robots.txt" or kind_by_name(url) != Kind.PAGE:
        return Reason.NOT_HTML
    return pattern_refusal(settings, url, Kind.PAGE, 1)


def _leads_elsewhere(url: str, target: str, settings: Settings) -> bool:
    """A redirect to its https twin has the key of the page that follows it."""
    normal = normalize_url(target)
    return bool(normal and url_key(normal) != url_key(url) and not forgotten(settings.forgotten).covers(normal))


def _reply(record: Record) -> Reply | None:
    fields, http = record.fields, record.http
    try:
        moment = datetime.fromisoformat(fields.get_header("WARC-Date") or "")
        fetched_at = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        status = 200 if record.type == "resource" else int(http.get_statuscode() if http else "")
    except (ValueError, OverflowError):
        return None
    pairs = http.headers if http else [("content-type", fields.get_header("Content-Type") or "")]
    # A crawl keeps a header's bytes as Latin-1.
    headers = [
        Header(name.lower(), value if value.isascii() else value.encode().decode("latin-1")) for name, value in pairs
    ]
    address = fields.get_header("WARC-IP-Address")
    is_sound = 100 <= status < 600 and 0 < fetched_at < datetime.now(UTC).timestamp() + 86_400
    return Reply(fetched_at, fetched_at, address=address, http_status=status, headers=headers) if is_sound else None


def _take_body(record: Record, reply: Reply, url: str, settings: Settings) -> str | None:
    """Give the reply its body or its error, or return why it is of no use."""
    content_type, wanted = reply.header("content-type"), wanted_types(settings.media)
    media_type = declared_type(content_type, url, reply.header("content-disposition") or "")
    if not media_type or media_type in wanted or media_type in XML_TYPES:
        try:
            body = _decoded(record, reply, settings.max_page_bytes)
        except FetchError as error:
            reply.error, reply.detail = error.reason, error.detail
            return None if media_type in wanted else Reason.NOT_HTML
        if (media_type := media_type_of(body, content_type)) in wanted:
            reply.body = body
            return None
    return LeftOut.PDF if media_type == PDF else Reason.NOT_HTML


def _decoded(record: Record, reply: Reply, limit: int) -> bytes:
    """Writers differ in whether they undo chunks and compression, and in whether they then mend the headers."""
    body, coding, length = record.payload, reply.header("content-encoding") or "", reply.header("content-length") or ""
    if cut := record.fields.get_header("WARC-Truncated"):
        raise FetchError(Reason.TRUNCATED, f"the WARC's writer cut it ({cut[:50]})")
    if len(body) > limit:
        raise FetchError(Reason.TOO_LARGE, f"over {limit} bytes")
    was_encoded = any(name.endswith(("content-encoding", "transfer-encoding")) for name, _ in reply.headers)
    if not was_encoded and re.fullmatch("[0-9]{1,18}", length) and len(body) < int(length):
        raise FetchError(Reason.TRUNCATED, "the body is shorter than its Content-Length")
    if "chunked" in (reply.header("transfer-encoding") or "").lower() and _CHUNK.match(body):
        body = _without_chunks(body)
    if coding.lower() == "zstd":
        body = _unzstd(body, limit + 1) if body.startswith(_ZSTD) else body
    elif coding and not _IS_DECODED.match(body):
        body = read_body([body], coding, limit + 1)
    if len(body) > limit:
        raise FetchError(Reason.TOO_LARGE, f"over {limit} bytes")
    return body


def _without_chunks(body: bytes) -> bytes:
    pieces, position = list[bytes](), 0
    while chunk := _CHUNK.match(body, position):
        if not (size := int(chunk[1], 16)):
            return b"".join(pieces)
        pieces.append(body[chunk.end() : (position := min(chunk.end() + size, len(body)))])
    raise FetchError(Reason.TRUNCATED, "its chunks end early")


def _unzstd(body: bytes, limit: int) -> bytes:
    try:
        if len(start := zstandard.ZstdDecompressor().stream_reader(body).read(limit)) < limit:
            return zstandard.ZstdDecompressor().decompress(body, max_output_size=limit)  # which notices an early end
    except zstandard.ZstdError as error:
        raise FetchError(Reason.BAD_RESPONSE, f"the compressed body is damaged: {error}") from None
    return start
