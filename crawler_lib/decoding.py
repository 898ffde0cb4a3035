"""Bytes to text: one library call for pages, and one for the files that users save."""

import codecs
import io
import json
from typing import NamedTuple

import webencodings
from frostwork.encoding import resolve_label
from w3lib.encoding import html_to_unicode

_AS_WINDOWS_1252 = "lakecrawl-windows-1252"
# Where a browser encodes more, or otherwise, than Python's codec of the same name.
_ENCODERS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext", "x-user-defined": "cp1252"}
_ENCODERS |= dict.fromkeys(("utf-16le", "utf-16be", "replacement"), "utf-8")


class Decoded(NamedTuple):
    text: str
    charset: str  # its WHATWG name, in lower case


def decode_page(body: bytes, content_type: str | None = None, url: str | None = None) -> Decoded:
    """Decode a response as a browser does: by its BOM, header or meta tag, as UTF-8, or by Firefox's guess."""
    padding = b"\n" if body[-5:].lower() == b"<meta" else b""  # frostwork 0.2.2 panics on a body that ends so
    codec, text = html_to_unicode(content_type, body + padding, url=url)
    return Decoded(text.removesuffix(padding.decode()), str(resolve_label(codec)).lower())


def encode_as(text: str, charset: str) -> bytes:
    """Encode text as a browser does in a query or a form on a page in this charset. URL keys depend on it."""
    return text.encode(_ENCODERS.get(charset) or webencodings.lookup(charset).codec_info.name, "xmlcharrefreplace")


def open_text(file: io.BufferedReader) -> io.TextIOWrapper:
    """Stream a user's file as text. It is UTF-8 or UTF-16, and any other byte is Windows-1252, as Excel writes."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), _AS_WINDOWS_1252)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _as_windows_1252)
