"""A page's blocks, and the boxes around them.

A box is a block element, known by the range of blocks that it holds. Wrappers around the same blocks are one box.
"""

from typing import Final, final

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import Block

MAX_BOX_LABEL: Final = 1_000
CONTROL: Final = "control"  # in place of the tag of a line such as "Next: Tides, Up: Water", or of a button's name


@final
class Outline:
    """It is kept in columns, which the scorer reads as arrays. Boxes are in the order in which they end."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.tags: list[str] = []  # of the element that each block stands in
        self.linked: list[int] = []  # characters inside links
        self.bold: list[int] = []
        self.box_starts: list[int] = []
        self.box_ends: list[int] = []
        self.box_labels: list[str] = []  # the tag, role, id and class of each wrapper
        self.hidden: list[LexborNode] = []  # elements that were not read
        # Each of these has the number of blocks before it.
        self.menus: list[tuple[int, LexborNode]] = []  # which were not read either
        self.bylines: list[tuple[int, LexborNode]] = []  # elements that may name an author
        self.pictures: list[tuple[int, Block]] = []  # paragraphs that have only images, where links are kept

    def with_pictures(self, chosen: list[bool]) -> list[Block]:
        """The chosen blocks, and the pictures that stand after one of them and not far before another."""
        if not self.pictures:
            return [block for place, block in enumerate(self.blocks) if chosen[place]]
        pictures: dict[int, list[Block]] = {}
        for place, picture in self.pictures:
            if (
                0 < place <= len(chosen)
                and chosen[place - 1]
                and (place == len(chosen) or any(chosen[place : place + 3]))
            ):
                pictures.setdefault(place, []).append(picture)
        blocks: list[Block] = []
        for place, block in enumerate(self.blocks, 1):
            if chosen[place - 1]:
                blocks += (block, *pictures.get(place, ()))
        return blocks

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
        while self.pictures and self.pictures[-1][0] > start:
            del self.pictures[-1]
        for block in blocks[:-1]:
            self.add_block(block, "caption")
        self.add_block(blocks[-1], tag, linked, bold)
