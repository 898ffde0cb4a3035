"""Reads a page's body for the scorer. Menus are skipped, and a page that a script would reveal is shown."""

import re
from typing import Final

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.reading.roles import tag_of
from crawler_lib.extract.html.reading.walk import outline_of

LONGEST_MENU_ITEM: Final = 50
DEEPEST_MENU: Final = 60  # each test reads the element's text, so nested ones must be few
LEAST_REVEALED: Final = 500  # characters
_MENU_NAME: Final = re.compile("nav|menu|footer|dropdown")
_OF_COOKIES: Final = "cookie|куки|ciasteczk|çerez|eväste|クッキー|쿠키|personal data|advertising partners".split("|")
_OF_CONSENT: Final = re.compile(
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
    return _is_menu(node) if _MENU_NAME.search(label.lower()) else _asks_for_consent(node, label.lower())


def _asks_for_consent(node: LexborNode, label: str) -> bool:
    """A page about cookies has the same words, but has a headline or is inside the main element."""
    text = node.text().lower()
    if not any(word in text for word in _OF_COOKIES) or node.css_first("main, article, h1, pre"):
        return False
    controls = node.css("button, a, input, [role=button]")
    is_overlay = any(name in label for name in ("modal", "dialog", "preference")) and text.count("cookie") > 2
    if not (controls and is_overlay) and not any(
        _OF_CONSENT.search(one.text() or one.attrs.get("value") or "") for one in controls
    ):
        return False
    holder = node.parent
    while holder is not None and holder.tag not in ("main", "article"):
        holder = holder.parent
    return holder is None or any(one.tag == "button" for one in controls)


def _is_menu(node: LexborNode) -> bool:
    """Menus hold half of a typical page's nodes, so skipping them saves much. A name is no proof, as in `has-menu`."""
    links = 0
    for inner in node.traverse():
        name = tag_of(inner).name
        if name == "a":
            links += "href" in inner.attrs
        elif name in ("main", "article", "h1", "pre") or (name == "p" and _follows_a_paragraph(inner)):
            return False
    if node.attributes.get("role") in ("menu", "menubar") and len(node.text(strip=True)) <= 10 * LONGEST_MENU_ITEM:
        return True
    if node.tag == "nav":
        return links >= 1 and len(node.text(strip=True)) <= LONGEST_MENU_ITEM * max(links, 10)
    return links >= 3 and len(node.text(strip=True)) <= LONGEST_MENU_ITEM * links


def _follows_a_paragraph(node: LexborNode) -> bool:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before is not None and before.tag == "p"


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
