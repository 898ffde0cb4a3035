"""Decompresses a response's body. The result is complete, and never larger than the limit."""

import contextlib
import re
import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import brotli
from zlib_ng import zlib_ng as zlib

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.records.vocabulary import Reason

ACCEPT_ENCODING = "gzip, deflate, br"
PIECE_BYTES = 1 << 20
_DAMAGED: tuple[type[Exception], ...] = (zlib.error, brotli.error)  # type: ignore[assignment]
END_BYTES = 200
END_OF_PAGE = re.compile(rb"</html\s*>\s*(?:<!--[^>]*-->\s*)*\Z", re.IGNORECASE)
_GZIP = b"\x1f\x8b"


def read_body(wire: Iterable[bytes], content_encoding: str, limit: int) -> bytes:
    """At most `limit` decoded bytes. Raises where the stream is damaged or ends early."""
    pieces = iter(wire)
    for coding in reversed(content_encoding.lower().replace(",", " ").split()[:3]):
        if coding in ("gzip", "x-gzip", "deflate"):
            pieces = _inflate(pieces, coding)
        elif coding == "br":
            pieces = _unbrotli(pieces)
        elif coding in ("zstd", "compress"):  # we did not offer these; names of no coding are ignored, as in a browser
            raise FetchError(Reason.BAD_RESPONSE, f"Content-Encoding {coding} was not asked for")
    body, size = [], 0
    try:
        for piece in pieces:
            body.append(piece)
            if (size := size + len(piece)) >= limit:
                break
    except _DAMAGED as error:
        raise FetchError(Reason.BAD_RESPONSE, f"the compressed body is damaged: {error}") from None
    return b"".join(body)[:limit]


def _inflate(pieces: Iterator[bytes], coding: str) -> Iterator[bytes]:
    start = b""
    while len(start) < 2 and (piece := next(pieces, b"")):
        start += piece
    wrapped = start.startswith(_GZIP) or (len(start) > 1 and start[0] & 15 == 8 and int.from_bytes(start[:2]) % 31 == 0)
    if not start or (not wrapped and coding != "deflate"):  # labelled as gzip, but plain
        yield from chain([start], pieces)
        return
    inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
    checksum, size, end = 0, 0, b""
    for data in chain([start], pieces):
        while data:
            if inflater.eof:
                if not _GZIP.startswith(data[:2]):
                    return  # rubbish after the end
                inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
            yield (piece := inflater.decompress(data, PIECE_BYTES))
            checksum, size = zlib.crc32(piece, checksum), size + len(piece)
            end = (end + piece[-END_BYTES:])[-END_BYTES:]
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    is_whole = inflater.eof or _ends_with(inflater, struct.pack("<II", checksum, size % 2**32))
    yield (piece := inflater.flush())
    if not (is_whole or inflater.eof or END_OF_PAGE.search(end + piece)):
        raise FetchError(Reason.TRUNCATED, "the compressed body ends early")


def _ends_with(inflater: Any, trailer: bytes) -> bool:
    """Whether a gzip stream lacks nothing but this trailer, or an end of it."""
    for missing in range(len(trailer)):
        with contextlib.suppress(*_DAMAGED):
            if not (trial := inflater.copy()).decompress(trailer[missing:], 1) and trial.eof:
                return True
    return False


def _unbrotli(pieces: Iterator[bytes]) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    for data in pieces:
        yield decoder.process(data, output_buffer_limit=PIECE_BYTES)
        while not decoder.is_finished() and (more := decoder.process(b"", output_buffer_limit=PIECE_BYTES)):
            yield more
    if not decoder.is_finished():
        raise FetchError(Reason.TRUNCATED, "the compressed body ends early")
