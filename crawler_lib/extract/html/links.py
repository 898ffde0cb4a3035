"""A page's links, normalized, each target once, with its anchor text and the words around it."""

from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.decoding import encode_as
from crawler_lib.extract.html.selectors import outermost
from crawler_lib.records.rows import Link
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.urls import normal_forms, resolve, split_origin

MAX_ANCHOR_CHARACTERS = 200
CONTEXT_CHARACTERS = 80  # on each side
_SOURCES = "a[href], area[href], frame[src], link[rel~=next i][href]"
_INLINE = frozenset("a abbr b cite code em i mark q small span strong sub sup time u".split())
_NOT_ENDORSED = ("nofollow", "ugc", "sponsored")


def base_of(tree: LexborHTMLParser, url: str) -> str:
    """The URL that relative links resolve against. The first `<base href>` counts, and may itself be relative."""
    href = next((base.attrs["href"] for base in tree.tags("base") if "href" in base.attrs), None)
    return (href and len(href) <= LONGEST_URL and resolve(href, url)) or url


def find_links(
    tree: LexborHTMLParser, base: str, charset: str, limit: int, rule: SiteRule | None
) -> tuple[list[Link], int]:
    """The first `limit` links that the rule allows, and how many more the page has."""
    origin = split_origin(base)[0]
    links: dict[str, Link] = {}
    with_text: set[str] = set()
    nodes = _allowed(tree, rule) if rule else tree.css(_SOURCES)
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
            text = _anchor_text(node)
            earlier = links[url] = (url, text, nofollow, request_url, _context(node, text))
        if earlier[1]:
            with_text.add(href)
    return list(links.values()), 0


def _allowed(tree: LexborHTMLParser, rule: SiteRule) -> list[LexborNode]:
    """The link elements that a rule's `follow` and `avoid` allow.

    A selector can match the links themselves, or what holds them.
    """

    def within(selector: str) -> set[int]:
        return {node.mem_id for holder in outermost(tree, selector) for node in holder.css(_SOURCES)}

    followed, avoided = within(rule.follow) if rule.follow else None, within(rule.avoid) if rule.avoid else set()
    nodes = (node for node in tree.css(_SOURCES) if node.mem_id not in avoided)
    return [node for node in nodes if followed is None or node.mem_id in followed]


def _context(node: LexborNode, text: str) -> str | None:
    """The link within its running text. None where it stands alone, as in a menu, which most links do."""
    before, after = node.prev, node.next
    if before is None and after is None and (parent := node.parent) and parent.tag in _INLINE:
        before, after = parent.prev, parent.next
    if not (_has_words(before) or _has_words(after)):
        return None
    words_before = "".join(reversed(_run(before, "prev")))[-CONTEXT_CHARACTERS:]
    words_after = "".join(_run(after, "next"))[:CONTEXT_CHARACTERS]
    words = f"{words_before}{text}{words_after}".split()
    # A word at the cut may be half of one.
    first, last = len(words_before) == CONTEXT_CHARACTERS, len(words_after) == CONTEXT_CHARACTERS
    return " ".join(words[first and " " in words_before : len(words) - (last and " " in words_after)])


def _has_words(node: LexborNode | None) -> bool:
    return node is not None and node.is_text_node and not node.is_empty_text_node


def _run(node: LexborNode | None, direction: str) -> list[str]:
    """The text of a link's inline siblings in one direction, up to the context's length."""
    pieces, length = [], 0
    while node is not None and length < CONTEXT_CHARACTERS and (node.is_text_node or node.tag in _INLINE):
        pieces.append(piece := (node.text_content or "") if node.is_text_node else node.text())
        length += len(piece) or 1
        node = getattr(node, direction)
    return pieces


def _anchor_text(node: LexborNode) -> str:
    words = node.text().split(None, MAX_ANCHOR_CHARACTERS)
    if not words:
        image = next((inner for inner in node.traverse() if inner.tag == "img"), node)
        words = (image.attrs.get("alt") or "").split()
    return " ".join(words)[:MAX_ANCHOR_CHARACTERS]


def _with_query_in(charset: str, href: str) -> str:
    """Percent-encode a link's query.

    A browser encodes a link's path in UTF-8, but its query in the page's own charset.
    """
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(encode_as(query, charset), safe=bytes(range(128)))
