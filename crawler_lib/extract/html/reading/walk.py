"""One walk over a tree, which gives its outline. This is the hot loop of the crawler: a page has thousands of nodes."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import (
    DISPLAY_SPAN,
    LINK_END,
    MATH_SPAN,
    QUOTE,
    Block,
    BlockKind,
    Container,
    without_links,
)
from crawler_lib.extract.html.reading import code, inline, maths, roles
from crawler_lib.extract.html.reading.line import NO_CLOSER, Closer, Line
from crawler_lib.extract.html.reading.lists import ListCounter, integer
from crawler_lib.extract.html.reading.outline import PAGE_TURNS, Outline
from crawler_lib.extract.html.reading.roles import BLOCK, CUSTOM, ROLES, SKIP, TEMPLATE, Attributes
from crawler_lib.extract.html.reading.tables import Cell, Row, TableCells, table_blocks

MAX_LABEL = 100
MAX_CONTAINERS = 8  # deeper lists and quotes are not indented further
LONGEST_HEADING = 400
LEAST_FORMULA = 20  # characters, for an inline formula that stands alone to count as a displayed one

LONGEST_PAGE_TURN = 16  # the words beside each such link

_MENU_NAME = re.compile("nav|menu|footer|dropdown|cookie|consent|gdpr|onetrust|didomi|cmp|dialog|privacy")

# It is given an element with the name of a menu or a consent notice, its label and its depth.
MenuTest = Callable[[LexborNode, str, int], bool]


def outline_of(
    root: LexborNode, is_menu: MenuTest | None = None, shown: Collection[int] = (), base: str | None = None
) -> Outline:
    """Read an element. It skips what `is_menu` picks, and reads the hidden elements whose `mem_id` is in `shown`.

    With a `base` for their addresses, it keeps links and images.
    """
    return _Walk(is_menu, {root.mem_id, *shown}, base).run(root)


class _Walk:
    def __init__(self, is_menu: MenuTest | None, shown: set[int], base: str | None) -> None:
        self._is_menu, self._shown, self._keeps_links = is_menu, shown, base is not None
        self._outline, self._line = Outline(), Line(base)
        self._stack: list[tuple[LexborNode | None, Closer]] = []
        # What the innermost block element is, and is in.
        self._tag, self._level = "body", 0
        self._containers: tuple[Container, ...] = ()
        self._lists = [ListCounter()]
        self._tables: list[TableCells] = []

    def run(self, root: LexborNode) -> Outline:
        line, stack, role_of = self._line, self._stack, ROLES.get
        pieces, add_text, start, node = line.pieces, line.add_text, self._open, None
        if closer := start(root, root.tag or "", role_of(root.tag, CUSTOM)):
            stack.append((None, closer))
            node = root.first_child
        while stack:
            if node is None:
                node, (close, state) = stack.pop()
                close(state)
            elif node.is_text_node:
                if pieces or not node.is_empty_text_node:
                    add_text(node.text_content or "")
                node = node.next
            elif (role := role_of(tag := node.tag, CUSTOM)) == TEMPLATE and "shadowrootmode" in node.attrs:
                stack.append((node.next, NO_CLOSER))
                node = node.template_fragments()[0].first_child
            elif role != SKIP and (closer := start(node, tag or "", role)):
                stack.append((node.next, closer))
                node = node.first_child
            else:
                node = node.next
        self._end_line()
        outline = self._outline  # the page is the last box, even where another has the same blocks
        outline.box_starts.append(0)
        outline.box_ends.append(len(outline.blocks))
        outline.box_labels.append("")
        return outline

    def _open(self, node: LexborNode, tag: str, role: int) -> Closer | None:
        """Start an element. None means that it is read whole, or left out."""
        if role == roles.SCRIPT:
            self._line.add(maths.script_formula(node))
            return None
        if role == roles.IMAGE and not (self._keeps_links or node.attrs.get("alt")):
            return None
        attributes = node.attributes
        if traits := roles.traits_of(attributes) if attributes else 0:
            if traits & roles.LEFT_OUT_OR_FORMULA and self._is_dealt_with(node, role, attributes, traits):
                return None
            if traits & roles.AUTHOR:
                traits ^= roles.AUTHOR
                if tag not in ("body", "article", "main", "img"):
                    self._outline.bylines.append((len(self._outline.blocks), node))
            if traits & roles.CODE_BLOCK and _is_code_block(node, role, attributes):
                role = roles.PRE
            elif traits & roles.AS_BLOCK and role in (roles.INLINE, roles.CUSTOM, roles.LINK, roles.BOLD, roles.CODE):
                role = {roles.CODE: roles.PRE, roles.LINK: roles.LINK}.get(role, BLOCK)
                self._end_line()
            elif traits & roles.AS_INLINE and role == BLOCK:
                role = roles.INLINE
        if role >= BLOCK:
            return self._open_block(node, tag, role, attributes, traits)
        if role >= CUSTOM:  # or a button
            is_inline = roles.is_in_running_text(node) or ":" in tag
            role, tag = roles.INLINE if is_inline else BLOCK, "summary" if "aria-expanded" in attributes else tag
            if role == BLOCK and "-" in tag and _is_a_sentence(node):
                tag = "p"
        elif role == roles.CODE and _stands_alone_on_lines(node):
            role = roles.PRE
        if role < BLOCK:
            return self._line.open(node, role, attributes, traits)
        return self._open_block(node, tag, role, attributes, traits)

    def _is_dealt_with(self, node: LexborNode, role: int, attributes: Attributes, traits: int) -> bool:
        """Take the elements that are not read node by node: formulas, and what a browser does not show."""
        if traits & roles.FORMULA and role != roles.IMAGE and (formula := maths.wrapped_formula(node, attributes)):
            self._line.add(formula)
            return True
        if node.mem_id in self._shown:
            return False
        if traits & roles.SCREEN_READER:
            self._line.suggest(node)
            return True
        if traits & roles.HIDDEN and role == roles.INLINE and roles.is_default_variant(node):
            return False
        if traits & roles.HIDDEN and not roles.is_disclosure(node, attributes):
            self._outline.hidden += [node] * (role >= roles.CUSTOM)
            return True
        return bool(
            traits & roles.DECORATION or (traits & roles.RENDERED_FORMULA and maths.is_rendering_of_script(node))
        )

    def _open_block(self, node: LexborNode, tag: str, role: int, attributes: Attributes, traits: int) -> Closer | None:
        line, outline = self._line, self._outline
        if line.pieces:
            self._end_line()
        if role != roles.CELL and role != roles.ITEM and node.first_child is None:
            return None
        get, start = attributes.get, len(outline.blocks)
        label, names_menu = _label(tag, get("role"), get("itemprop"), get("id"), get("class"))
        if names_menu and self._is_menu and self._is_menu(node, label, len(self._stack)):
            outline.menus.append((start, node))
            return None
        if role == roles.PRE:
            if text := code.code_of(node):
                outline.add_block(Block(BlockKind.CODE, text, self._containers, language=code.language_of(node)), "pre")
                outline.add_box(start, label)
            return None
        if tag == "dialog" and "open" not in attributes:
            return None
        outer = (start, label, self._tag, self._level, self._containers, line.keeps_breaks)
        self._tag = tag
        if traits & roles.KEEPS_BREAKS:
            line.keeps_breaks = True
        if role == roles.HEADING:
            self._level = int(tag[1])
        elif get("role") == "heading":
            self._level = min(max(integer(attributes.get("aria-level"), 2), 1), 6)
        elif self._level and tag == "p" and start and outline.blocks[-1].level:
            self._level = 0  # the heading was never closed
        return (
            (self._close_block, outer) if role <= roles.HEADING else self._open_structure(node, role, attributes, outer)
        )

    def _open_structure(self, node: LexborNode, role: int, attributes: Attributes, outer: tuple[Any, ...]) -> Closer:
        """Start a list, a quote, a table, or a part of one."""
        table = self._tables[-1] if self._tables else None
        if role == roles.LIST:
            self._lists.append(ListCounter(node if self._tag == "ol" else None))
            return self._close_list, outer
        if role in (roles.ITEM, roles.QUOTE):
            container = self._lists[-1].item(attributes) if role == roles.ITEM else Container(QUOTE)
            self._containers = (*self._containers[: MAX_CONTAINERS - 1], container)
        elif role == roles.TABLE:
            if table:
                table.inner_tables += 1
            self._tables.append(TableCells(outer[0], attributes.get("role") in ("presentation", "none")))
            return self._close_table, outer
        elif table and role == roles.ROW_GROUP:
            table.place, table.group = ("thead", "tbody", "tfoot").index(self._tag), table.group + 1
        elif table and role == roles.ROW:
            table.rows.append(Row(table.place, table.group, []))
        elif table and table.rows:
            self._line.suggestion = None
            columns, rows = max(integer(attributes.get("colspan"), 1), 1), max(integer(attributes.get("rowspan"), 1), 0)
            return self._close_cell, (outer, table.rows[-1].cells, columns, rows)
        return self._close_block, outer

    def _close_block(self, outer: tuple[Any, ...]) -> None:
        if self._line.pieces:
            self._end_line()
        start, label, self._tag, self._level, self._containers, self._line.keeps_breaks = outer
        if len(self._outline.blocks) > start:
            self._outline.add_box(start, label)

    def _close_list(self, outer: tuple[Any, ...]) -> None:
        self._lists.pop()
        self._close_block(outer)

    def _close_cell(self, state: tuple[Any, ...]) -> None:
        outer, cells, columns, rows = state
        self._end_line()
        if len(self._outline.blocks) == outer[0]:
            self._line.take_suggestion()
        is_header = self._tag == "th"
        self._close_block(outer)
        cells.append(Cell(outer[0], len(self._outline.blocks), is_header, columns, rows))

    def _close_table(self, outer: tuple[Any, ...]) -> None:
        self._end_line()
        table, outline = self._tables.pop(), self._outline
        if blocks := table_blocks(table, outline.blocks, self._containers):
            outline.collapse(table.start, blocks, "table")
        self._close_block(outer)

    def _end_line(self) -> None:
        """Make blocks of the inline content so far."""
        turns = self._line.page_turns
        raw, linked, bold = self._line.take()
        texts = inline.paragraphs_of(raw)
        if LINK_END in raw:
            self._add_with_links(texts, linked, bold, turns)
            return
        if len(texts) == 1 and _turns_pages(texts[0], linked, turns):
            self._outline.add_block(self._block(texts[0]), PAGE_TURNS, linked, bold)
            return
        if len(texts) == 1:
            self._outline.add_block(self._block(texts[0]), self._tag, linked, bold)
            return
        total = sum(map(len, texts))
        for text in texts:
            share = len(text) / total
            self._outline.add_block(self._block(text), self._tag, int(linked * share), int(bold * share))

    def _add_with_links(self, marked: list[str], linked: int, bold: int, turns: int) -> None:
        texts = [
            "\n".join(filter(None, (" ".join(line.split()) for line in without_links(one).split("\n"))))
            for one in marked
        ]
        total = sum(map(len, texts))
        for text, with_links in zip(texts, marked, strict=True):
            if not text:
                picture = Block(BlockKind.PARAGRAPH, with_links, self._containers)
                self._outline.pictures.append((len(self._outline.blocks), picture))
                continue
            block = self._block(text)
            if block.kind != BlockKind.FORMULA:
                block.with_links = self._block_text(block, with_links)
            tag = PAGE_TURNS if _turns_pages(text, linked, turns) else self._tag
            self._outline.add_block(block, tag, linked * len(text) // total, bold * len(text) // total)

    def _block_text(self, block: Block, text: str) -> str:
        return text.replace("\n", " ").replace(DISPLAY_SPAN, MATH_SPAN) if block.level else text

    def _block(self, text: str) -> Block:
        if self._level and len(text) <= LONGEST_HEADING:
            text = text.replace("\n", " ").replace(DISPLAY_SPAN, MATH_SPAN)
            return Block(BlockKind.HEADING, text, self._containers, self._level)
        mark = text[0]
        is_displayed = mark == DISPLAY_SPAN or (
            mark == MATH_SPAN and len(text) >= LEAST_FORMULA and not self._containers
        )
        if is_displayed and text.index(mark, 1) == len(text) - 1:
            return Block(BlockKind.FORMULA, text[1:-1], self._containers)
        return Block(BlockKind.PARAGRAPH, text, self._containers)


@lru_cache(maxsize=20_000)
def _label(*names: str | None) -> tuple[str, bool]:
    """A box's label from its tag and attributes, and whether that has the name of a menu."""
    label = " ".join(filter(None, names))[:MAX_LABEL]
    return label, _MENU_NAME.search(label.lower()) is not None


def _turns_pages(text: str, linked: int, turns: int) -> bool:
    return turns > 1 and len(text) - linked <= LONGEST_PAGE_TURN * turns


def _is_a_sentence(node: LexborNode) -> bool:
    first = node.first_child
    words = (first.text_content or "").strip() if first is not None and first.next is None else ""
    return words.count(" ") > 5 and words[-1] in ".!?"


def _is_code_block(node: LexborNode, role: int, attributes: Attributes) -> bool:
    """For an element whose class or style suggests code."""
    if "fragment" in (attributes.get("class") or "").split():  # Doxygen's. Slides have the same name for their steps.
        return roles.class_of(next(node.iter(), None)) == "line"
    return role in (BLOCK, roles.TABLE) or (role == roles.CODE and not roles.is_in_running_text(node))


def _stands_alone_on_lines(node: LexborNode) -> bool:
    """Whether a `code` element without `pre` is a block of several lines."""
    if (first := node.first_child) is None or (first.next is None and "\n" not in (first.text_content or "").strip()):
        return False
    if any(one is not None and not one.is_empty_text_node for one in (node.prev, node.next)):
        return False
    return any(child.tag == "br" or "\n" in (child.text_content or "") for child in node.iter(include_text=True))
