"""Reads the whole records of a WARC file, and notes any damage.

warcio parses the records. It does not tell of a file that is cut short, and stops at the first fault. So each gzip
member is unpacked and checked here first, and after a fault reading goes on with the next member or record.
"""

import mmap
import shutil
import tempfile
import zipfile
import zlib as standard_zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException
from zlib_ng import zlib_ng as zlib

PIECE_BYTES = 1 << 16
IN_MEMORY_BYTES = 32 << 20
_GZIP, _ZIP, _WARC = b"\x1f\x8b\x08", b"PK\x03\x04", b"WARC/"
_NOT_A_RECORD = (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, ValueError, AttributeError)


class Record(NamedTuple):
    type: str
    fields: Any  # the WARC's own, as warcio has them
    http: Any  # the status and the headers, or None
    payload: bytes  # at most one byte over the limit


class WarcReader:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self.damage: str | None = None  # the first fault

    def records(self, path: Path) -> Iterator[Record]:
        """Of a WARC, gzipped or not, or of those in a WACZ."""
        with path.open("rb") as file:
            start = file.read(64)
            if start.startswith(_ZIP):
                yield from self._in_wacz(file)
            elif start.startswith(_GZIP) or (path.suffix == ".gz" and _WARC not in start and start):
                for member in self._members(file):
                    yield from self._in_stream(member)
            elif _WARC in start:
                yield from self._in_stream(file)
            else:
                self._note("it is not a WARC file, plain or gzipped" if start else "it is empty")

    def _in_wacz(self, file: IO[bytes]) -> Iterator[Record]:
        try:
            with zipfile.ZipFile(file) as archive, tempfile.TemporaryDirectory(prefix="lakecrawl-") as folder:
                if not (names := [name for name in archive.namelist() if name.endswith((".warc", ".warc.gz"))]):
                    self._note("it is a zip archive with no WARC file")
                for name in names:
                    with archive.open(name) as packed, (copy := Path(folder, "copy")).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
                    with copy.open("rb") as warc:
                        for stream in self._members(warc) if warc.read(3) == _GZIP else [warc]:
                            yield from self._in_stream(stream)
        except (zipfile.BadZipFile, standard_zlib.error, EOFError, RuntimeError):
            self._note("it is a zip archive that is damaged, cut short or locked")

    def _members(self, file: IO[bytes]) -> Iterator[IO[bytes]]:
        """Each gzip member whose checksum is right, unpacked, and what there is of one that the file ends in."""
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start = 0
            while 0 <= start < len(data):
                with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as member:
                    if (end := _unpack(data, start, member)) is None:
                        if data[start : start + PIECE_BYTES].strip(b"\0\r\n"):  # and not just padding
                            self._note(f"it is damaged after byte {start:,}")
                        start = data.find(_GZIP, start + 1)
                        continue
                    if end > len(data):
                        self._note("it is cut short")
                    start = end
                    yield member

    def _in_stream(self, stream: IO[bytes]) -> Iterator[Record]:
        start: int | None = 0
        while start is not None:
            stream.seek(start)
            records = WARCIterator(stream)
            try:
                for record in records:
                    payload = record.raw_stream.read(self._most_bytes + 1)
                    while record.raw_stream.read(PIECE_BYTES):
                        pass
                    if record.length is None or record.raw_stream.limit > 0:
                        raise EOFError
                    start, errors = records.get_record_offset(), records.err_count
                    if errors:  # its length is wrong, so it may hold a part of the next
                        raise ValueError
                    yield Record(record.rec_type, record.rec_headers, record.http_headers, payload)
                    start = records.offset
                if _has_more(stream, start):
                    raise EOFError
                return
            except _NOT_A_RECORD:
                start = _next_record(stream, start + 1)
                self._note("it is cut short" if start is None else "a record in it is damaged")

    def _note(self, fault: str) -> None:
        self.damage = self.damage or fault


def _unpack(data: mmap.mmap, start: int, member: IO[bytes]) -> int | None:
    """Returns where the member ends: beyond the data if that ends first, and None if it is damaged."""
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    for position in range(start, len(data), PIECE_BYTES):
        try:
            member.write(inflater.decompress(piece := data[position : position + PIECE_BYTES]))
        except zlib.error:  # type: ignore[misc]
            return None
        if inflater.eof:
            return position + len(piece) - len(inflater.unused_data)
    # Damage can also keep a member from ending, and then other members follow.
    return None if _has_whole_member_after(data, start) else len(data) + 1


def _has_whole_member_after(data: mmap.mmap, start: int) -> bool:
    while (start := data.find(_GZIP, start + 1)) >= 0:
        try:
            if (
                zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data[start : start + PIECE_BYTES], len(_WARC))
                == _WARC
            ):
                return True
        except zlib.error:  # type: ignore[misc]
            continue
    return False


def _has_more(stream: IO[bytes], position: int) -> bool:
    stream.seek(position)
    return bool(stream.read(PIECE_BYTES).strip(b"\0\r\n"))


def _next_record(stream: IO[bytes], position: int) -> int | None:
    mark = b"\nWARC/1."
    stream.seek(position)
    while len(piece := stream.read(PIECE_BYTES)) >= len(mark):
        if (found := piece.find(mark)) >= 0:
            return position + found + 1
        position = stream.seek(position + len(piece) - len(mark) + 1)
    return None
