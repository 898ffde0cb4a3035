"""The typed blocks of a text. Every reader gives these, and the writers turn them into plain text or Markdown."""

import re
from enum import IntEnum
from typing import Final, final

# Inside a block's text, a pair of these surrounds a span. They are surrogates, which no decoded page can contain.
CODE_SPAN: Final = chr(0xD800)
MATH_SPAN: Final = chr(0xD801)
DISPLAY_SPAN: Final = chr(0xD802)
STRUCK_SPAN: Final = chr(0xD803)
# A link is `LINK`, its text, `ADDRESS`, its URL in hex, and `LINK_END`. An image starts with `IMAGE`, and has its alt.
LINK: Final = chr(0xD807)
IMAGE: Final = chr(0xD808)
ADDRESS: Final = chr(0xD809)
LINK_END: Final = chr(0xD80A)
_LINK_MARKS: Final = re.compile(f"{IMAGE}[^{LINK_END}]*+{LINK_END}|{LINK}|{ADDRESS}[0-9a-f]*+{LINK_END}")
ADDRESS_MARKS: Final = re.compile(f"{ADDRESS}([0-9a-f]*+){LINK_END}")
QUOTE: Final = "> "


class BlockKind(IntEnum):
    PARAGRAPH = 0
    HEADING = 1
    CODE = 2
    FORMULA = 3  # its text is TeX
    TABLE = 4


@final
class Container:
    """One list item or one quote. Blocks that are in the same one share the object."""

    def __init__(self, marker: str, siblings: object = None) -> None:
        self.marker = marker  # `QUOTE`, or an item's "- ", "3. " or "b. "
        self.siblings = siblings  # shared by the items of one list


@final
class Block:
    def __init__(
        self,
        kind: BlockKind,
        text: str,
        containers: tuple[Container, ...] = (),
        level: int = 0,
        language: str = "",
        rows: list[list[str]] | None = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.containers = containers  # the outermost first
        self.level = level  # of a heading
        self.language = language  # of code
        self.rows = rows  # of a table. Its `text` has the same cells, for measuring.
        self.with_links = ""  # the text with its links and images, where those are kept


def link_span(mark: str, text: str, url: str) -> str:
    return f"{mark}{text}{ADDRESS}{url.encode().hex()}{LINK_END}"


def without_links(text: str) -> str:
    """A link leaves its text, and an image nothing."""
    return _LINK_MARKS.sub("", text) if LINK_END in text else text
