"""Decompresses a response's body. The result is complete, and never larger than the limit."""

from collections.abc import Iterable, Iterator
from itertools import chain

import brotli
from zlib_ng import zlib_ng as zlib

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.records.vocabulary import Reason

ACCEPT_ENCODING = "gzip, deflate, br"
PIECE_BYTES = 1 << 20
_DAMAGED: tuple[type[Exception], ...] = (zlib.error, brotli.error)  # type: ignore[assignment]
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
    for data in chain([start], pieces):
        while data:
            if inflater.eof:
                if not _GZIP.startswith(data[:2]):
                    return  # rubbish after the end
                inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
            yield inflater.decompress(data, PIECE_BYTES)
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    yield inflater.flush()
    if not inflater.eof:
        raise FetchError(Reason.TRUNCATED, "the compressed body ends early")


def _unbrotli(pieces: Iterator[bytes]) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    for data in pieces:
        yield decoder.process(data, output_buffer_limit=PIECE_BYTES)
        while not decoder.is_finished() and (more := decoder.process(b"", output_buffer_limit=PIECE_BYTES)):
            yield more
    if not decoder.is_finished():
        raise FetchError(Reason.TRUNCATED, "the compressed body ends early")
