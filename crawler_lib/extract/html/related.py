"""What a page points to without a link to click: feeds, sitemaps, inline frames and translations."""

import re
from collections.abc import Sequence

from requests.utils import parse_header_links
from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.elements import Elements
from crawler_lib.records.rows import Header, Link, Listed
from crawler_lib.records.vocabulary import Kind
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import host_of, normal_forms

MAX_FRAMES = 20
MAX_TRANSLATIONS = 200
MOST_LINKS_OF_A_FRAMING_PAGE = 5
MAX_FEEDS = 5
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_COMMENTS = re.compile(r"[ck]omm?ent(?:s|aires|arios|are|ar-)", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)

Forms = tuple[str, str | None]


def find_listings(elements: Elements, base: str) -> list[Listed]:
    """The feeds and sitemaps that a page names. Comment feeds are left out, because they lead to no new page."""
    listings: dict[str, Listed] = {}
    for attrs in elements.links:
        href, relations = attrs.get("href") or "", (attrs.get("rel") or "").lower().split()
        is_feed = (
            "alternate" in relations and (attrs.get("type") or "").lower().partition(";")[0].strip() in _FEED_TYPES
        )
        is_wanted = not _COMMENTS.search(f"{href} {attrs.get('title')}") if is_feed else "sitemap" in relations
        if is_wanted and len(listings) < MAX_FEEDS and (forms := _forms(href, base)):
            listings[forms[0]] = Listed(*forms, Kind.FEED if is_feed else Kind.SITEMAP)
    return list(listings.values())


def frames_and_translations(elements: Elements, base: str, headers: Sequence[Header], links: int) -> list[Forms]:
    """A frame from another domain is mostly an advert or a player, and counts only on a page that has little else."""
    frames = [_forms(node.attributes.get("src"), base) for node in elements.iframes[:MAX_FRAMES] if _is_shown(node)]
    if frames and links > MOST_LINKS_OF_A_FRAMING_PAGE:
        frames = [forms for forms in frames if forms and domain_of(host_of(forms[0])) == domain_of(host_of(base))]
    hrefs = [link.get("href") for link in elements.links if "hreflang" in link]
    values = (value for name, value in headers if name == "link" and "hreflang" in value)
    hrefs += [link["url"] for value in values for link in parse_header_links(value) if "hreflang" in link]
    return list(filter(None, (*frames, *(_forms(href, base) for href in hrefs[:MAX_TRANSLATIONS]))))


def with_targets(links: list[Link], targets: list[Forms], own_url: str | None) -> list[Link]:
    """The links, and one without text for each other target."""
    known = {own_url, *(link[0] for link in links)} if targets else set()
    return links + [
        (url, "", False, request_url, None) for url, request_url in dict(targets).items() if url not in known
    ]


def _is_shown(frame: LexborNode) -> bool:
    attrs = frame.attributes
    is_hidden = "hidden" in attrs or _HIDDEN_STYLE.search(attrs.get("style") or "")
    is_tiny = {attrs.get("width"), attrs.get("height")} & {"0", "1"}
    return not (is_hidden or is_tiny or (frame.parent and frame.parent.tag == "noscript"))


def _forms(href: str | None, base: str) -> Forms | None:
    return normal_forms(href, base) if href and len(href) <= LONGEST_URL else None
