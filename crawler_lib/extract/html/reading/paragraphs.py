"""Makes blocks of the inline content that a `Line` has gathered."""

from typing import Final

from crawler_lib.extract.blocks import DISPLAY_SPAN, LINK_END, MATH_SPAN, Block, BlockKind, Container, without_links
from crawler_lib.extract.html.reading.inline import paragraphs_of
from crawler_lib.extract.html.reading.line import Line
from crawler_lib.extract.html.reading.outline import CONTROL, Outline

LONGEST_HEADING: Final = 400
LEAST_FORMULA: Final = 20  # characters, for an inline formula that stands alone to count as a displayed one
LONGEST_PAGE_TURN: Final = 16  # the words beside each link to the next page or the like


def add_paragraphs(outline: Outline, line: Line, tag: str, level: int, containers: tuple[Container, ...]) -> None:
    """They share the line's linked and bold characters by their lengths."""
    turns = line.page_turns
    linked = line.linked
    bold = line.bold
    raw = line.take()
    marked = paragraphs_of(raw)
    has_links = LINK_END in raw
    texts = [_unlinked(text) for text in marked] if has_links else marked
    total = 0
    for text in texts:
        total += len(text)
    if turns > 1 and len(texts) == 1 and total - linked <= LONGEST_PAGE_TURN * turns:
        tag = CONTROL
    for place, text in enumerate(texts):
        if not text:
            outline.pictures.append((len(outline.blocks), Block(BlockKind.PARAGRAPH, marked[place], containers)))
            continue
        block = _block(text, level, containers)
        if has_links and block.kind is not BlockKind.FORMULA:
            block.with_links = _on_one_line(marked[place]) if block.level else marked[place]
        outline.add_block(block, tag, linked * len(text) // total, bold * len(text) // total)


def _block(text: str, level: int, containers: tuple[Container, ...]) -> Block:
    if level and len(text) <= LONGEST_HEADING:
        return Block(BlockKind.HEADING, _on_one_line(text), containers, level)
    is_displayed = text.startswith(DISPLAY_SPAN) or (
        text.startswith(MATH_SPAN) and len(text) >= LEAST_FORMULA and not containers
    )
    if is_displayed and text.find(text[0], 1) == len(text) - 1:
        return Block(BlockKind.FORMULA, text[1:-1], containers)
    return Block(BlockKind.PARAGRAPH, text, containers)


def _on_one_line(text: str) -> str:
    return text.replace("\n", " ").replace(DISPLAY_SPAN, MATH_SPAN)


def _unlinked(text: str) -> str:
    lines = [" ".join(line.split()) for line in without_links(text).split("\n")]
    return "\n".join([line for line in lines if line])
