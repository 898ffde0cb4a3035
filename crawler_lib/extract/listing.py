"""The URLs of a sitemap or a feed, however badly it is formed."""

import contextlib
import html
import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import reduce
from itertools import islice
from typing import Any

from lxml import etree

from crawler_lib.records.rows import Listed
from crawler_lib.records.vocabulary import Kind
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.web.listings import MAX_LISTED, MAX_LISTING_BYTES, find_root, kind_by_name, unpacked
from crawler_lib.web.urls import normal_forms, resolve

_ITEMS: dict[bytes, tuple[str, ...]] = {b"rss": ("item",), b"RDF": ("item",), b"feed": ("entry",)}
_ITEMS |= dict.fromkeys((b"urlset", b"sitemapindex"), ("url", "sitemap"))  # sites mix them up
_DATES = ("lastmod", "updated", "pubDate", "date", "published")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
# Prose is where feeds are most often broken, and none of it is needed.
_CDATA_OR_PROSE = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))"
    rb"|<((?:\w{1,20}:)?(?:description|content|encoded|summary|title))(?:\s[^<>]*)?(?<!/)>"
    rb".*?(?:</(?i:\2)\s*>|(?=</(?:item|entry|url)>)|\Z)|&",
    re.S,
)
_AMPERSAND = "\ue000"  # after any fault, libxml2 would drop every later &amp;
_ESCAPE = re.compile(_AMPERSAND + r"((?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)?")
_CONTROLS = bytes(set(range(32)) - set(b"\t\r\n"))
_URL_LINE = re.compile(rb"(?:^|(?<=[\r\n]))[ \t]*(https?://[^\r\n]+)", re.IGNORECASE)

Mention = tuple[str, str | None]  # an href, and a date


def read_listing(body: bytes, url: str) -> tuple[list[Listed], int]:
    """Each of the first 50,000 URLs once, and how many more there are."""
    data = unpacked(body)
    root = find_root(data)
    if root or len(data) >= MAX_LISTING_BYTES:  # it may be cut short, and half a URL would be another one
        data = data[: data.rfind(b">" if root else b"\n") + 1]
    mentions = _in_xml(data, root, url) if root else _in_lines(data)
    is_index = root is not None and root[1] == b"sitemapindex"
    listed: dict[str, Listed] = {}
    for href, date in islice(mentions, MAX_LISTED):
        if len(href) <= LONGEST_URL and (forms := normal_forms(href, url)):
            is_sitemap = is_index or kind_by_name(forms[0]) == Kind.SITEMAP
            listed.setdefault(forms[0], Listed(*forms, Kind.SITEMAP if is_sitemap else Kind.PAGE, epoch_of(date)))
    return list(listed.values()), sum(1 for _ in islice(mentions, MAX_LISTED))


def epoch_of(date: str | None) -> float | None:
    """Seconds since the epoch, from a W3C date of any precision or an RFC 822 date."""
    if not date or len(date) > 50:
        return None
    for parse in (_w3c_date, parsedate_to_datetime):
        with contextlib.suppress(ValueError, OverflowError):
            moment = parse(date)
            return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0.0)
    return None


def _w3c_date(date: str) -> datetime:
    return datetime.fromisoformat(date + {4: "-01-01", 7: "-01"}.get(len(date), ""))


def _in_lines(data: bytes) -> Iterator[Mention]:
    return ((line[1].decode().strip(), None) for line in _URL_LINE.finditer(data))


def _in_xml(data: bytes, root: re.Match[bytes], url: str) -> Iterator[Mention]:
    """The URLs and dates of an XML listing.

    The DOCTYPE and entity references are removed first, so nothing can expand.
    """
    xml, ampersand = data[root.start() :], _AMPERSAND.encode()
    xml = _CDATA_OR_PROSE.sub(lambda it: it[1] or (b"" if it[2] else ampersand), xml.translate(None, _CONTROLS))
    events = etree.iterparse(io.BytesIO(xml), recover=True, resolve_entities=False, remove_comments=True)
    wanted = _ITEMS.get(root[1], ())
    with contextlib.suppress(etree.XMLSyntaxError):
        for _, element in events:
            if _name(element) in wanted:
                if mention := _mention(element, url):
                    yield mention
                yield from (
                    (_unescaped(one.get("href")), None) for one in element if one.get("hreflang") and one.get("href")
                )
                element.clear()


def _mention(item: Any, url: str) -> Mention | None:
    """An item's URL and date. Only its direct children count, because an image inside it has a `loc` too."""
    texts: dict[str, str] = {}
    for child in item:
        name, value = _name(child), (child.text or "").strip()
        if name == "link" and "href" in child.attrib:
            value = child.get("href") if child.get("rel", "alternate") == "alternate" else ""
        elif name == "guid" and (child.get("isPermaLink") == "false" or not value.startswith("http")):
            value = ""
        if value:
            texts.setdefault(name, _unescaped(value))
    bare = _unescaped(own) if (own := (item.text or "").strip()).startswith(("http://", "https://")) else None
    if not (href := texts.get("loc") or bare or texts.get("link") or texts.get("guid")):
        return None
    if bases := [base for one in (item.getparent(), item) if one is not None and (base := one.get(_XML_BASE))]:
        href = reduce(lambda base, step: resolve(step, base) or base, [*bases, href], url)
    return href, next((texts[name] for name in _DATES if name in texts), None)


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda it: html.unescape(f"&{it[1]}") if it[1] else "&", value)


def _name(element: Any) -> str:
    """An element's name without its namespace, which sites often get wrong."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]
