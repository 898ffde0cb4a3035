"""Takes the items of erased pages out of a feed before it is stored, since an item can hold its page's whole text."""

import html
import re
from collections.abc import Iterator

from crawler_lib.web.forgotten import Forgotten
from crawler_lib.web.listings import unpacked
from crawler_lib.web.urls import resolve

_CDATA_OR_ITEM = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?P<end>/?)(?:\w{1,20}:)?(?:item|entry)(?=[\s>])[^<>]*>", re.S
)
_ADDRESS = re.compile(rb"<(?:\w{1,20}:)?(?:link|guid|id)\b([^<>]{0,4000})>\s*(?:<!\[CDATA\[)?([^<\]]*)")
_ATTRIBUTE = re.compile(rb"""\b(href|rel|xml:base)\s*=\s*["']([^"'<>]*)""")
_DECLARATION = re.compile(rb"\A\s*<\?xml[^<>]*>")  # of an encoding that `unpacked` has undone


def without_forgotten_items(body: bytes, url: str, gone: Forgotten) -> bytes:
    """The same body if it has no such item."""
    data = unpacked(body)
    kept = []
    position = 0
    base = None
    for start, end in _items(data):
        base = base or _base(data[:start], url)
        if _is_of_forgotten_page(data[start:end], base, gone):
            kept.append(data[position:start])
            position = end
    return _DECLARATION.sub(b"", b"".join([*kept, data[position:]])) if kept else body


def _items(data: bytes) -> Iterator[tuple[int, int]]:
    start = None
    for tag in _CDATA_OR_ITEM.finditer(data):
        if tag["end"] == b"" and start is None:
            start = tag.start()
        elif tag["end"] and start is not None:
            yield start, tag.end()
            start = None
    if start is not None:
        yield start, len(data)


def _is_of_forgotten_page(item: bytes, base: str, gone: Forgotten) -> bool:
    base = _base(item.partition(b">")[0], base)
    for inside_tag, content in _ADDRESS.findall(item):
        attributes = dict(_ATTRIBUTE.findall(inside_tag))
        address = _text(attributes.get(b"href", content))
        if address and attributes.get(b"rel", b"alternate") == b"alternate" and gone.covers(resolve(address, base)):
            return True
    return False


def _base(markup: bytes, outer: str) -> str:
    own = dict(_ATTRIBUTE.findall(markup)).get(b"xml:base")
    return (own and resolve(_text(own), outer)) or outer


def _text(value: bytes) -> str:
    return html.unescape(value.decode(errors="replace")).strip()
