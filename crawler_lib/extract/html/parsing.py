"""Parses HTML5 in linear time.

The standard's algorithm is quadratic in the depth of open elements, in unclosed formatting tags, and in one tag's
attributes. So a page that is large enough for that to matter first loses the tags beyond some limits. Its text stays.
"""

import re
from collections import Counter, defaultdict
from html import escape
from itertools import pairwise
from typing import Final

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawler_lib.extract.html.elements import Elements

CHECKED_FROM_TAGS = 20_000
MAX_COPIES = 1_000_000
LONG_TAG = 20_000  # characters
LONG_PAGE = 1_000_000
LONGEST_TEXT = 50_000
MAX_WRAPPER_DEPTH = 200
MAX_DEPTH = 300  # for the elements that carry meaning, such as lists and tables
MAX_UNCLOSED_FORMATTING = 8
# A comment, or an element that holds no tags. It is taken in runs, since a lazy `.*?` is twenty times as slow.
_UNPARSED = r"!--(?:[^-]++|-(?!->))*+(?:-->)?|(script|style|textarea|title)(?=[\s/>])(?:[^<]++|<(?!/\1))*+(?:</\1)?"
_UNPARSED_PART = re.compile(f"<(?=[!sStT])(?:{_UNPARSED})", re.IGNORECASE)
_TAG = re.compile(rf"<(?:{_UNPARSED}|(/?)([a-z][^\s/<>]*+)[^<>]*+>)", re.IGNORECASE)
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{LONG_TAG}}}[^<>]*+")
_ATTRIBUTE = r"""[\s/]++[^\s/=]++(?:=(?:"[^"]*+"|'[^']*+'|\S*+))?+"""
_MANY_ATTRIBUTES = re.compile(rf"<[^\s/]++(?:{_ATTRIBUTE}){{200}}")
_UNCLOSED_IN_NOSCRIPT = re.compile(r"(<(iframe|style)\b[^<>]*+>[^<]*+)(?=</noscript)", re.IGNORECASE)
_CDATA_OR_SELF_CLOSED = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([A-Za-z][\w:.-]*+)((?:[^<>/]++|/(?!>))*+)/>", re.DOTALL
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
# These hold nothing, or end where the next one starts.
_NEVER_DEEP = _VOID | frozenset(
    "p li dd dt tr td th thead tbody tfoot caption colgroup option optgroup rb rp rt head".split()
)
_FORMATTING = frozenset("b big code em font i nobr s small strike strong tt u".split())
# The lookahead for a first letter halves the time of the search.
_FORMATTING_WITH_ATTRIBUTES = re.compile(rf"<(?=[bcefinstuBCEFINSTU])(?i:{'|'.join(sorted(_FORMATTING))})\s[^<>]*+")
_INLINE_WRAPPERS = frozenset(("span", "label", "g"))
_BLOCK_WRAPPERS = frozenset(("div", "section", "article", "center", "form"))
# The parser ignores an end tag where one of these is open inside its element: a block for an inline element, and
# one that starts a scope for a block.
_SCOPES = frozenset("applet marquee object table template".split())
_BLOCKS = (
    _SCOPES
    | _BLOCK_WRAPPERS
    | frozenset(
        "address aside blockquote button details dir dl fieldset figcaption figure footer h1 h2 h3 h4 h5 h6 header "
        "hgroup listing main menu nav noscript ol pre search select summary ul".split()
    )
)


def _table_of_openings() -> NDArray[np.bool_]:
    """For two bytes after a `<`, in lower case: whether they can start a formatting element with attributes."""
    table = np.zeros((256, 256), np.bool_)
    for name in _FORMATTING:
        for second in name[1:2] or " \t\n\r\f":
            table[ord(name[0]) | 32, ord(second) | 32] = True
    return table


_OPENS_FORMATTING: Final = _table_of_openings()


def parse_html(html: str) -> LexborHTMLParser:
    return parse_page(html, html.encode(errors="ignore"))[0]


def parse_page(html: str, utf8: bytes) -> tuple[LexborHTMLParser, Elements]:
    """`utf8` is the same text as `html`. On an ordinary page, only it is read."""
    whole = html
    if _has_long_tag(utf8) and _has_many_attributes(html):
        html = _LONG_TAG.sub(_with_few_attributes, html)
    if _could_be_slow(html, utf8):
        html = _TAG.sub(_DepthLimit().replace, html)
    if len(html) > LONG_PAGE:
        html = _with_short_texts(html)
    tree = _parse(utf8 if html is whole else html)
    elements = Elements(tree)
    # With scripts on, a browser ignores what is left open in noscript. Here it would swallow the rest of the page.
    for holder in elements.noscripts:
        last = holder.last_child
        if last is not None and last.tag in ("iframe", "style") and "</noscript" in last.text():
            tree = _parse(_UNCLOSED_IN_NOSCRIPT.sub(r"\1</\2>", html))
            return tree, Elements(tree)
    return tree, elements


