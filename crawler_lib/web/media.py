"""The media types that the setting `media` names, and how a response's type is found."""

import re
from collections.abc import Iterable

import filetype

from crawler_lib.decoding import decode_page
from crawler_lib.web.listings import find_root

HTML = "text/html"
XHTML = "application/xhtml+xml"
PDF = "application/pdf"
PLAIN = "text/plain"
MARKDOWN = "text/markdown"
CSS = "text/css"
MEDIA_TYPES = {"html": (HTML, XHTML), "pdf": (PDF,), "text": (PLAIN, MARKDOWN)}
XML_TYPES = ("application/xml", "text/xml")  # XHTML or a sitemap can come under these
SNIFF_BYTES = 1024

_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown", "*/*")
_ALIASES = {"application/x-pdf": PDF, "text/x-markdown": MARKDOWN}
_DOWNLOAD = re.compile(r"octet-stream|download")
_NAMES_A_PDF = re.compile(r"\.pdf(?:$|[?&\"';])", re.IGNORECASE)
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*[\"']?([\w*.+-]+/[\w*.+-]+)")
_MARKUP = re.compile(r"<(?:!doctype|html|head|body|meta|title|script|div|table|h1|p|a|br)[\s>/]", re.IGNORECASE)
_HTML_DOCUMENT = re.compile(r"\s*<(?:!doctype html|html)[\s>]", re.IGNORECASE)
# These formats have signatures that can also start a line of text, such as BM.
_SIGNATURES = [kind for kind in filetype.types if kind.extension not in ("bmp", "exe", "ps", "mp3", "swf")]


def wanted_types(media: Iterable[str]) -> frozenset[str]:
    return frozenset(media_type for name in media for media_type in MEDIA_TYPES[name])


def declared_type(content_type: str | None, *file_names: str) -> str | None:
    """The media type that a Content-Type header names, if any. A download that is named like a PDF counts as one."""
    found = [name for name in _MEDIA_TYPE.findall((content_type or "").lower()) if name not in _UNKNOWN_TYPES]
    if found and _DOWNLOAD.search(found[-1]) and any(map(_NAMES_A_PDF.search, file_names)):
        return PDF
    return _ALIASES.get(found[-1], found[-1]) if found else None


def media_type_of(body: bytes, content_type: str | None) -> str | None:
    """A response's media type: by its file signature, or else as declared. Undeclared markup is HTML."""
    if not body[:64].lstrip().startswith(b"<") and (signed := filetype.match(body, _SIGNATURES)):
        return str(signed.mime)
    declared = declared_type(content_type)
    start = decode_page(body[:SNIFF_BYTES], content_type).text
    if declared in XML_TYPES:
        root = find_root(body)
        return XHTML if root and root[1].lower() == b"html" else declared
    if declared in (PDF, PLAIN) and _HTML_DOCUMENT.match(start):  # such as an error page
        return HTML
    if _MARKUP.search(start):
        return declared or HTML
    return declared if declared == PDF or start.count("\0") < 2 else None
