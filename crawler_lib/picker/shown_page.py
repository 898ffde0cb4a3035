"""A copy of a page that is safe to show: no script, and no address that a browser would request or open.

Each element has the number of its original, so that a click finds that in the crawler's own tree.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.extract.html.images import image_of
from crawler_lib.extract.html.parsing import parse_html
from crawler_lib.records.vocabulary import Kind
from crawler_lib.web.urls import resolve

NUMBER, ASSET = "data-pick-node", "data-pick-asset"
_REMOVED = (
    "script, iframe, frame, frameset, object, embed, applet, portal, fencedframe, base, meta, link, template, source, "
    "track, noembed, noframes, xmp, plaintext, foreignObject, animate, set, image, feImage"
)
_KEPT_ATTRIBUTES = re.compile(
    r"(?!data-pick)(?:data-|aria-)[\w-]+|class|id|style|lang|dir|title|alt|role|hidden|open|type|name|value|placeholder"
    r"|checked|selected|width|height|colspan|rowspan|span|align|valign|bgcolor|color|face|size|border|cellpadding|start"
    r"|cellspacing|reversed|media|viewbox|d|points|transform|fill|stroke[\w-]*|[cr]?[xy][12]?|r|display|mathvariant",
    re.IGNORECASE,
)
_ADDRESS_IN_CSS = re.compile(r"""(?i)url\(\s*+(?!["']?data:)(?:"[^"]*+"|'[^']*+'|[^)]*+)\s*+\)?|(?:image-set|src)\(""")
_IMPORT = re.compile(r"""(?i)@import\s*+(?:url\(\s*+)?["']?([^"')\s;]*+)[^;]*+;?""")
_PLACEHOLDER = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='64' height='40'%3E"
    "%3Crect width='100%25' height='100%25' fill='%23ccd'/%3E%3C/svg%3E"
)

# It is told of an asset's URL and kind, and gives its number, or None if it is left out.
Register = Callable[[str, Kind], int | None]


class Styles(NamedTuple):
    text: str
    imports: list[str]


def elements_of(tree: LexborHTMLParser) -> list[LexborNode]:
    """An element's number is its place here."""
    return [node for node in tree.root.traverse() if node.is_element_node] if tree.root else []


def shown_html(html: str, base: str, register: Register, own_css: str) -> str:
    tree = parse_html(html)
    sheets = [
        resolve(link.attrs.get("href") or "", base)
        for link in tree.css("link[rel~=stylesheet i][href]:not([rel~=alternate i]):not([media=print i])")
    ]
    for style in tree.css("style"):
        sheets += clean_css(style.text(), base).imports
    for url in filter(None, sheets):
        register(url, Kind.STYLE)
    for number, node in enumerate(elements_of(tree)):
        address = image_of(node, base)[0] if node.tag == "img" else None
        _clean_attributes(node, base)
        node.attrs[NUMBER] = str(number)
        if address and (asset := register(address, Kind.IMAGE)) is not None:
            node.attrs[ASSET] = str(asset)
    # Markup can come out of a second parse otherwise than it went in, so what a browser will see is cleaned too.
    tree = parse_html(_without_active_parts(tree, base))
    for node in elements_of(tree):
        _clean_attributes(node, base, also_kept=(NUMBER, ASSET))
    return f"<!doctype html>{_without_active_parts(tree, base)}<style data-pick-own>{own_css}</style>"


def clean_css(css: str, base: str) -> Styles:
    """A style sheet without its addresses, and the URLs of those that it imports."""
    imports = [url for href in _IMPORT.findall(css) if (url := resolve(href, base))]
    return Styles(
        _ADDRESS_IN_CSS.sub(lambda it: "none" if it[0][0] in "uU" else "none(", _IMPORT.sub("", css)), imports
    )


def _clean_attributes(node: LexborNode, base: str, also_kept: tuple[str, ...] = ()) -> None:
    attributes = node.attributes
    for name in attributes:
        if not (_KEPT_ATTRIBUTES.fullmatch(name) or name in also_kept):
            del node.attrs[name]
    if style := attributes.get("style"):
        node.attrs["style"] = clean_css(style, base).text
    if node.tag == "img":
        node.attrs["src"] = (
            source if (source := attributes.get("src") or "").startswith("data:image/") else _PLACEHOLDER
        )
    if node.tag == "a" and "href" in attributes:
        node.attrs["href"] = "#"  # so that it looks like a link


def _without_active_parts(tree: LexborHTMLParser, base: str) -> str:
    for node in reversed(tree.css(_REMOVED)):  # the innermost first, since its parent's end frees it
        node.decompose()
    for style in tree.css("style"):
        css = clean_css(style.text(), base).text.replace("<", "\\3c ")
        for child in list(style.iter(include_text=True)):
            child.decompose()
        style.insert_child(css)
    return tree.root.html or "" if tree.root else ""
