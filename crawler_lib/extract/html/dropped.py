"""All of a page's visible text, with a mark on each block that its extractor dropped."""

from collections.abc import Iterator

from crawler_lib.extract.html.reading.walk import outline_of
from crawler_lib.extract.html.selectors import selected_blocks
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import QUICK, Parser
from crawler_lib.extract.writers.markdown import write_markdown
from crawler_lib.extract.writers.plain import plain_text, write_plain

KEPT, DROPPED = "        | ", "dropped | "


def marked_lines(page: HtmlPage, parser: Parser) -> Iterator[str]:
    write, outline = write_markdown if parser.markdown else write_plain, page.outline
    # A menu stands before the block that has its number.
    menus = [(number, 0, block, False) for number, menu in outline.menus for block in outline_of(menu).blocks]
    blocks = [
        (number, 1, *one) for number, one in enumerate(zip(outline.blocks, kept_blocks(page, parser), strict=True))
    ]
    for *_, block, is_kept in sorted([*menus, *blocks], key=lambda one: one[:2]):
        yield from ((KEPT if is_kept else DROPPED) + line for line in write([block]).split("\n"))


def kept_blocks(page: HtmlPage, parser: Parser) -> list[bool]:
    """Whether each block of the outline is kept. Other extractors than the quick one give only text to go by."""
    if parser.extractor == QUICK:
        return page.chosen()
    if parser.selector:
        selected = {block.text for block in selected_blocks(page.tree, parser.selector)}
        return [block.text in selected for block in page.outline.blocks]
    lines = set(map(_letters, (page.read(parser).text or "").split("\n")))
    return [_letters(plain_text(block).partition("\n")[0]) in lines for block in page.outline.blocks]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
