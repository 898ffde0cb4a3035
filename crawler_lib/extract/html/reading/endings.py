"""What the walk has to do at the end of an element."""

from typing import Final, final

from crawler_lib.extract.blocks import Container

# Of inline elements
NOTHING: Final = 0
END_BOLD: Final = 1
END_LINK: Final = 2
END_SPAN: Final = 3
END_KEPT_BREAKS: Final = 4
# Of blocks
END_BLOCK: Final = 5
END_LIST: Final = 6
END_TABLE: Final = 7
END_CELL: Final = 8

# How a span is written
NO_SPAN: Final = 0
AS_CODE: Final = 1
AS_STRUCK: Final = 2
AS_QUOTATION: Final = 3
AS_NOTE_MARK: Final = 4
AS_SUPERSCRIPT: Final = 5
AS_SUBSCRIPT: Final = 6
AS_SIDENOTE: Final = 7
AS_LINK: Final = 8


class Ending:
    def __init__(self, kind: int) -> None:
        self.kind = kind


@final
class SpanEnding(Ending):
    """Of a span or a link, whose content starts at the piece `start` of the block `number`."""

    def __init__(self, kind: int, form: int, number: int, start: int) -> None:
        self.kind = kind
        self.form = form
        self.number = number
        self.start = start
        self.is_fragment = False
        self.url = ""


@final
class BlockEnding(Ending):
    """Of a box whose blocks begin at `start`. The rest is the walk's state outside it."""

    def __init__(
        self, start: int, label: str, tag: str, level: int, containers: tuple[Container, ...], keeps_breaks: bool
    ) -> None:
        self.kind = END_BLOCK
        self.start = start
        self.label = label
        self.tag = tag
        self.level = level
        self.containers = containers
        self.keeps_breaks = keeps_breaks


PLAIN_ENDING: Final = Ending(NOTHING)
BOLD_ENDING: Final = Ending(END_BOLD)
KEPT_BREAKS_ENDING: Final = Ending(END_KEPT_BREAKS)
