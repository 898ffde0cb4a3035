"""A PDF's XMP metadata, which PDFium does not give out, and the TDM reservation in it."""

import io
import logging
import re
from contextlib import suppress

from pypdf import PdfReader

from crawler_lib.extract.directives import Meta
from crawler_lib.web.consent import TDM

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it warns of each flaw that it mends

_PREFIX = re.compile(rb"""xmlns:([\w.-]{1,50})\s*=\s*["']https?://www\.w3\.org/ns/tdmrep""")


def xmp_of(pdf: bytes) -> bytes:
    return _packet(pdf).replace(b"\0", b"") if b"/Metadata" in pdf else b""  # it may be UTF-16


def reservations_in(xmp: bytes) -> list[Meta]:
    """The reservation as the meta tag that says the same."""
    prefixes = b"|".join(map(re.escape, {b"tdm", *_PREFIX.findall(xmp)}))
    values = re.findall(rb"""\b(?:%s):reservation\s*(?:=\s*["']|[^<>]{0,200}>)\s*([01])""" % prefixes, xmp)
    return [Meta(TDM, value.decode()) for value in values[:2]]


def _packet(pdf: bytes) -> bytes:
    """The document's own packet. Where pypdf cannot find it, the whole file stands in, since few are compressed."""
    with suppress(Exception):
        root = PdfReader(io.BytesIO(pdf)).root_object
        return bytes(root["/Metadata"].get_data()) if "/Metadata" in root else b""  # type: ignore[attr-defined]
    return pdf
