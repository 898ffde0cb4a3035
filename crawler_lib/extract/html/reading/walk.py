"""One walk over a tree, which gives its outline. This is the hot loop of the crawler: a page has thousands of nodes."""

from collections.abc import Callable, Collection
from typing import Final, final

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import QUOTE, Block, BlockKind, Container
from crawler_lib.extract.html.reading import code, endings, maths, roles
from crawler_lib.extract.html.reading.endings import BlockEnding, Ending
from crawler_lib.extract.html.reading.line import Line
from crawler_lib.extract.html.reading.lists import ListCounter, integer
from crawler_lib.extract.html.reading.outline import CONTROL, Outline
from crawler_lib.extract.html.reading.paragraphs import add_paragraphs
from crawler_lib.extract.html.reading.roles import Attributes, Tag
from crawler_lib.extract.html.reading.tables import Cell, Row, TableCells, table_blocks

MAX_LABEL: Final = 100
MAX_CONTAINERS: Final = 8  # deeper lists and quotes are not indented further

# It is given an element with the name of a menu or a consent notice, its label and its depth.
MenuTest = Callable[[LexborNode, str, int], bool]


def outline_of(
    root: LexborNode, is_menu: MenuTest | None = None, shown: Collection[int] = (), base: str | None = None
) -> Outline:
    """Read an element. It skips what `is_menu` picks, and reads the hidden elements whose `mem_id` is in `shown`.

    With a `base` for their addresses, it keeps links and images.
    """
    return _Walk(is_menu, {root.mem_id, *shown}, base).run(root)


