"""A page's blocks, and the boxes around them.

A box is a block element, known by the range of blocks that it holds. Wrappers around the same blocks are one box.
"""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import Block

MAX_BOX_LABEL = 1_000


@dataclass(slots=True)
class Outline:
    """It is kept in columns, which the scorer reads as arrays. Boxes are in the order in which they end."""

    blocks: list[Block] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # of the element that each block stands in
    linked: list[int] = field(default_factory=list)  # characters inside links
    bold: list[int] = field(default_factory=list)
    box_starts: list[int] = field(default_factory=list)
    box_ends: list[int] = field(default_factory=list)
    box_labels: list[str] = field(default_factory=list)  # the tag, role, id and class of each wrapper
    # Elements that were not read: menus, with the number of blocks before each, and hidden elements.
    menus: list[tuple[int, LexborNode]] = field(default_factory=list)
    hidden: list[LexborNode] = field(default_factory=list)

    def add_block(self, block: Block, tag: str, linked: int = 0, bold: int = 0) -> None:
        self.blocks.append(block)
        self.tags.append(tag)
        self.linked.append(linked)
        self.bold.append(bold)

    def add_box(self, start: int, label: str) -> None:
        """End a box that holds the blocks from `start` on."""
        end = len(self.blocks)
        if self.box_ends and self.box_ends[-1] == end and self.box_starts[-1] == start:
            if len(self.box_labels[-1]) < MAX_BOX_LABEL:
                self.box_labels[-1] += " " + label
        else:
            self.box_starts.append(start)
            self.box_ends.append(end)
            self.box_labels.append(label)

    def collapse(self, start: int, blocks: list[Block], tag: str) -> None:
        """Replace the blocks from `start` on, and their boxes. The last new block gets their links and bold text."""
        linked, bold = sum(self.linked[start:]), sum(self.bold[start:])
        del self.blocks[start:], self.tags[start:], self.linked[start:], self.bold[start:]
        while self.box_starts and self.box_starts[-1] >= start:
            del self.box_starts[-1], self.box_ends[-1], self.box_labels[-1]
        for block in blocks[:-1]:
            self.add_block(block, "caption")
        self.add_block(blocks[-1], tag, linked, bold)
