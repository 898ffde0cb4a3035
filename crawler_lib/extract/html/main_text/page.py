"""Reads a page's body for the scorer. Menus are skipped, and a page that a script would reveal is shown."""

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.reading.walk import outline_of

LONGEST_MENU_ITEM = 50
DEEPEST_MENU = 60  # each test reads the element's text, so nested ones must be few
LEAST_REVEALED = 500  # characters


def page_outline(body: LexborNode) -> Outline:
    outline = outline_of(body, _is_menu)
    visible = sum(len(block.text) for block in outline.blocks) - sum(outline.linked)
    shown = [node.mem_id for node in outline.hidden if _is_the_page(node, visible)]
    return outline_of(body, _is_menu, shown) if shown else outline


def _is_menu(node: LexborNode, depth: int) -> bool:
    """Menus hold half of a typical page's nodes, so skipping them saves much. A name is no proof, as in `has-menu`."""
    if depth > DEEPEST_MENU or node.tag in ("td", "th", "tr"):
        return False
    if node.css_first("main, article, h1, pre, p + p"):
        return False
    links, is_nav = len(node.css("a[href]")), node.tag == "nav"
    return links >= (1 if is_nav else 3) and len(node.text(strip=True)) <= LONGEST_MENU_ITEM * max(links, 10 * is_nav)


def _is_the_page(hidden: LexborNode, others: int) -> bool:
    """Whether a hidden element holds more than the rest. Many pages hide their content until a script has loaded."""
    if (characters := len(hidden.text(strip=True))) < min(2 * others, max(LEAST_REVEALED, others // 2)):
        return False
    return characters > 2 * others or hidden.css_first("main, article, h1") is not None


def visible_characters(outline: Outline) -> int:
    """The size of all that a reader sees, with the menus."""
    return sum(len(block.text) for block in outline.blocks) + sum(
        len(menu.text(strip=True)) for _, menu in outline.menus
    )
