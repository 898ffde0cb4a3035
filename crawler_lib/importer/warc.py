"""Reads the whole records of a WARC or an ARC file, and notes any damage.

warcio parses the headers. Its iterator does not tell of a file that is cut short, and stops at the first fault, so
records are framed here: one counts if its length leads to the next, and after a fault reading goes on there.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from crawler_lib.importer.containers import Buffer, unpacked_parts

MAX_HEAD_BYTES = 256 << 10
_WARC_START = re.compile(rb"WARC/[01]\.\d{1,2}\r?\n(?=[\w-]{1,100}:)")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_PADDING = re.compile(rb"(?:[\0\r\n]|\xef\xbb\xbf)*+")
_ARC_HEAD = re.compile(rb"([a-z]{2,8}:\S{1,8192}) (\S{1,64}) (\d{14}) [^\n]{1,10000}? (\d{1,18})\r?\n")
_PARSER = StatusAndHeadersParser([], verify=False)


class Record(NamedTuple):
    fields: Any  # the WARC's own headers, as warcio has them
    block: bytes  # of a long one, only enough to tell that it is over the limit

    @property
    def type(self) -> str:
        return self.field("WARC-Type").lower()

    @property
    def url(self) -> str:
        return self.field("WARC-Target-URI").strip("<> ")

    def field(self, name: str) -> str:
        return self.fields.get_header(name) or ""

    def http_message(self) -> tuple[Any, bytes]:
        """The start line with the headers, and the payload. Interim replies, such as 103, are skipped."""
        stream = io.BytesIO(self.block)
        while stream.tell() < len(self.block):
            head = _PARSER.parse(stream)
            if not re.fullmatch(r"1\d\d", head.get_statuscode()):
                return head, stream.read()
        return None, b""


class WarcReader:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes + MAX_HEAD_BYTES
        self._has_records = False
        self.damage: str | None = None  # the first fault

    def records(self, path: Path) -> Iterator[Record]:
        with path.open("rb") as file:
            for data in unpacked_parts(file, self._note, path.suffix == ".gz"):
                is_arc = _ARC_HEAD.match(data, _after_padding(data, 0))
                yield from self._arc_records(data) if is_arc else self._warc_records(data)

    def _warc_records(self, data: Buffer) -> Iterator[Record]:
        position = _after_padding(data, 0)
        while position < len(data):
            if framed := _framed(data, position):
                fields, start, end = framed
                self._has_records = True
                yield Record(fields, data[start : min(end, start + self._most_bytes)])
                position = _after_padding(data, end)
            elif following := _WARC_START.search(data, position + 1):
                self._note("a record in it is damaged")
                position = following.start()
            else:
                is_warc = self._has_records or b"WARC/".startswith(data[position : position + 5])
                self._note("it is cut short" if is_warc else "it is not a WARC file, plain or packed")
                return

    def _arc_records(self, data: Buffer) -> Iterator[Record]:
        position = 0
        while head := _ARC_HEAD.search(data, position):
            end = head.end() + int(head[4])
            following = _after_padding(data, end)
            if end > len(data) or not (following == len(data) or _ARC_HEAD.match(data, following)):
                self._note("it is cut short" if end > len(data) else "a record in it is damaged")
                position = head.end()
                continue
            url, address, moment = (part.decode(errors="replace") for part in head.groups()[:3])
            kind = "warcinfo" if url.startswith("filedesc:") else "response"
            named = {"Type": kind, "Target-URI": url, "IP-Address": address, "Date": f"{moment[:8]}T{moment[8:]}"}
            fields = StatusAndHeaders("", [(f"WARC-{name}", value) for name, value in named.items()])
            yield Record(fields, data[head.end() : min(end, head.end() + self._most_bytes)])
            position = following

    def _note(self, fault: str) -> None:
        self.damage = self.damage or fault


def _framed(data: Buffer, position: int) -> tuple[Any, int, int] | None:
    """The headers of the record at `position`, and where its block starts and ends. None if it is not whole.

    It looks only at where the length leads, so that a wrong one costs no reading.
    """
    blank_line = _WARC_START.match(data, position) and _BLANK_LINE.search(data, position, position + MAX_HEAD_BYTES)
    if not blank_line or _WARC_START.search(data, position + 1, blank_line.end()):
        return None
    start = blank_line.end()
    fields = _PARSER.parse(io.BytesIO(data[position:start]))
    length = (fields.get_header("Content-Length") or "").strip()
    if not re.fullmatch(r"[0-9]{1,18}", length) or (end := start + int(length)) > len(data):
        return None
    following = _after_padding(data, end)
    if following == len(data) or _WARC_START.match(data, following):
        return fields, start, end
    is_closed = data[end : end + 4] == b"\r\n\r\n" and not _WARC_START.search(data, start, end)
    return (fields, start, end) if is_closed else None  # then the damage is in what follows


def _after_padding(data: Buffer, position: int) -> int:
    padding = _PADDING.match(data, min(position, len(data)))
    assert padding, "it also matches nothing"
    return padding.end()
