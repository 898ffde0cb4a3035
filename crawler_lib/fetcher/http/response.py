"""Reads an HTTP/1 reply as leniently as a browser, and never past the request's deadline."""

import http.client
import io
import re
import socket
import time
from typing import Any

MAX_HEAD_BYTES = 256 * 1024
_STATUS_LINE = re.compile(rb"\s*HTTP/?(\d)?(?:\.(\d))?\s+(\d{3})", re.IGNORECASE)
FIELD_NAME = re.compile(r"[!#-'*+.0-9A-Z^-z|~-]+")
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-fA-F]{1,15})\b")


class _DeadlineReader(io.RawIOBase):
    """Reads a socket under one deadline. A socket's own time-out is per read, and never ends a slow drip."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._socket, self._deadline = sock, deadline
        self._file = sock.makefile("rb", buffering=0)  # keeps the socket open until the body is read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._socket.settimeout(time_left_s(self._deadline))
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def time_left_s(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("the request's deadline passed")
    return left


class LenientResponse(http.client.HTTPResponse):
    """Skips interim replies and bad header lines, and takes any number of headers and bare line feeds."""

    def __init__(self, sock: socket.socket, *args: Any, deadline: float, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp.close()
        self.fp = io.BufferedReader(_DeadlineReader(sock, deadline), 65_536)
        self._head_bytes = 0

    def begin(self) -> None:
        self.status = 100
        while 100 <= self.status < 200:
            self._read_status_line()
            fields = self._read_fields()
        self.code, self.reason = self.status, ""
        self.chunk_left = None
        self.chunked = "chunked" in _values(fields, "transfer-encoding")
        self.length = 0 if self.status in (204, 304) else None if self.chunked else _length(fields)
        connection = _values(fields, "connection")
        keeps_alive = "close" not in connection and (self.version == 11 or "keep-alive" in connection)
        self.will_close = not keeps_alive or (self.length is None and not self.chunked)
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in fields:
            self.headers.set_raw(name, value)

    def _get_chunk_left(self) -> int | None:
        if not self.chunk_left:
            if self.chunk_left == 0:
                self.fp.readline(2)  # the end of the last chunk: CRLF, or LF alone
            if not (size := _CHUNK_SIZE.match(self.fp.readline(4096))):
                raise http.client.IncompleteRead(b"")
            self.chunk_left = int(size[1], 16) or None
            if self.chunk_left is None:
                self._read_and_discard_trailer()  # type: ignore[attr-defined]
                self._close_conn()  # type: ignore[attr-defined]
        return self.chunk_left

    def _read_line(self) -> bytes:
        line = self.fp.readline(MAX_HEAD_BYTES + 1)
        self._head_bytes += len(line)
        if self._head_bytes > MAX_HEAD_BYTES:
            raise http.client.HTTPException("the headers are over 256 KiB")
        if not line:
            raise http.client.RemoteDisconnected("the server closed the connection before the end of its headers")
        return line

    def _read_status_line(self) -> None:
        while not (line := self._read_line()).strip():
            pass
        if not (match := _STATUS_LINE.match(line.removeprefix(b"\xef\xbb\xbf"))):
            raise http.client.HTTPException("the reply is not HTTP")
        self.version = 10 if match.group(1, 2) in ((b"1", b"0"), (None, None)) else 11
        self.status = int(match[3])

    def _read_fields(self) -> list[tuple[str, str]]:
        fields: list[tuple[str, str]] = []
        while line := self._read_line().rstrip(b"\r\n").decode("latin-1"):
            name, colon, value = line.replace("\r", " ").partition(":")
            if line[0] in " \t" and fields:
                fields[-1] = (fields[-1][0], fields[-1][1] + " " + line.strip(" \t"))
            elif colon and FIELD_NAME.fullmatch(name := name.strip(" \t").lower()):
                fields.append((name, value.strip(" \t")))
        return fields


def _values(fields: list[tuple[str, str]], name: str) -> list[str]:
    return [part.strip().lower() for field, value in fields if field == name for part in value.split(",")]


def _length(fields: list[tuple[str, str]]) -> int | None:
    lengths = {int(value) for value in _values(fields, "content-length") if re.fullmatch(r"[0-9]{1,18}", value)}
    if len(lengths) > 1:
        raise http.client.HTTPException("the reply has two different Content-Length headers")
    return lengths.pop() if lengths else None
