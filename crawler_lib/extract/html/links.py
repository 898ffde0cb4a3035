"""A page's links, normalized, each target once, with its anchor text and the words around it."""

from typing import Final
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.decoding import encode_as
from crawler_lib.extract.html.elements import Anchor, Elements
from crawler_lib.extract.html.selectors import outermost
from crawler_lib.records.rows import Link
from crawler_lib.settings.model import LONGEST_URL
from crawler_lib.settings.sections import SiteRule
from crawler_lib.web.urls import normal_forms, resolve, split_origin

MAX_ANCHOR_CHARACTERS: Final = 200
CONTEXT_CHARACTERS: Final = 80  # on each side
_INLINE: Final = frozenset("a abbr b cite code em i mark q small span strong sub sup time u".split())
_NOT_ENDORSED: Final = frozenset(("nofollow", "ugc", "sponsored"))


def base_of(elements: Elements, url: str) -> str:
    """The URL that relative links resolve against. The first `<base href>` counts, and may itself be relative."""
    for base in elements.bases:
        if "href" in base.attrs:
            href = base.attrs["href"]
            return (resolve(href, url) if href and len(href) <= LONGEST_URL else None) or url
    return url


def find_links(anchors: list[Anchor], base: str, charset: str, limit: int) -> tuple[list[Link], int]:
    """The first `limit` links, and how many more the page has."""
    origin = split_origin(base)[0]
    longest: int = LONGEST_URL
    links: dict[str, Link] = {}
    with_text: set[str] = set()
    for position, (node, attributes) in enumerate(anchors):
        href = attributes.get("href") or (attributes.get("src") if node.tag == "frame" else None)
        if not href or href in with_text or href.startswith("#") or len(href) > 2 * longest:
            continue
        forms = normal_forms(href if href.isascii() else _with_query_in(charset, href), base, origin)
        if forms is None or len(forms[0]) > longest:
            continue
        url, request_url = forms
        earlier = links.get(url)
        if earlier is None and len(links) >= limit:
            return list(links.values()), sum("href" in one or "src" in one for _, one in anchors[position:])
        text = "" if earlier is None else earlier[1]
        if not text:
            relations = attributes.get("rel")
            nofollow = relations is not None and not _NOT_ENDORSED.isdisjoint(relations.lower().split())
            text = _anchor_text(node)
            links[url] = (url, text, nofollow, request_url, _context(node, text))
        if text:
            with_text.add(href)
    return list(links.values()), 0


def allowed_by(rule: SiteRule, tree: LexborHTMLParser, anchors: list[Anchor]) -> list[Anchor]:
    """The link elements that a rule's `follow` and `avoid` allow.

    A selector can match the links themselves, or what holds them.
    """
    if rule.avoid:
        avoided = _within(tree, rule.avoid)
        anchors = [anchor for anchor in anchors if anchor[0].mem_id not in avoided]
    if rule.follow:
        followed = _within(tree, rule.follow)
        anchors = [anchor for anchor in anchors if anchor[0].mem_id in followed]
    return anchors


def _within(tree: LexborHTMLParser, selector: str) -> set[int]:
    return {node.mem_id for holder in outermost(tree, selector) for node in holder.traverse()}


def _context(node: LexborNode, text: str) -> str | None:
    """The link within its running text. None where it stands alone, as in a menu, which most links do."""
    before = node.prev
    after = node.next
    if before is None and after is None:
        parent = node.parent
        if parent is not None and parent.tag in _INLINE:
            before = parent.prev
            after = parent.next
    if not (_has_words(before) or _has_words(after)):
        return None
    words_before = _run(before, backwards=True)[-CONTEXT_CHARACTERS:]
    words_after = _run(after, backwards=False)[:CONTEXT_CHARACTERS]
    words = f"{words_before}{text}{words_after}".split()
    # A word at the cut may be half of one.
    first = 1 if len(words_before) == CONTEXT_CHARACTERS and " " in words_before else 0
    last = 1 if len(words_after) == CONTEXT_CHARACTERS and " " in words_after else 0
    return " ".join(words[first : len(words) - last])


def _has_words(node: LexborNode | None) -> bool:
    return node is not None and node.is_text_node and not node.is_empty_text_node


def _run(node: LexborNode | None, backwards: bool) -> str:
    """The text of a link's inline siblings in one direction, up to the context's length."""
    run = ""
    length = 0
    while node is not None and length < CONTEXT_CHARACTERS:
        if node.is_text_node:
            piece = node.text_content or ""
        elif node.tag in _INLINE:
            piece = node.text()
        else:
            break
        run = piece + run if backwards else run + piece
        length += len(piece) or 1
        node = node.prev if backwards else node.next
    return run


def _anchor_text(node: LexborNode) -> str:
    words = node.text().split(None, MAX_ANCHOR_CHARACTERS)
    if not words:
        image = node
        for inner in node.traverse():
            if inner.tag == "img":
                image = inner
                break
        words = (image.attributes.get("alt") or "").split()
    return " ".join(words)[:MAX_ANCHOR_CHARACTERS]


def _with_query_in(charset: str, href: str) -> str:
    """Percent-encode a link's query.

    A browser encodes a link's path in UTF-8, but its query in the page's own charset.
    """
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(encode_as(query, charset), safe=bytes(range(128)))
