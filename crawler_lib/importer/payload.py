"""Gives the body of an archived response as its site meant it."""

import re

import zstandard

from crawler_lib.fetcher.http.body import END_BYTES, END_OF_PAGE, read_body
from crawler_lib.fetcher.http.messages import FetchError, Reply
from crawler_lib.importer.exchanges import Exchange
from crawler_lib.records.vocabulary import Reason

LEAST_CUT_BY_COMMON_CRAWL = 1_000_000
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_IS_DECODED = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[!?a-zA-Z][a-zA-Z-]|%PDF-)")
_ZSTD = b"\x28\xb5\x2f\xfd"


def decoded(exchange: Exchange, body: bytes, reply: Reply, limit: int) -> bytes:
    """Writers differ in whether they undo chunks and compression, and in whether they then mend the headers."""
    coding, length = reply.header("content-encoding") or "", reply.header("content-length") or ""
    if (cut := exchange.response.field("WARC-Truncated")) and not _is_wrongly_marked(exchange, body, reply):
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


def _is_wrongly_marked(exchange: Exchange, body: bytes, reply: Reply) -> bool:
    """Common Crawl's older files mark a body as cut for its length wherever the site sent no Content-Length."""
    stated = reply.header("x-crawler-content-length") or reply.header("content-length")
    if exchange.response.field("WARC-Truncated").lower() != "length" or stated not in (None, str(len(body))):
        return False
    is_under_its_limit = exchange.from_common_crawl and len(body) < LEAST_CUT_BY_COMMON_CRAWL
    return is_under_its_limit or bool(END_OF_PAGE.search(body[-END_BYTES:]))


def _without_chunks(body: bytes) -> bytes:
    pieces, position = list[bytes](), 0
    while chunk := _CHUNK.match(body, position):
        if not (size := int(chunk[1], 16)):
            return b"".join(pieces)
        position = min(chunk.end() + size, len(body))
        pieces.append(body[chunk.end() : position])
    raise FetchError(Reason.TRUNCATED, "its chunks end early")


def _unzstd(body: bytes, limit: int) -> bytes:
    try:
        if len(start := zstandard.ZstdDecompressor().stream_reader(body).read(limit)) < limit:
            return zstandard.ZstdDecompressor().decompress(body, max_output_size=limit)  # which notices an early end
    except zstandard.ZstdError as error:
        raise FetchError(Reason.BAD_RESPONSE, f"the compressed body is damaged: {error}") from None
    return start
