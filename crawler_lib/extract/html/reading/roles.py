"""What an element is for, by its tag, its classes and its inline style. No style sheet is read."""

import re
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]
MOST_VARIANTS = 6

# Roles. From BLOCK on, an element starts and ends a block.
TEXT, SKIP, BREAK, INLINE, LINK, BOLD, CODE, SCRIPTED, STRUCK, QUOTED, IMAGE, MATH, SCRIPT, INPUT, GRAPHIC = range(15)
TEMPLATE, CUSTOM, BUTTON, BLOCK, HEADING, LIST, ITEM, QUOTE, PRE, TABLE, ROW_GROUP, ROW, CELL = range(15, 28)
_TAGS = {
    SKIP: "style select iframe textarea video audio canvas object embed link meta title noframes noembed datalist "
    "rt rp rtc source track map mat-icon clipboard-copy",
    BREAK: "br",
    INLINE: "span i em u small big font abbr acronym cite dfn var mark time data label bdi bdo ruby rb ins wbr nobr "
    "picture output slot",
    LINK: "a",
    BOLD: "b strong",
    CODE: "code kbd samp tt",
    SCRIPTED: "sup sub",
    STRUCK: "del s strike",
    QUOTED: "q",
    IMAGE: "img",
    MATH: "math mjx-container",
    SCRIPT: "script",
    INPUT: "input",
    GRAPHIC: "svg",
    TEMPLATE: "template",
    BUTTON: "button",
    BLOCK: "address article aside body caption center dd details dialog div dl dt fieldset figcaption figure footer "
    "form header hgroup hr legend main nav noscript p search section summary",
    HEADING: "h1 h2 h3 h4 h5 h6",
    LIST: "ul ol menu dir",
    ITEM: "li",
    QUOTE: "blockquote",
    PRE: "pre xmp listing plaintext",
    TABLE: "table",
    ROW_GROUP: "thead tbody tfoot",
    ROW: "tr",
    CELL: "td th",
}
ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()} | {
    "-text": TEXT,
    "-comment": SKIP,
    None: SKIP,
}

# Traits, as bits.
HIDDEN, SCREEN_READER, DECORATION, FORMULA, RENDERED_FORMULA, CODE_BLOCK = 1, 2, 4, 8, 16, 32
AS_BLOCK, NOTE_MARK, SIDENOTE, KEEPS_BREAKS, AS_INLINE = 64, 128, 256, 512, 1024
AUTHOR = 2048  # its class, its microdata or its address says that it names one
LEFT_OUT_OR_FORMULA = HIDDEN | SCREEN_READER | DECORATION | FORMULA | RENDERED_FORMULA
_CLASSES = {
    HIDDEN: "hidden d-none is-hidden u-hidden display-none sortkey",
    SCREEN_READER: "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only screenreader-only "
    "element-invisible show-for-sr u-visually-hidden govuk-visually-hidden a-offscreen offscreen",
    DECORATION: "material-icons material-icons-outlined material-icons-round material-symbols-outlined "
    "material-symbols-rounded material-symbols-sharp google-symbols tooltiptext tooltip-text tooltip-content "
    "mw-editsection mw-cite-backlink footnote-backref footnote-back reversefootnote fn-backref viewcode-link "
    "copybtn copy-btn copy-button copy-code-button clipboard-button srclink test-arrow out-of-band rightside hideme "
    "notable-traits collapse-toggle",
    FORMULA: "katex mwe-math-element math math-tex math-inline math-display arithmatex",
    RENDERED_FORMULA: "mathjax mathjax_display mathjax_preview mathjax_svg mathjax_svg_display mathjax_chtml "
    "mjxc-display mjx-chtml",
    CODE_BLOCK: "syntaxhighlighter highlighttable lntable rouge-table js-file-line-container crayon-table "
    "urvanov-syntax-highlighter-main codemirror-code cm-content view-lines ace_text-layer w3-code fragment",
    AS_BLOCK: "d-block",
    NOTE_MARK: "footnote-ref footnote-reference noteref footnote-anchor",
    SIDENOTE: "sidenote marginnote",
    KEEPS_BREAKS: "whitespace-pre-wrap whitespace-pre-line",
}
_CLASS_TRAITS = {name: trait for trait, names in _CLASSES.items() for name in names.split()}
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table|contents)")
_STYLE = re.compile(r"(display|visibility|white-space)\s*:\s*([\w-]+)")
_STYLE_TRAITS = {
    ("display", "none"): HIDDEN,
    ("visibility", "hidden"): HIDDEN,
    ("display", "inline"): AS_INLINE,
    ("white-space", "pre"): CODE_BLOCK,
    **{("display", value): AS_BLOCK for value in ("block", "flex", "grid", "list-item", "table")},
    **{("white-space", value): KEEPS_BREAKS for value in ("pre-wrap", "pre-line", "break-spaces")},
}
_ROLE_TRAITS = {"tooltip": DECORATION, "doc-backlink": DECORATION, "toolbar": DECORATION, "doc-noteref": NOTE_MARK}
FORMULA_ATTRIBUTES = ("data-tex", "data-latex", "data-math", "data-formula")
_AUTHORS_PAGE = re.compile(r"/(?:authors?|members|userprofile)/\w|/member(?:list)?\.php")
_AUTHORS_CLASS = re.compile("author(?!i[sz])|byline|user-?name|postuser|poster-?name|message-name|hnuser")
_CONTROL_SLOT = re.compile("action|tooltip|copy|icon")
_CLIPPED_AWAY = re.compile(r"clip\s*:\s*rect\((?:\s*[01](?:px)?[\s,]*){4}\)|clip-path\s*:\s*inset\((?:50|100)%")
_DISCLOSURE = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(?:pan|cont|bed)|accordion|collaps|toggle|spoiler|faq|answer|solution|expand|disclos"
    r"|(?:read|show|see)[-_]?more|^more$",
    re.IGNORECASE,
)


