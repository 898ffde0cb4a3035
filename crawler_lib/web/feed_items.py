"""Takes the items of erased pages out of a feed before it is stored, since an item can hold its page's whole text."""

import html
import re

from crawler_lib.web.forgotten import Forgotten
from crawler_lib.web.listings import unpacked
from crawler_lib.web.urls import resolve

_START = re.compile(rb"(?=<(?:\w{1,20}:)?(?:item|entry)[\s>])")
_END = re.compile(rb"</(?:\w{1,20}:)?(?:item|entry)\s*>")
_ADDRESS = re.compile(
    rb"<(?:\w{1,20}:)?(?:link|guid|id)\b(?:[^<>]{0,300}?\bhref\s*=\s*[\"']([^\"'<>]+)|[^<>]{0,300}>\s*(?:<!\[CDATA\[)?([^<\]]+))"
)


def without_forgotten_items(body: bytes, url: str, gone: Forgotten) -> bytes:
    """The same body if it has no such item."""
    head, *items = _START.split(unpacked(body))
    kept = [_after_its_end(item) if _is_of_forgotten_page(item, url, gone) else item for item in items]
    return body if kept == items else b"".join([head, *kept])


def _is_of_forgotten_page(item: bytes, url: str, gone: Forgotten) -> bool:
    addresses = (html.unescape((found[1] or found[2]).decode(errors="replace")) for found in _ADDRESS.finditer(item))
    return any(gone.covers(resolve(address.strip(), url)) for address in addresses)


def _after_its_end(item: bytes) -> bytes:
    end = _END.search(item)
    return item[end.end() :] if end else b""
