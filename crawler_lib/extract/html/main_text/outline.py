"""A page as lines of text and the boxes around them, from one walk over its tree.

A line is a paragraph, a heading, a list item, a table row or a block of code. A box is a block element, known by
the range of lines that it holds. Wrappers around the same lines are one box.
"""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

MAX_DEPTH = 250  # below it, text is taken without its structure
LONGEST_ROW = 1_500  # a longer table row is page layout
LONGEST_MENU_ITEM = 50
MAX_LABEL = 100

_SKIP, _BREAK, _INLINE, _APART, _LINK, _BOLD, _BLOCK, _CELL = range(8)
_ROLES = {
    "a": _LINK,
    "br": _BREAK,
    **dict.fromkeys(["b", "strong"], _BOLD),
    **dict.fromkeys(["td", "th"], _CELL),
    **dict.fromkeys(["span", "label", "time", "small"], _APART),
    **dict.fromkeys(
        "-comment script style svg template select iframe img input textarea picture video audio canvas object "
        "link meta title head noframes noembed datalist rt rp annotation annotation-xml".split(),
        _SKIP,
    ),
    **dict.fromkeys(
        "address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption "
        "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol p pre section "
        "summary table tbody tfoot thead tr ul".split(),
        _BLOCK,
    ),
}
_NEW_LINE, _NEW_CELL, _SEAM = "\0", "\x01", "\x02"  # the parser leaves no NUL in a tree
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f]")
# Two elements side by side are often laid out apart: "Price$5", or "AuthorJane".
_SEAM_BETWEEN_WORDS = re.compile(r"\x02(?<=[^\s(\[\"'“‘$€£#@/\x02-]\x02)\x02*(?=[A-Z][a-z]|[$€£]?\d)(?<![A-Z.\d]\x02)")


@dataclass(slots=True)
class Outline:
    """Columns, since the scorer reads them as arrays. Boxes are in the order in which they end."""

    lines: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # of the element that each line stands in
    markers: list[str] = field(default_factory=list)  # "- " or "3. " where a line opens a list item
    linked: list[int] = field(default_factory=list)  # characters
    bold: list[int] = field(default_factory=list)
    box_starts: list[int] = field(default_factory=list)
    box_ends: list[int] = field(default_factory=list)
    box_labels: list[str] = field(default_factory=list)  # tag, class, id and role of each wrapper


def outline_of(body: LexborNode) -> Outline:
    walk = _Walk()
    walk.children(body, "body", False, False, False, 0)
    walk.end_line("body")
    walk.outline.box_starts.append(0)
    walk.outline.box_ends.append(len(walk.outline.lines))
    walk.outline.box_labels.append("")
    return walk.outline


def whole_text(element: LexborNode) -> str:
    """All that one element says, in the same lines."""
    walk, tag = _Walk(), element.tag or ""
    walk.children(element, tag, tag in ("pre", "tr"), False, False, 0)
    walk.end_line(tag)
    return "\n".join(map(str.__add__, walk.outline.markers, walk.outline.lines))


