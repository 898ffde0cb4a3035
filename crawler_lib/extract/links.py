"""A page's links, normalized, each target once, with its anchor text."""

from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_64_intdigest

from crawler_lib.extract.charset import encode_as
from crawler_lib.records.rows import Link
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.web.urls import normal_forms, resolve, split_origin

MAX_ANCHOR_CHARACTERS = 200
LEAST_LINKS_OF_A_SHAPE = 3
_SOURCES = "a[href], area[href], frame[src], link[rel~=next i][href]"
_NOT_ENDORSED = ("nofollow", "ugc", "sponsored")


def base_of(tree: LexborHTMLParser, url: str) -> str:
    """The first `<base href>` counts, and may itself be relative."""
    href = next((base.attrs["href"] for base in tree.tags("base") if "href" in base.attrs), None)
    return (href and len(href) <= LONGEST_URL and resolve(href, url)) or url


def find_links(tree: LexborHTMLParser, base: str, charset: str, limit: int) -> tuple[list[Link], int]:
    """The first `limit` links, and how many more the page has."""
    origin = split_origin(base)[0]
    links: dict[str, Link] = {}
    with_text: set[str] = set()
    nodes = tree.css(_SOURCES)
    for position, node in enumerate(nodes):
        attrs = node.attributes
        href = attrs.get("href") or attrs.get("src")
        if not href or href in with_text or href[0] == "#" or len(href) > 2 * LONGEST_URL:
            continue
        if not (forms := normal_forms(href if href.isascii() else _with_query_in(charset, href), base, origin)):
            continue
        url, request_url = forms
        if len(url) > LONGEST_URL:
            continue
        earlier = links.get(url)
        if earlier is None and len(links) >= limit:
            return list(links.values()), len(nodes) - position
        if earlier is None or not earlier[1]:
            rel = attrs.get("rel")
            nofollow = rel is not None and any(word in _NOT_ENDORSED for word in rel.lower().split())
            earlier = links[url] = (url, _anchor_text(node), nofollow, request_url)
        if earlier[1]:
            with_text.add(href)
    return list(links.values()), 0


def shape_of(url: str, links: list[Link]) -> int | None:
    """Equal for two pages at one path that link the same paths of their sites with the same words."""
    origin, target = split_origin(url)
    own = [link[0][len(origin) :] + link[1] for link in links if link[0].startswith(origin)]
    return xxh3_64_intdigest("\n".join([target, *own]).encode()) >> 1 if len(own) >= LEAST_LINKS_OF_A_SHAPE else None


def _anchor_text(node: LexborNode) -> str:
    words = node.text().split(None, MAX_ANCHOR_CHARACTERS)
    if not words:
        image = next((inner for inner in node.traverse() if inner.tag == "img"), node)
        words = (image.attrs.get("alt") or "").split()
    return " ".join(words)[:MAX_ANCHOR_CHARACTERS]


def _with_query_in(charset: str, href: str) -> str:
    """A browser encodes a link's path in UTF-8, but its query in the page's own charset."""
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(encode_as(query, charset), safe=bytes(range(128)))
