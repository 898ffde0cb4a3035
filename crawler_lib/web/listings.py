"""Tells sitemaps and feeds by their content, since they come under any name and any media type.

They are rows of `frontier` like pages, so the clock, retries, recovery and the plan need no second path.
"""

import re

import filetype
from frostwork.encoding import autodetect_encoding
from zlib_ng import zlib_ng as zlib

from crawler_lib.decoding import decode_page
from crawler_lib.records.vocabulary import Kind

# The sitemap protocol's limits. What lies beyond them is ignored.
MAX_LISTING_BYTES = 50 << 20
MAX_LISTED = 50_000
USUAL_SITEMAP = "/sitemap.xml"
SNIFF_BYTES = 16_384
PIECE_BYTES = 65_536

_ROOT = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(?:[\w.-]{1,50}:)?(urlset|sitemapindex|rss|feed|RDF|(?i:html|body))[\s>/]", re.S
)
_KINDS = dict.fromkeys((b"urlset", b"sitemapindex"), Kind.SITEMAP) | dict.fromkeys((b"rss", b"feed", b"RDF"), Kind.FEED)
# Their metadata is RDF, as some feeds are.
_FILES_WITH_XMP = [one for one in filetype.types if one.extension in "pdf jpg png gif webp tif psd avif heic".split()]
_URL_LINE = re.compile(rb"\s*https?://[^\s<>]+[ \t]*(?:[\r\n]|\Z)", re.IGNORECASE)
_SITEMAP_NAME = re.compile(r"(?:site-?maps?[^/?]{0,60}\.(?:xml|txt)|\.xml(?=\.gz))(?:\.gz)?$", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:xml|gz|txt|rss|atom)$", re.IGNORECASE)


def kind_by_name(url: str) -> Kind:
    """Whether a URL is a sitemap or a page, judged by its name."""
    return Kind.SITEMAP if url[-3:].lower() in ("xml", "txt", ".gz") and _SITEMAP_NAME.search(url) else Kind.PAGE


def may_be_a_page(url: str) -> bool:
    """Whether HTML at a listing's URL counts as a page. At /news it does, and at /sitemap.xml it is an error page."""
    return not _FILE_NAME.search(url)


def listing_kind(body: bytes) -> Kind | None:
    start = unpacked(body, SNIFF_BYTES)
    if _URL_LINE.match(start):
        return Kind.SITEMAP
    if filetype.match(body, _FILES_WITH_XMP):
        return None
    root = find_root(start)
    return _KINDS.get(root[1]) if root else None


def find_root(data: bytes) -> re.Match[bytes] | None:
    return next((match for match in _ROOT.finditer(data, 0, SNIFF_BYTES) if match[1]), None)


def unpacked(body: bytes, limit: int = MAX_LISTING_BYTES) -> bytes:
    """A listing without gzip, in UTF-8. Of a damaged file, it is the part before the damage."""
    if body.startswith(b"\x1f\x8b"):
        inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        data = bytearray()
        for start in range(0, len(body), PIECE_BYTES):
            try:
                data += inflater.decompress(body[start : start + PIECE_BYTES], limit - len(data))
            except zlib.error:  # type: ignore[misc]
                break
            if len(data) >= limit or inflater.eof:
                break
        body = bytes(data)
    body = body[:limit]
    # Many listings are UTF-8 whatever they declare.
    return decode_page(body, "charset=utf-8" if autodetect_encoding(body) == "UTF-8" else None).text.encode()
