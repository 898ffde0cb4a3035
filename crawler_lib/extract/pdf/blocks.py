"""Turns the groups of a PDF's lines into blocks. Headings go by their size, and list items by their markers."""

from collections.abc import Iterator, Sequence

from crawler_lib.extract.blocks import Block, BlockKind, Container
from crawler_lib.extract.lines import BULLET, NUMBERED, LineJoiner
from crawler_lib.extract.pdf.characters import clean_text
from crawler_lib.extract.pdf.lines import Line
from crawler_lib.extract.pdf.paragraphs import LARGER, SMALLER, Group

LONGEST_HEADING = 200
LONGEST_BOLD_HEADING = 80
MOST_SPACES = 60


def blocks_of(groups: Sequence[Group], body_size: float) -> Iterator[Block]:
    joiner = LineJoiner("\n".join(line.text for group in groups for line in group.lines))
    sizes = sorted({size for group in groups if (size := _heading_size(group, body_size))}, reverse=True)
    levels, siblings = {size: min(level, 6) for level, size in enumerate(sizes, 1)}, object()
    for group in groups:
        if group.rows:
            rows = [[cell and " ".join(joiner.join(cell.split("\n")).split()) for cell in row] for row in group.rows]
            yield Block(BlockKind.TABLE, " ".join(map(" ".join, rows)), rows=rows)
        elif group.kind == BlockKind.CODE:
            yield Block(BlockKind.CODE, _code(group.lines))
        elif size := _heading_size(group, body_size):
            yield Block(BlockKind.HEADING, joiner.join([line.text for line in group.lines]), level=levels[size])
        else:
            text = joiner.join([line.text for line in group.lines])
            heading = clean_text(group.lines[0].cells[0].bold_start)
            if " " in heading and text.startswith(f"{heading} "):
                yield Block(BlockKind.HEADING, heading.removesuffix("."), level=min(len(levels) + 1, 6))
                text = text[len(heading) + 1 :]
            yield _paragraph(text, siblings)


def _heading_size(group: Group, body_size: float) -> int | None:
    """A heading's size, rounded. A short line in bold at the body's size is a heading of the lowest level."""
    first, length = group.lines[0], sum(len(line.text) for line in group.lines)
    if (
        group.kind != BlockKind.PARAGRAPH
        or first.stands_alone
        or length > LONGEST_HEADING
        or not any(map(str.isalpha, first.text))
    ):
        return None
    if first.size >= LARGER * body_size:
        return round(first.size)
    is_label = len(group.lines) == 1 and length <= LONGEST_BOLD_HEADING and first.text[-1] not in ".,;:"
    return (
        1 if first.is_bold and is_label and first.size >= SMALLER * body_size and not BULLET.match(first.text) else None
    )


def _paragraph(text: str, siblings: object) -> Block:
    if (bullet := BULLET.match(text)) and bullet[0][0] != "—":
        return Block(BlockKind.PARAGRAPH, text[bullet.end() :], (Container("- ", siblings),))
    if (number := NUMBERED.match(text)) and number[1].isdigit() and number[0] == f"{number[1]}. ":
        return Block(BlockKind.PARAGRAPH, text[number.end() :], (Container(number[0], siblings),))
    return Block(BlockKind.PARAGRAPH, text)


def _code(lines: list[Line]) -> str:
    """Lines with their indentation, the spaces between their cells, and their empty lines."""
    width = max(lines, key=lambda line: len(line.cells[0].text)).character_width or 1
    margin, written = min(line.indent for line in lines), list[str]()
    for before, line in zip([lines[0], *lines], lines, strict=False):
        text, start = "", line.cells[0].left - line.indent + margin
        for cell in line.cells:
            spaces = round((cell.left - start) / width) - len(text)
            text += " " * min(max(spaces, bool(text)), MOST_SPACES) + cell.text
        written += ["", text] if not line.starts_column and line.y - before.y > 1.8 * line.size else [text]
    return "\n".join(written)
