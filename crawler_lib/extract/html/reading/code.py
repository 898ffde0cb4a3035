"""Reads a block of code: its exact lines and its language, without line numbers or buttons."""

import re

from selectolax.lexbor import LexborNode

from crawler_lib.extract.html.reading import roles

_NOT_ONLY_TOKENS = (
    ":not(span, code, pre, a, b, i, em, strong), pre pre, code + code, [class*=select], [class*=line i], "
    "[class*=ln], [class*=num], [class*=copy], "
    "[style*=display], [style*=select], [hidden], [aria-hidden]"
)
_GUTTER = re.compile(
    r"line-?_?n[ou]|gutter|(?<![a-z])(?:ln[tr]?|nums?)(?![a-z])|user-select:\s*none|select-none", re.IGNORECASE
)
_ONLY_NUMBERS = re.compile(r"[\s.:|]*\d[\d\s.:|]*")
_LINE = re.compile(r"(?:^| )(?:code-?|token-|ec-|cm-|view-)?line(?: |$)")
_LANGUAGE = re.compile(r"(?:^| )(?:(?:lang(?:uage)?|highlight(?:-source)?|src)-|brush: ?|sourceCode )([\w+#-]{1,20})")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "txt", "auto", "undefined", "wrapper", "container")
_CONTROLS = re.compile("[\x01-\x08\x0b-\x1f]")
_SPACED_BY_ENTITIES = re.compile("^ ?\xa0", re.MULTILINE)  # an editor has written the code's spaces as &nbsp;
LEVELS_FOR_LANGUAGE = 5
MAX_GUTTER_DEPTH = 12


def code_of(element: LexborNode) -> str:
    is_simple = element.tag == "pre" and element.css_first(_NOT_ONLY_TOKENS) is None
    text = _CONTROLS.sub("", element.text() if is_simple else _lines(element)).rstrip()
    if "\xa0" in text and (element.tag != "pre" or " " not in text or _SPACED_BY_ENTITIES.search(text)):
        text = text.replace("\xa0", " ")
    first_line = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[first_line:]


def language_of(element: LexborNode) -> str:
    """The language that the element, its `code` or a wrapper names, as highlighters do."""
    holders = [element.css_first("code"), element]
    while len(holders) <= LEVELS_FOR_LANGUAGE and (last := holders[-1]) is not None:
        holders.append(last.parent)
    for holder in holders:
        attributes = holder.attributes if holder is not None and holder.is_element_node else {}
        stated = attributes.get("data-lang") or attributes.get("data-language") or attributes.get("data-code-language")
        named = f"lang-{stated or ''} {attributes.get('class')}"
        for name in _LANGUAGE.findall(named):
            if name.lower() not in _NO_LANGUAGE and name.isascii():
                return str(name.lower())
    return ""


def is_line_numbers(text: str) -> bool:
    return _ONLY_NUMBERS.fullmatch(text) is not None


def _lines(element: LexborNode) -> str:
    """The text of code whose lines are elements, or that has a gutter or buttons inside it."""
    pieces, node = ["\n"], element.first_child
    # Between the rows of a table or of divs, the source's own line breaks are not part of the code.
    keeps_breaks = element.tag not in ("table", "div") or "white-space" in (element.attrs.get("style") or "")
    # For each open element: the node after it, whether breaks counted outside it, and where its line began.
    stack: list[tuple[LexborNode | None, bool, int | None]] = []
    while node is not None or stack:
        if node is None:
            node, keeps_breaks, line_start = stack.pop()
            if line_start is not None and not (keeps_breaks and _starts_with_break(node)):
                pieces += ["\n"] * (len(pieces) == line_start or not pieces[-1].endswith("\n"))
        elif (role := roles.ROLES.get(node.tag, roles.INLINE)) in (roles.TEXT, roles.BREAK):
            text = "\n" if role == roles.BREAK else node.text_content or ""
            if text and (keeps_breaks or role == roles.BREAK or not (text.isspace() and "\n" in text)):
                pieces.append(text)
            node = node.next
        elif _is_no_code(node, role, attributes := node.attributes, len(stack)):
            node = node.next
        else:
            is_block = (role >= roles.BLOCK and role != roles.CELL) or roles.traits_of(attributes) & roles.AS_BLOCK
            pieces += ["\n"] * bool(is_block and not pieces[-1].endswith("\n"))
            is_line = is_block or _LINE.search(attributes.get("class") or "") or "data-line" in attributes
            is_line = is_line or (role == roles.CODE and not stack and _is_beside_code(node))
            stack.append((node.next, keeps_breaks, len(pieces) if is_line else None))
            keeps_breaks = (
                role == roles.PRE or (keeps_breaks and role not in (roles.TABLE, roles.ROW)) or role == roles.CODE
            )
            node = node.first_child
    return "".join(pieces)


def _is_beside_code(node: LexborNode) -> bool:
    """Whether `code` elements follow one another with nothing between, each as a line."""
    return any(one is not None and one.tag == "code" for one in (node.prev, node.next))


def _starts_with_break(node: LexborNode | None) -> bool:
    return node is not None and (node.tag == "br" or (node.text_content or "").startswith("\n"))


def _is_no_code(node: LexborNode, role: int, attributes: roles.Attributes, depth: int) -> bool:
    if role in (roles.SKIP, roles.SCRIPT, roles.BUTTON, roles.GRAPHIC, roles.TEMPLATE):
        return True
    if roles.traits_of(attributes) & (roles.HIDDEN | roles.DECORATION | roles.SCREEN_READER):
        return True
    named = f"{attributes.get('class')} {attributes.get('style')}"
    return depth < MAX_GUTTER_DEPTH and bool(_GUTTER.search(named)) and is_line_numbers(node.text())