@final
class _Walk:
    def __init__(self, is_menu: MenuTest | None, shown: set[int], base: str | None) -> None:
        self._is_menu = is_menu
        self._shown = shown
        self._keeps_links = base is not None
        self._outline = Outline()
        self._line = Line(base)
        # For each open element: the node after it, and what to do at its end.
        self._nexts: list[LexborNode | None] = []
        self._endings: list[Ending] = []
        # What the innermost block element is, and is in.
        self._tag = "body"
        self._level = 0
        self._containers: tuple[Container, ...] = ()
        self._lists = [ListCounter()]
        self._tables: list[TableCells] = []
        self._cells: list[Cell] = []

    def run(self, root: LexborNode) -> Outline:
        line = self._line
        node: LexborNode | None = None
        ending = self._open(root, roles.tag_of(root))
        if ending is not None:
            self._nexts.append(None)
            self._endings.append(ending)
            node = root.first_child
        while self._endings:
            if node is None:
                node = self._nexts.pop()
                self._close(self._endings.pop())
                continue
            tag = roles.tag_of(node)
            if tag.role == roles.TEXT:
                if line.pieces or not node.is_empty_text_node:
                    line.add_text(node.text_content or "")
                node = node.next
            elif tag.role == roles.TEMPLATE and "shadowrootmode" in node.attrs:
                self._nexts.append(node.next)
                self._endings.append(endings.PLAIN_ENDING)
                node = node.template_fragments()[0].first_child
            else:
                ending = None if tag.role == roles.SKIP else self._open(node, tag)
                if ending is None:
                    node = node.next
                else:
                    self._nexts.append(node.next)
                    self._endings.append(ending)
                    node = node.first_child
        self._end_line()
        outline = self._outline  # the page is the last box, even where another has the same blocks
        outline.box_starts.append(0)
        outline.box_ends.append(len(outline.blocks))
        outline.box_labels.append("")
        return outline

    def _open(self, node: LexborNode, tag: Tag) -> Ending | None:
        """Start an element. None means that it is read whole, or left out."""
        role = tag.role
        name = tag.name
        if role == roles.SCRIPT:
            self._line.add(maths.script_formula(node))
            return None
        attributes = node.attributes
        if role == roles.IMAGE and not (self._keeps_links or attributes.get("alt")):
            return None
        traits = roles.traits_of(attributes) if attributes else 0
        may_be_menu = tag.names_menu or traits & roles.MAY_BE_MENU != 0
        traits &= ~roles.MAY_BE_MENU
        if traits:
            if traits & roles.LEFT_OUT_OR_FORMULA and self._is_dealt_with(node, role, attributes, traits):
                return None
            if traits & roles.AUTHOR:
                traits ^= roles.AUTHOR
                if name not in ("body", "article", "main", "img"):
                    self._outline.bylines.append((len(self._outline.blocks), node))
            role = self._styled_role(node, role, attributes, traits)
        if role == roles.CUSTOM or role == roles.BUTTON:
            role = roles.INLINE if roles.is_in_running_text(node) or ":" in name else roles.BLOCK
            if "aria-expanded" in attributes:
                name = "summary"
            elif role == roles.BLOCK and "-" in name and _is_a_sentence(node):
                name = "p"
        elif role == roles.CODE and _stands_alone_on_lines(node):
            role = roles.PRE
        if role < roles.BLOCK:
            return self._line.open(node, role, attributes, traits)
        if self._line.pieces:
            self._end_line()
        if role != roles.CELL and role != roles.ITEM and node.first_child is None:
            return None
        label = _label(name, attributes)
        is_menu = self._is_menu
        if may_be_menu and is_menu is not None and roles.names_menu(label) and is_menu(node, label, len(self._endings)):
            self._outline.menus.append((len(self._outline.blocks), node))
            return None
        if role == roles.PRE:
            self._add_code(node, label)
            return None
        if name == "dialog" and "open" not in attributes:
            return None
        ending = self._open_block(name, role, attributes, traits, label)
        if role > roles.HEADING:
            self._open_structure(node, role, attributes, ending)
        return ending

    def _styled_role(self, node: LexborNode, role: int, attributes: Attributes, traits: int) -> int:
        if traits & roles.CODE_BLOCK and _is_code_block(node, role, attributes):
            return roles.PRE
        if traits & roles.AS_BLOCK and role in (roles.INLINE, roles.CUSTOM, roles.LINK, roles.BOLD, roles.CODE):
            self._end_line()
            return roles.PRE if role == roles.CODE else roles.LINK if role == roles.LINK else roles.BLOCK
        return roles.INLINE if traits & roles.AS_INLINE and role == roles.BLOCK else role

    def _is_dealt_with(self, node: LexborNode, role: int, attributes: Attributes, traits: int) -> bool:
        """Take the elements that are not read node by node: formulas, and what a browser does not show."""
        if traits & roles.FORMULA and role != roles.IMAGE and (formula := maths.wrapped_formula(node, attributes)):
            self._line.add(formula)
            return True
        if node.mem_id in self._shown:
            return False
        if traits & roles.SCREEN_READER:
            self._line.suggestion = node
            return True
        if traits & roles.HIDDEN and role == roles.INLINE and roles.is_default_variant(node):
            return False
        if traits & roles.HIDDEN and not roles.is_disclosure(node, attributes):
            if role >= roles.CUSTOM:
                self._outline.hidden.append(node)
            return True
        if traits & roles.DECORATION:
            return True
        return traits & roles.RENDERED_FORMULA != 0 and maths.is_rendering_of_script(node)

    def _add_code(self, node: LexborNode, label: str) -> None:
        if text := code.code_of(node):
            start = len(self._outline.blocks)
            self._outline.add_block(Block(BlockKind.CODE, text, self._containers, 0, code.language_of(node)), "pre")
            self._outline.add_box(start, label)

    def _open_block(self, name: str, role: int, attributes: Attributes, traits: int, label: str) -> BlockEnding:
        blocks = self._outline.blocks
        ending = BlockEnding(len(blocks), label, self._tag, self._level, self._containers, self._line.keeps_breaks)
        self._tag = name
        if traits & roles.KEEPS_BREAKS:
            self._line.keeps_breaks = True
        if role == roles.HEADING:
            self._level = ord(name[1]) - ord("0")
        elif attributes.get("role") == "heading":
            self._level = min(max(integer(attributes.get("aria-level"), 2), 1), 6)
        elif self._level and name == "p" and blocks and blocks[-1].level:
            self._level = 0  # the heading was never closed
        return ending

    def _open_structure(self, node: LexborNode, role: int, attributes: Attributes, ending: BlockEnding) -> None:
        """Start a list, a quote, a table, or a part of one."""
        table = self._tables[-1] if self._tables else None
        if role == roles.LIST:
            self._lists.append(ListCounter(node if self._tag == "ol" else None))
            ending.kind = endings.END_LIST
        elif role == roles.ITEM or role == roles.QUOTE:
            container = self._lists[-1].item(attributes) if role == roles.ITEM else Container(QUOTE)
            self._containers = (*self._containers[: MAX_CONTAINERS - 1], container)
        elif role == roles.TABLE:
            if table is not None:
                table.inner_tables += 1
            self._tables.append(TableCells(ending.start, attributes.get("role") in ("presentation", "none")))
            ending.kind = endings.END_TABLE
        elif table is not None and role == roles.ROW_GROUP:
            table.place = 0 if self._tag == "thead" else 1 if self._tag == "tbody" else 2
            table.group += 1
        elif table is not None and role == roles.ROW:
            table.rows.append(Row(table.place, table.group))
        elif table is not None and table.rows:
            self._line.suggestion = None
            columns = max(integer(attributes.get("colspan"), 1), 1)
            rows = max(integer(attributes.get("rowspan"), 1), 0)
            cell = Cell(ending.start, self._tag == "th", columns, rows)
            table.rows[-1].cells.append(cell)
            self._cells.append(cell)
            ending.kind = endings.END_CELL

    def _close(self, ending: Ending) -> None:
        if not isinstance(ending, BlockEnding):
            if ending.kind != endings.NOTHING:
                self._line.close(ending)
            return
        outline = self._outline
        if ending.kind == endings.END_LIST:
            self._lists.pop()
        elif ending.kind == endings.END_CELL:
            self._end_line()
            if len(outline.blocks) == ending.start:
                self._fill_empty_cell()
        elif ending.kind == endings.END_TABLE:
            self._end_line()
            table = self._tables.pop()
            if blocks := table_blocks(table, outline.blocks, self._containers):
                outline.collapse(table.start, blocks, "table")
        if self._line.pieces:
            self._end_line()
        self._tag = ending.tag
        self._level = ending.level
        self._containers = ending.containers
        self._line.keeps_breaks = ending.keeps_breaks
        if len(outline.blocks) > ending.start:
            outline.add_box(ending.start, ending.label)
        if ending.kind == endings.END_CELL:
            self._cells.pop().end = len(outline.blocks)

    def _fill_empty_cell(self) -> None:
        """A linked image's name is a cell's value in a table of data. In one for layout, it names a button."""
        holder = None if self._line.suggestion is None else self._line.suggestion.parent
        if holder is not None and holder.tag == "a":
            self._tag = CONTROL
            self._cells[-1].is_button = True
        self._line.take_suggestion()

    def _end_line(self) -> None:
        add_paragraphs(self._outline, self._line, self._tag, self._level, self._containers)