def xhtml_as_html(xhtml: str) -> str:
    """XHTML as HTML, where only void elements close themselves and CDATA is no text."""

    def convert(match: re.Match[str]) -> str:
        if match[1] is not None:
            return escape(match[1], quote=False)
        return f"<{match[2]}{match[3]}></{match[2]}>" if match[2] and match[2].lower() not in _VOID else match[0]

    return _CDATA_OR_SELF_CLOSED.sub(convert, xhtml)


def _parse(html: str | bytes) -> LexborHTMLParser:
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def _could_be_slow(html: str, utf8: bytes) -> bool:
    """Each later block gets a copy of every unclosed formatting element whose attributes are like no other's."""
    data = np.frombuffer(utf8, np.uint8)
    starts = np.flatnonzero(data[:-2] == ord("<"))
    tags = len(starts)
    if tags >= CHECKED_FROM_TAGS:
        return True
    at_most = int(np.count_nonzero(_OPENS_FORMATTING[data[starts + 1] | 32, data[starts + 2] | 32]))
    return tags * at_most > MAX_COPIES and tags * len(set(_FORMATTING_WITH_ATTRIBUTES.findall(html))) > MAX_COPIES


def _has_long_tag(utf8: bytes) -> bool:
    """Whether there can be one: it would cover a stretch of half its length whole."""
    half = LONG_TAG // 2
    return any(utf8.find(b">", start, start + half) < 0 for start in range(0, len(utf8) - half, half))


def _has_many_attributes(html: str) -> bool:
    """A quick test. A long tag covers one of the stretches of half its length whole, and starts in the one before."""
    half = LONG_TAG // 2
    bare = (start for start in range(half, len(html) - half, half) if html.find(">", start, start + half) < 0)
    tags = (
        _LONG_TAG.match(html, html.rfind("<", start - half, start))
        for start in bare
        if "<" in html[start - half : start]
    )
    return any(tag and _MANY_ATTRIBUTES.match(tag[0]) for tag in tags)


def _with_short_texts(html: str) -> str:
    """lexbor copies a text each time that it goes on after a stray tag. An empty comment starts another."""
    edges = [0, *(edge for part in _UNPARSED_PART.finditer(html) for edge in part.span()), len(html)]
    cuts = [0]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        while tag := _TAG.search(html, start + LONGEST_TEXT, end):
            start = tag.start()
            cuts.append(start)
    return "<!---->".join([html[start:end] for start, end in pairwise([*cuts, len(html)])])


def _with_few_attributes(tag: re.Match[str]) -> str:
    first = _MANY_ATTRIBUTES.match(tag[0])
    return first[0] if first else tag[0]


class _DepthLimit:
    """Replaces each tag in turn. A block that is too deep becomes a line break, and an inline element nothing."""

    def __init__(self) -> None:
        self._open: list[tuple[str, bool]] = []  # each element's name, and whether it was kept
        self._places = defaultdict[str, list[int]](list)  # in `_open`, by name
        self._blocks: list[int] = []
        self._scopes: list[int] = []
        self._depth = 0
        self._formatting = Counter[str]()

    def replace(self, tag: re.Match[str]) -> str:
        if not tag[3] or (name := tag[3].lower()) in _NEVER_DEEP:
            return tag[0]
        if name in _FORMATTING or name in ("html", "body"):
            is_kept = self._formatting[name] > 0 if tag[2] else self._formatting[name] < MAX_UNCLOSED_FORMATTING
            self._formatting[name] += is_kept * (-(name in _FORMATTING) if tag[2] else 1)
            return tag[0] * is_kept
        if self._close(name) if tag[2] else self._start(name, tag[0]):
            return tag[0]
        return "" if name in _INLINE_WRAPPERS else "<hr>"

    def _start(self, name: str, tag: str) -> bool:
        if tag.endswith("/>") and (self._places["svg"] or self._places["math"] or name == "svg"):
            return True
        is_wrapper = name in _BLOCK_WRAPPERS or name == "span"
        is_kept = self._depth < (MAX_WRAPPER_DEPTH if is_wrapper else MAX_DEPTH)
        if name != "a":  # one link ends the one before it
            for places in self._stacks_of(name):
                places.append(len(self._open))
            self._open.append((name, is_kept))
            self._depth += is_kept
        return is_kept or name == "a"

    def _close(self, name: str) -> bool:
        if not self._places[name]:
            return True
        place = self._places[name][-1]
        is_kept = self._open[place][1]
        ends_inner_blocks = name in _BLOCKS and name not in ("noscript", "form")
        barriers = self._scopes if ends_inner_blocks else self._blocks
        if name not in ("table", "template") and barriers and barriers[-1] > place:
            return is_kept
        while len(self._open) > place:
            closed, was_kept = self._open.pop()
            for places in self._stacks_of(closed):
                places.pop()
            self._depth -= was_kept
        return is_kept

    def _stacks_of(self, name: str) -> list[list[int]]:
        stacks = [self._places[name]]
        if name in _BLOCKS:
            stacks.append(self._blocks)
        if name in _SCOPES:
            stacks.append(self._scopes)
        return stacks
