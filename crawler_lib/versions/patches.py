"""Makes and applies patches: zstd, with the next version as its dictionary."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import xxhash
import zstandard

from crawler_lib.errors import DamagedError
from crawler_lib.records.rows import Page

MAX_CHAIN = 20  # patches before a whole version
LEVEL = 9


def make_patch(page: Page, base: bytes) -> bytes | None:
    """A patch that is known to give the page's body. None if it would save little, or the body fails its hash."""
    body = page.body or b""
    # The window and the tables have to reach back over the whole base, or a large page's start is not found.
    bits = max((len(base) + len(body)).bit_length(), 17)
    parameters = zstandard.ZstdCompressionParameters.from_level(LEVEL, window_log=bits, hash_log=min(bits, 26))
    patch = zstandard.ZstdCompressor(dict_data=_dictionary(base), compression_params=parameters).compress(body)
    is_worth_it = len(patch) < 0.8 * len(zstandard.compress(body, 1))
    return patch if is_worth_it and _applied(patch, base, page.body_hash) is not None else None


def with_bodies(newest_first: Iterable[Page]) -> Iterator[Page]:
    """The versions of one URL, each with its body. They start with a whole one."""
    base = b""
    for page in newest_first:
        body = page.body if page.patch is None else _applied(page.patch, base, page.body_hash)
        if body is None:
            raise DamagedError(
                f"An old version of {page.url} cannot be rebuilt. Restore `pages` from a copy of the crawl."
            )
        yield replace(page, body=(base := body), patch=None, patch_base=None)


def _applied(patch: bytes, base: bytes, body_hash: str | None) -> bytes | None:
    try:
        body = zstandard.ZstdDecompressor(_dictionary(base), max_window_size=1 << 30).decompress(patch)
    except zstandard.ZstdError:
        return None
    return body if xxhash.xxh3_128_hexdigest(body) == body_hash else None


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT)
