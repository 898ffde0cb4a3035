"""The media types that a crawl takes, and how a response's type is found."""

import re

import filetype

from crawler_lib.decoding import decode_page
from crawler_lib.extract.content import Reader
from crawler_lib.extract.html.reader import read_html, read_xhtml
from crawler_lib.web.listings import find_root

HTML, XHTML = "text/html", "application/xhtml+xml"
# A new media type needs its reader's file, and a line here.
READERS: dict[str, Reader] = {
    HTML: read_html,
    XHTML: read_xhtml,
}
XML_TYPES = ("application/xml", "text/xml")  # XHTML or a sitemap can come under these

SNIFF_BYTES = 1024
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown", "*/*")
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*[\"']?([\w*.+-]+/[\w*.+-]+)")
_MARKUP = re.compile(r"<(?:!doctype|html|head|body|meta|title|script|div|table|h1|p|a|br)[\s>/]", re.IGNORECASE)
# These formats have signatures that can also start a line of text, such as BM.
_SIGNATURES = [kind for kind in filetype.types if kind.extension not in ("bmp", "exe", "ps", "mp3", "swf")]


def declared_type(content_type: str | None) -> str | None:
    """The media type that a Content-Type header names, or None if it names none."""
    found = [name for name in _MEDIA_TYPE.findall((content_type or "").lower()) if name not in _UNKNOWN_TYPES]
    return found[-1] if found else None


def media_type_of(body: bytes, content_type: str | None) -> str | None:
    """A response's media type: by its file signature, or else as declared. Undeclared markup is HTML."""
    if not body[:64].lstrip().startswith(b"<") and (signed := filetype.match(body, _SIGNATURES)):
        return str(signed.mime)
    declared, start = declared_type(content_type), decode_page(body[:SNIFF_BYTES], content_type).text
    if declared in XML_TYPES:
        return XHTML if (root := find_root(body)) and root[1].lower() == b"html" else declared
    if _MARKUP.search(start):
        return declared or HTML
    return declared if start.count("\0") < 2 else None
