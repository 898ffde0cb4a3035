"""The elements that a page is searched for, from one pass over its tree. Each search by lexbor is such a pass."""

from typing import Final, final

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler_lib.extract.html.reading.roles import Attributes

Anchor = tuple[LexborNode, Attributes]

_TAGS: Final = ("a", "area", "frame", "link", "meta", "script", "iframe", "noscript", "time", "base")
_FRAME: Final = 2
_LINK: Final = 3
_META: Final = 4
_SCRIPT: Final = 5
_IFRAME: Final = 6
_NOSCRIPT: Final = 7
_TIME: Final = 8
_PLACES: Final = {LexborHTMLParser("").create_node(tag).tag_id: place for place, tag in enumerate(_TAGS)}


@final
class Elements:
    """Each list is in the page's order."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.anchors: list[Anchor] = []  # what leads to another page, if it has an address
        self.links: list[Attributes] = []
        self.metas: list[tuple[LexborNode, Attributes]] = []
        self.scripts: list[LexborNode] = []
        self.iframes: list[LexborNode] = []
        self.noscripts: list[LexborNode] = []
        self.times: list[LexborNode] = []
        self.bases: list[LexborNode] = []
        root = tree.root
        if root is not None:
            for node in root.traverse():
                place = _PLACES.get(node.tag_id)
                if place is not None:
                    self._add(node, place)

    def _add(self, node: LexborNode, place: int) -> None:
        if place <= _FRAME:
            self.anchors.append((node, node.attributes))
        elif place == _LINK:
            attributes = node.attributes
            self.links.append(attributes)
            if has_relation(attributes, "next"):
                self.anchors.append((node, attributes))
        elif place == _META:
            self.metas.append((node, node.attributes))
        elif place == _SCRIPT:
            self.scripts.append(node)
        elif place == _IFRAME:
            self.iframes.append(node)
        elif place == _NOSCRIPT:
            self.noscripts.append(node)
        elif place == _TIME:
            self.times.append(node)
        else:
            self.bases.append(node)


def links_to_licenses(elements: Elements) -> list[LexborNode]:
    """The links whose address or relation suggests a licence."""
    found: list[LexborNode] = []
    for node, attributes in elements.anchors:
        href = attributes.get("href") or ""
        is_known = "creativecommons.org/" in href or "open-government-licence" in href
        if is_known or ("gnu.org/" in href and "fdl" in href) or "license" in (attributes.get("rel") or ""):
            found.append(node)
    return found


def has_relation(attributes: Attributes, relation: str) -> bool:
    relations = attributes.get("rel")
    if not relations:
        return False
    relations = relations.lower()
    return relation in relations and relation in relations.split()
