"""The typed blocks of a text. Every reader gives these, and the writers turn them into plain text or Markdown."""

import re
from dataclasses import dataclass
from enum import IntEnum

# Inside a block's text, a pair of these surrounds a span. They are surrogates, which no decoded page can contain.
CODE_SPAN, MATH_SPAN, DISPLAY_SPAN, STRUCK_SPAN = "\ud800", "\ud801", "\ud802", "\ud803"
# A link is `LINK`, its text, `ADDRESS`, its URL in hex, and `LINK_END`. An image starts with `IMAGE`, and has its alt.
LINK, IMAGE, ADDRESS, LINK_END = "\ud807", "\ud808", "\ud809", "\ud80a"
_LINK_MARKS = re.compile(f"{IMAGE}[^{LINK_END}]*+{LINK_END}|{LINK}|{ADDRESS}[0-9a-f]*+{LINK_END}")
ADDRESS_MARKS = re.compile(f"{ADDRESS}([0-9a-f]*+){LINK_END}")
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
    with_links: str = ""  # the text with its links and images, where those are kept


def link_span(mark: str, text: str, url: str) -> str:
    return f"{mark}{text}{ADDRESS}{url.encode().hex()}{LINK_END}"


def without_links(text: str) -> str:
    """A link leaves its text, and an image nothing."""
    return _LINK_MARKS.sub("", text) if LINK_END in text else text