class _Walk:
    """This is the hot loop of the whole crawler: a page has a few thousand nodes."""

    __slots__ = ("_bold", "_last_end", "_linked", "_marker", "_pieces", "outline")

    def __init__(self) -> None:
        self.outline = Outline()
        self._pieces: list[str] = []
        self._linked = self._bold = self._last_end = 0
        self._marker = ""

    def children(self, parent: LexborNode, block: str, flat: bool, in_link: bool, in_bold: bool, depth: int) -> None:
        """`flat` is for code and table rows, which stay one line whatever blocks they hold."""
        pieces, items = self._pieces, 0
        if depth > MAX_DEPTH:
            parent.strip_tags(["script", "style"])
            pieces.append(parent.text(separator=_NEW_LINE))
            return
        node = parent.first_child
        while node is not None:
            if node.is_text_node:
                if pieces or block == "pre" or not node.is_empty_text_node:
                    pieces.append(text := node.text_content or "")
                    if in_link:
                        self._linked += len(text.strip())
                    if in_bold:
                        self._bold += len(text)
            elif (role := _ROLES.get(tag := node.tag or "-comment", _INLINE)) == _SKIP:
                pass
            elif role == _BREAK:
                pieces.append(_NEW_LINE)
            elif not pieces and role != _CELL and node.first_child is None:
                pass
            elif role < _BLOCK:
                if pieces and role in (_APART, _LINK) and block != "pre":
                    pieces.append(_SEAM)
                self.children(node, block, flat, in_link or role == _LINK, in_bold or role == _BOLD, depth + 1)
            elif flat:
                if block != "pre":
                    pieces.append(_NEW_CELL if role == _CELL else " ")
                elif pieces and not pieces[-1].endswith(("\n", _NEW_LINE)):
                    pieces.append(_NEW_LINE)
                self.children(node, block, flat, in_link, in_bold, depth + 1)
            else:
                if pieces:
                    self.end_line(block)
                if tag == "li":
                    items += 1
                    self._marker = f"{items}. " if parent.tag == "ol" else "- "
                self._box(node, tag, in_link, in_bold, depth + 1)
            node = node.next

    def end_line(self, tag: str) -> None:
        text, outline = "".join(self._pieces), self.outline
        self._pieces.clear()
        if text := _code(text) if tag == "pre" else _prose(text):
            outline.lines.append(text)
            outline.tags.append(tag)
            outline.markers.append(self._marker)
            outline.linked.append(self._linked)
            outline.bold.append(self._bold)
            self._marker = ""
        self._linked = self._bold = 0

    def _box(self, node: LexborNode, tag: str, in_link: bool, in_bold: bool, depth: int) -> None:
        outline = self.outline
        label = _label(attributes, tag) if (attributes := node.attributes) else tag
        name = label.lower()
        if ("nav" in name or "menu" in name or "footer" in name or "dropdown" in name) and _is_menu(node, tag):
            return
        first = len(outline.lines)
        self.children(node, tag, tag == "pre" or (tag == "tr" and _is_data_row(node)), in_link, in_bold, depth)
        if self._pieces:
            self.end_line(tag)
        if tag == "li":
            self._marker = ""
        if (end := len(outline.lines)) == first:
            return
        if end == self._last_end and outline.box_starts[-1] == first:
            outline.box_labels[-1] += " " + label
        else:
            outline.box_starts.append(first)
            outline.box_ends.append(end)
            outline.box_labels.append(label)
            self._last_end = end


def _prose(text: str) -> str:
    if "  " not in (plain := text.strip()) and plain.isprintable():
        return plain
    if _SEAM in text:
        text = _SEAM_BETWEEN_WORDS.sub(" ", text).replace(_SEAM, "")
    if _NEW_CELL in text:
        cells = [" ".join(cell.replace(_NEW_LINE, " ").split()) for cell in text.split(_NEW_CELL)[1:]]
        text = " | ".join(cells) if any(cells) else ""
    elif _NEW_LINE in text:
        return _CONTROL.sub("", "\n".join(filter(None, (" ".join(part.split()) for part in text.split(_NEW_LINE)))))
    text = " ".join(text.split())
    return text if text.isprintable() else _CONTROL.sub("", text).strip("\u200b\ufeff ")


def _code(text: str) -> str:
    return _CONTROL.sub("", text.replace(_NEW_LINE, "\n")).lstrip("\n").rstrip()


def _is_data_row(row: LexborNode) -> bool:
    return not row.css_first("table, pre, h1, h2, ul") and len(row.text(strip=True)) <= LONGEST_ROW


def _label(attributes: dict[str, str | None], tag: str) -> str:
    get = attributes.get
    if len(attributes) == 1 and (names := get("class")):
        return f"{tag} {names[:MAX_LABEL]}"
    label = f"{tag} {get('role') or ''} {get('itemprop') or ''} {get('id') or ''} {get('class') or ''}"[:MAX_LABEL]
    hidden = "hidden" in attributes or get("aria-hidden") == "true" or "none" in (get("style") or "")
    return f"{label} unshown" if hidden else label


def _is_menu(node: LexborNode, tag: str) -> bool:
    """Menus hold half of a typical page's nodes, and are not walked. A name is not proof enough: `has-menu`."""
    if tag != "nav":
        links = len(node.css("a"))
        if links < 3 or len(node.text(strip=True)) > LONGEST_MENU_ITEM * links:
            return False
    return not node.css_first("main, article, h1")
