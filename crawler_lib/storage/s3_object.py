"""An object on S3 as a file that can be read in parts."""

import io
import os
from collections.abc import Callable
from typing import Any

from botocore import exceptions

from crawler_lib.storage.s3_client import BodyBrokeOffError

TAIL_BYTES = 64 << 10  # a Parquet file's footer, and most small files whole

# It takes a range of bytes as in a Range header, and gives those bytes and the object's size.
RangeReader = Callable[[str], tuple[bytes, int]]


class S3Object(io.RawIOBase):
    """Its first request gives both its size and its end, which is where a reader of Parquet begins."""

    def __init__(self, read_range: RangeReader) -> None:
        self._read_range = read_range
        self._tail, self._size = read_range(f"-{TAIL_BYTES}")
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = min(self._position, self._size)
        end = self._position = self._size if size < 0 else min(start + size, self._size)
        tail_start = self._size - len(self._tail)
        if start >= tail_start or start == end:
            return self._tail[start - tail_start : end - tail_start]
        return self._read_range(f"{start}-{end - 1}")[0]


def body_of(reply: Any) -> bytes:
    try:
        body: bytes = reply["Body"].read()
    except (exceptions.HTTPClientError, exceptions.IncompleteReadError):
        raise BodyBrokeOffError from None
    return body
