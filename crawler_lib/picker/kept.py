"""Which elements hold the text that an extractor keeps."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.dropped import kept_blocks
from crawler_lib.extract.html.selectors import outermost
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.extract.parsers import Parser
from crawler_lib.picker.selectors import ancestors

SURE_FROM = 12  # characters. A shorter text counts only just where it is expected.
LOOK_AHEAD = 3_000


def kept_elements(page: HtmlPage, parser: Parser, drop: str | None) -> Iterator[LexborNode]:
    """Those of the main text, without what a rule drops and what holds that."""
    dropped: set[int] = set()
    holders: set[int] = set()
    for match in outermost(page.tree, drop) if drop else ():
        dropped.update(node.mem_id for node in match.traverse())
        holders.update(node.mem_id for node in ancestors(match))
    waiting = list(_of_main_text(page, parser))[::-1]
    while waiting:
        node = waiting.pop()
        if node.mem_id in holders and parser.selector:
            waiting += list(node.iter())[::-1]
        elif node.mem_id not in dropped:
            yield node


def _of_main_text(page: HtmlPage, parser: Parser) -> Iterator[LexborNode]:
    """Blocks do not know their elements, which would slow every crawl. So the two are lined up by their letters."""
    if parser.selector:
        yield from outermost(page.tree, parser.selector)
        return
    outline, kept = page.outline, kept_blocks(page, parser)
    letters = [_letters(block.text) for block in outline.blocks]
    whole, ends, position = "".join(letters), list(accumulate(map(len, letters))), 0
    unread = [*(menu for _, menu in outline.menus), *outline.hidden, *page.tree.css("script, style")]
    skipped = {node.mem_id for element in unread for node in element.traverse()}
    for node in page.tree.body.traverse(include_text=True) if page.tree.body else ():
        if not (node.is_text_node and node.parent and node.parent.mem_id not in skipped):
            continue
        if text := _letters(node.text_content or ""):
            found = whole.find(text, position, position + len(text) + LOOK_AHEAD * (len(text) >= SURE_FROM))
            if found >= 0:
                position = found + len(text)
                yield from [node.parent] * kept[bisect_right(ends, found)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
