"""Blocks as Markdown."""

import re
from collections.abc import Iterable
from typing import Final

from crawler_lib.extract.blocks import DISPLAY_SPAN, QUOTE, Block, BlockKind, Container
from crawler_lib.extract.writers.escaping import backticks_around, inline_markdown, paragraph_markdown, tex_span

_ESCAPED_PIPE: Final = "\\|"
_NUMBER: Final = re.compile(r"\d{1,9}\. ")
_CLOSING_HASHES: Final = re.compile(r"(?<![^ ])#+$")


def write_markdown(blocks: Iterable[Block]) -> str:
    parts, opened = list[str](), set[Container]()
    before: tuple[Container, ...] = ()
    after_paragraph = False
    for block in blocks:
        containers = block.containers
        while block.kind == BlockKind.CODE and containers and containers[-1].marker == QUOTE:
            containers = containers[:-1]  # code is often quoted only to indent it, and is exact without the `>`
        if parts:
            parts.append(_separator(before, containers, opened, after_paragraph) if containers else "\n\n")
        parts.append(
            _inside(containers, opened, block) if containers else _block(block, block.with_links or block.text)
        )
        before, after_paragraph = containers, block.kind == BlockKind.PARAGRAPH
    return "".join(parts)


def _block(block: Block, text: str) -> str:
    if block.kind == BlockKind.PARAGRAPH:
        return paragraph_markdown(text)
    if block.kind == BlockKind.HEADING:
        heading = inline_markdown(text)
        return "#" * block.level + " " + (_CLOSING_HASHES.sub(r"\\\g<0>", heading) if "#" in heading else heading)
    if block.kind == BlockKind.CODE:
        fence = backticks_around(text, 3)
        return f"{fence}{block.language}\n{text}\n{fence}"
    return _table(block.rows) if block.rows else tex_span(text, DISPLAY_SPAN)


def _table(rows: list[list[str]]) -> str:
    """The first row is the header, since a pipe table must have one."""

    def line(cells: list[str]) -> str:
        return "|" + "".join(
            f" {inline_markdown(cell).replace('|', _ESCAPED_PIPE)} |" if cell else " |" for cell in cells
        )

    width = max(map(len, rows))
    return "\n".join([line(rows[0] + [""] * (width - len(rows[0]))), "|" + " --- |" * width, *map(line, rows[1:])])


def _inside(containers: tuple[Container, ...], opened: set[Container], block: Block) -> str:
    """A block with the markers of the containers that it opens, and the indentation of those that it goes on."""
    first, label = "", ""
    for one in containers:
        first += _indent(one) if one in opened else _marker(one)
        if one not in opened and _marker(one) != one.marker:
            label += one.marker
        opened.add(one)
    # Markdown has no letters or numerals for lists, so those follow a bullet as text.
    if label and block.kind == BlockKind.PARAGRAPH:
        text = _block(block, label + (block.with_links or block.text))
    else:
        text = (f"{paragraph_markdown(label.strip())}\n\n" if label else "") + _block(
            block, block.with_links or block.text
        )
    if "\n" not in text:
        return first + text
    rest = "".join(map(_indent, containers))
    head, *tail = text.split("\n")
    return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in tail)])


def _separator(
    before: tuple[Container, ...], now: tuple[Container, ...], opened: set[Container], after_paragraph: bool
) -> str:
    """A blank line, except between the items of a list."""
    shared = 0
    while shared < min(len(before), len(now)) and before[shared] is now[shared]:
        shared += 1
    if after_paragraph and shared < len(now) and (item := now[shared]) not in opened and item.marker != QUOTE:
        is_next = shared < len(before) and before[shared].siblings is item.siblings
        is_next = is_next and (_marker(item) == "- ") == (_marker(before[shared]) == "- ")
        starts_inner_list = shared == len(before) > 0 and before[-1].marker != QUOTE and _marker(item) in ("- ", "1. ")
        if is_next or starts_inner_list:
            return "\n"
    return "\n" + "".join(map(_indent, now[:shared])).rstrip() + "\n"


def _marker(container: Container) -> str:
    marker = container.marker
    return marker if marker in ("- ", QUOTE) or _NUMBER.fullmatch(marker) else "- "


def _indent(container: Container) -> str:
    return QUOTE if container.marker == QUOTE else " " * len(_marker(container))
