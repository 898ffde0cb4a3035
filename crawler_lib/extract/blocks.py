"""The typed blocks of a text. Every reader gives these, and the writers turn them into plain text or Markdown."""

from dataclasses import dataclass
from enum import IntEnum

# Inside a block's text, a pair of these surrounds a span. They are surrogates, which no decoded page can contain.
CODE_SPAN, MATH_SPAN, DISPLAY_SPAN, STRUCK_SPAN = "\ud800", "\ud801", "\ud802", "\ud803"
QUOTE = "> "


class BlockKind(IntEnum):
    PARAGRAPH = 0
    HEADING = 1
    CODE = 2
    FORMULA = 3  # its text is TeX
    TABLE = 4


@dataclass(slots=True, eq=False)
class Container:
    """One list item or one quote. Blocks that are in the same one share the object."""

    marker: str  # `QUOTE`, or an item's "- ", "3. " or "b. "
    siblings: object = None  # shared by the items of one list


@dataclass(slots=True)
class Block:
    kind: BlockKind
    text: str
    containers: tuple[Container, ...] = ()  # the outermost first
    level: int = 0  # of a heading
    language: str = ""  # of code
    rows: list[list[str]] | None = None  # of a table. Its `text` has the same cells, for measuring.