def traits_of(attributes: Attributes) -> int:
    traits = _class_traits(names) if (names := attributes.get("class")) else 0
    if len(attributes) > bool(names):
        if style := attributes.get("style"):
            traits |= _style_traits(style)
        if "hidden" in attributes and attributes["hidden"] != "until-found":
            traits |= HIDDEN
        if role := attributes.get("role"):
            traits |= _ROLE_TRAITS.get(role, 0)
        for name, value in attributes.items():
            if name in FORMULA_ATTRIBUTES and value:
                traits |= FORMULA
            elif (name == "href" and value and _AUTHORS_PAGE.search(value)) or (
                name in ("rel", "itemprop") and value == "author"
            ):
                traits |= AUTHOR
            elif name == "slot" and value and _CONTROL_SLOT.search(value):
                traits |= DECORATION
            elif name == "data-code-language" or (name == "data-slate-type" and value in ("pre", "code-block")):
                traits |= CODE_BLOCK
    return traits


def is_disclosure(node: LexborNode, attributes: Attributes) -> bool:
    """Whether a hidden element is a closed tab, accordion or the like, which a reader opens with a click."""
    if attributes.get("role") in ("tabpanel", "region") or attributes.get("data-state") in ("closed", "inactive"):
        return attributes.get("role") not in ("dialog", "menu")
    around = class_of(node.parent)
    if any(name and _DISCLOSURE.search(name) for name in (attributes.get("class"), attributes.get("id"), around)):
        return True
    control = neighbour(node, "prev")
    return bool(control and any("aria-expanded" in one.attributes for one in (control, *islice(control.iter(), 3))))


def class_of(node: LexborNode | None) -> str:
    return (node.attrs.get("class") or "") if node is not None and node.is_element_node else ""


def neighbour(node: LexborNode, direction: str) -> LexborNode | None:
    """The element that is `prev` or `next`, with at most a text between."""
    other: LexborNode | None = getattr(node, direction)
    if other is not None and not other.is_element_node:
        other = getattr(other, direction)
    return other if other is not None and other.is_element_node else None


def is_in_running_text(node: LexborNode) -> bool:
    """Whether an element has words right beside it, or stands in an element that holds only a line."""
    if any(one is not None and one.is_text_node and not one.is_empty_text_node for one in (node.prev, node.next)):
        return True
    return node.parent is not None and (node.parent.tag == "p" or ROLES.get(node.parent.tag) in (HEADING, CODE, BOLD))


@lru_cache(maxsize=20_000)
def _class_traits(names: str) -> int:
    traits = AUTHOR if _AUTHORS_CLASS.search(names.lower()) and len(names) < 120 else 0
    for name in names.lower().split():
        traits |= _CLASS_TRAITS.get(name, 0)
    return traits & ~HIDDEN if traits & HIDDEN and _SHOWN_WHEN_WIDE.search(names) else traits


def is_default_variant(node: LexborNode) -> bool:
    """Whether a hidden word is the one to show, of several in a sentence among which a script would pick."""
    holder = node.parent
    if holder is None or ROLES.get(holder.tag) != INLINE or not is_in_running_text(holder):
        return False
    variants = list(islice(holder.iter(include_text=True, skip_empty=True), MOST_VARIANTS + 1))
    if not 1 < len(variants) <= MOST_VARIANTS:
        return False
    if not all(one.is_element_node and traits_of(one.attributes) & HIDDEN for one in variants):
        return False
    named = [one for one in variants if "default" in f"{one.id} {class_of(one)}".lower()]
    return node.mem_id == (named or variants)[-1].mem_id


def _style_traits(style: str) -> int:
    if "clip" in style and _CLIPPED_AWAY.search(style):
        return SCREEN_READER
    return sum({_STYLE_TRAITS.get(pair, 0) for pair in dict(_STYLE.findall(style.lower())).items()})