def _label(tag: str, attributes: Attributes) -> str:
    """A box's label: its tag, role, microdata, id and classes."""
    label = tag
    if attributes:
        for name in ("role", "itemprop", "id", "class"):
            value = attributes.get(name)
            if value:
                label = f"{label} {value}"
    return label[:MAX_LABEL]


def _is_a_sentence(node: LexborNode) -> bool:
    first = node.first_child
    words = (first.text_content or "").strip() if first is not None and first.next is None else ""
    return words.count(" ") > 5 and words[-1] in ".!?"


def _is_code_block(node: LexborNode, role: int, attributes: Attributes) -> bool:
    """For an element whose class or style suggests code."""
    if "fragment" in (attributes.get("class") or "").split():  # Doxygen's. Slides have the same name for their steps.
        return roles.class_of(next(node.iter(), None)) == "line"
    return role in (roles.BLOCK, roles.TABLE) or (role == roles.CODE and not roles.is_in_running_text(node))


def _stands_alone_on_lines(node: LexborNode) -> bool:
    """Whether a `code` element without `pre` is a block of several lines."""
    first = node.first_child
    if first is None or (first.next is None and "\n" not in (first.text_content or "").strip()):
        return False
    if any(one is not None and not one.is_empty_text_node for one in (node.prev, node.next)):
        return False
    return any(child.tag == "br" or "\n" in (child.text_content or "") for child in node.iter(include_text=True))
