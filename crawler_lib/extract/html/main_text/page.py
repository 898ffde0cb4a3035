"""Reads a page's body for the scorer. Menus are skipped, and a page that a script would reveal is shown."""

import re

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.reading.walk import outline_of

LONGEST_MENU_ITEM = 50
DEEPEST_MENU = 60  # each test reads the element's text, so nested ones must be few
LEAST_REVEALED = 500  # characters
_MENU_NAME = re.compile("nav|menu|footer|dropdown")
_OF_COOKIES = re.compile(r"(?i)cookie|кук[иі]|ciasteczk|çerez|eväste|クッキー|쿠키|personal data|advertising partners")
_OF_CONSENT = re.compile(
    r"(?i)accept|agree|consent|allow|reject|necessary|preferences|settings|got it|\bok\b|akzept|zustimm|einstell|acept"
    r"|accett|aceit|zgadzam|akcept|соглас|принять|同意|동의"
)


def page_outline(body: LexborNode, base: str | None = None) -> Outline:
    outline = outline_of(body, _is_furniture, base=base)
    visible = sum(len(block.text) for block in outline.blocks) - sum(outline.linked)
    shown = [node.mem_id for node in outline.hidden if _is_the_page(node, visible)]
    return outline_of(body, _is_furniture, shown, base) if shown else outline


def _is_furniture(node: LexborNode, label: str, depth: int) -> bool:
    if depth > DEEPEST_MENU or node.tag in ("td", "th", "tr"):
        return False
    return _is_menu(node) if _MENU_NAME.search(label.lower()) else _asks_for_consent(node)


def _asks_for_consent(node: LexborNode) -> bool:
    """A page about cookies has the same words, but has a headline or is inside the main element."""
    if node.css_first("main, article, h1, pre") or not _OF_COOKIES.search(node.text()):
        return False
    controls = node.css("button, a, input, [role=button]")
    if not any(_OF_CONSENT.search(one.text() or one.attrs.get("value") or "") for one in controls):
        return False
    holder = node.parent
    while holder is not None and holder.tag not in ("main", "article"):
        holder = holder.parent
    return holder is None or any(one.tag == "button" for one in controls)


def _is_menu(node: LexborNode) -> bool:
    """Menus hold half of a typical page's nodes, so skipping them saves much. A name is no proof, as in `has-menu`."""
    if node.css_first("main, article, h1, pre, p + p"):
        return False
    if node.attrs.get("role") in ("menu", "menubar") and len(node.text(strip=True)) <= 10 * LONGEST_MENU_ITEM:
        return True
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
