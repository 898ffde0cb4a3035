"""Unpacks what WARC records come in: gzip, zstd, and zip archives such as WACZ. Damage costs only what it touches."""

import errno
import io
import lzma
import mmap
import tempfile
import zipfile
import zlib as standard_zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import zstandard
from zlib_ng import zlib_ng as zlib

PIECE_BYTES = 1 << 16
ZSTD_PIECE_BYTES = 1 << 13  # each can grow 30,000-fold
IN_MEMORY_BYTES = 32 << 20
MOST_NESTED_ZIPS = 2
PADDING = b"\0\r\n"
_GZIP, _ZIP, _ZSTD = b"\x1f\x8b\x08", b"PK\x03\x04", b"\x28\xb5\x2f\xfd"
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"
_WITH_OWN_CHECKSUMS = (".warc.gz", ".arc.gz", ".wacz")
_IN_A_ZIP = (*_WITH_OWN_CHECKSUMS, ".warc", ".arc", ".warc.zst")
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    standard_zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
    OSError,
)
_DAMAGED_ZIP = "it is a zip archive that is damaged, cut short or locked"

Buffer = bytes | mmap.mmap
Note = Callable[[str], None]


def unpacked_parts(file: IO[bytes], note: Note, is_named_gz: bool = False, depth: int = 0) -> Iterator[Buffer]:
    """The stretches of records in a file, each valid until the next is taken. `note` is told of any damage."""
    with _mapped(file) as data:
        start = data[:64]
        if start.startswith(_ZIP):
            yield from _in_zip(file, data, note, depth)
        elif start.startswith(_GZIP) or (is_named_gz and start and b"WARC/" not in start):
            yield from _gzip_members(data, note)
        elif start.startswith((_ZSTD, _ZSTD_DICTIONARY)):
            yield from _unzstd(data, note)
        elif start:
            yield data
        else:
            note("it is empty")


def _in_zip(file: IO[bytes], data: Buffer, note: Note, depth: int) -> Iterator[Buffer]:
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_FAULTS:
        note(_DAMAGED_ZIP)
        yield from _gzip_members(data, note)  # a WACZ stores its files as they are
        return
    members = [one for one in archive.infolist() if one.filename.lower().endswith(_IN_A_ZIP)]
    members = [one for one in members if not one.filename.startswith("__MACOSX/")]
    if not members or depth >= MOST_NESTED_ZIPS:
        note("it is a zip archive with no WARC file")
        return
    for member in members:
        with tempfile.TemporaryFile(prefix="lakecrawl-") as copy:
            if _extract(archive, member, copy, note):
                yield from unpacked_parts(copy, note, member.filename.endswith(".gz"), depth + 1)


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, copy: IO[bytes], note: Note) -> bool:
    """Copy a member out, and return whether it can be trusted. One that checks each record itself always can."""
    checks_itself = member.filename.lower().endswith(_WITH_OWN_CHECKSUMS)
    if checks_itself:
        member.CRC = None  # type: ignore[assignment]  # or one bad byte would cost all the records
    try:
        with archive.open(member) as packed:
            while piece := packed.read(PIECE_BYTES):
                copy.write(piece)
    except _ZIP_FAULTS as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        note(_DAMAGED_ZIP)
        return checks_itself
    return True


def _unzstd(data: Buffer, note: Note) -> Iterator[Buffer]:
    """A .warc.zst may open with a dictionary, in a frame that other readers skip."""
    with tempfile.TemporaryFile(prefix="lakecrawl-") as plain:
        try:
            dictionary, start = None, 0
            if data[:4] == _ZSTD_DICTIONARY:
                start = 8 + int.from_bytes(data[4:8], "little")
                stored = data[8:start]
                if stored.startswith(_ZSTD):
                    stored = zstandard.ZstdDecompressor().stream_reader(stored).read(IN_MEMORY_BYTES)
                dictionary = zstandard.ZstdCompressionDict(stored)
            if _unpack_frames(zstandard.ZstdDecompressor(dictionary), data, start, plain) != len(data):
                note("it is cut short")
        except zstandard.ZstdError:
            note("its zstd stream is damaged, and the rest of it cannot be read")
        with _mapped(plain) as records:
            yield records


def _unpack_frames(decompressor: zstandard.ZstdDecompressor, data: Buffer, position: int, plain: IO[bytes]) -> int:
    """Returns where the last whole frame ends."""
    frame, end = decompressor.decompressobj(), position
    while piece := data[position : position + ZSTD_PIECE_BYTES]:
        plain.write(frame.decompress(piece))
        position += len(piece)
        if frame.eof:
            end = position = position - len(frame.unused_data)
            frame = decompressor.decompressobj()
    return end


def _gzip_members(data: Buffer, note: Note) -> Iterator[Buffer]:
    """Each member whose checksum is right, and what there is of one that the file ends in."""
    start = 0
    while 0 <= start < len(data):
        with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as member:
            if (end := _inflate(data, start, member)) is None:
                if data[start : start + PIECE_BYTES].strip(PADDING):
                    note(f"it is damaged after byte {start:,}")
                start = data.find(_GZIP, start + 1)
                continue
            if end > len(data):
                note("it is cut short")
            start = end
            if member.tell() <= IN_MEMORY_BYTES:
                member.seek(0)
                yield member.read()
            else:
                with _mapped(member) as records:
                    yield records


def _inflate(data: Buffer, start: int, member: IO[bytes]) -> int | None:
    """Returns where the member ends: beyond the data if that ends first, and None if it is damaged."""
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    for position in range(start, len(data), PIECE_BYTES):
        piece = data[position : position + PIECE_BYTES]
        try:
            member.write(inflater.decompress(piece))
        except zlib.error:  # type: ignore[misc]
            return None
        if inflater.eof:
            return position + len(piece) - len(inflater.unused_data)
    # Damage can also keep a member from ending, and then other members follow.
    return None if _has_member_after(data, start) else len(data) + 1


def _has_member_after(data: Buffer, start: int) -> bool:
    while (start := data.find(_GZIP, start + 1)) >= 0:
        try:
            if zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data[start : start + PIECE_BYTES], 5) == b"WARC/":
                return True
        except zlib.error:  # type: ignore[misc]
            continue
    return False


@contextmanager
def _mapped(file: IO[bytes]) -> Iterator[Buffer]:
    file.flush()
    if not file.seek(0, io.SEEK_END):
        yield b""
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data
