"""What an element is for, by its tag, its classes and its inline style. No style sheet is read."""

import re
from itertools import islice
from typing import Final, final

from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]
MOST_VARIANTS: Final = 6
MOST_KNOWN_TAGS: Final = 1_000
MOST_REMEMBERED: Final = 20_000
LONGEST_REMEMBERED: Final = 500

# Roles. From BLOCK on, an element starts and ends a block.
TEXT: Final = 0
SKIP: Final = 1
BREAK: Final = 2
INLINE: Final = 3
LINK: Final = 4
BOLD: Final = 5
CODE: Final = 6
SCRIPTED: Final = 7
STRUCK: Final = 8
QUOTED: Final = 9
IMAGE: Final = 10
MATH: Final = 11
SCRIPT: Final = 12
INPUT: Final = 13
GRAPHIC: Final = 14
TEMPLATE: Final = 15
CUSTOM: Final = 16
BUTTON: Final = 17
BLOCK: Final = 18
HEADING: Final = 19
LIST: Final = 20
ITEM: Final = 21
QUOTE: Final = 22
PRE: Final = 23
TABLE: Final = 24
ROW_GROUP: Final = 25
ROW: Final = 26
CELL: Final = 27
_TAGS: Final = {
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
ROLES: Final = {tag: role for role, tags in _TAGS.items() for tag in tags.split()} | {
    "-text": TEXT,
    "-comment": SKIP,
    None: SKIP,
}

# Traits, as bits.
HIDDEN: Final = 1
SCREEN_READER: Final = 2
DECORATION: Final = 4
FORMULA: Final = 8
RENDERED_FORMULA: Final = 16
CODE_BLOCK: Final = 32
AS_BLOCK: Final = 64
NOTE_MARK: Final = 128
SIDENOTE: Final = 256
KEEPS_BREAKS: Final = 512
AS_INLINE: Final = 1024
MAY_BE_MENU: Final = 4096
AUTHOR: Final = 2048  # its class, its microdata or its address says that it names one
LEFT_OUT_OR_FORMULA: Final = HIDDEN | SCREEN_READER | DECORATION | FORMULA | RENDERED_FORMULA
_CLASSES: Final = {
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
_CLASS_TRAITS: Final = {name: trait for trait, names in _CLASSES.items() for name in names.split()}
_SHOWN_WHEN_WIDE: Final = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table|contents)")
_STYLE: Final = re.compile(r"(display|visibility|white-space)\s*:\s*([\w-]+)")
_STYLE_TRAITS: Final = {
    ("display", "none"): HIDDEN,
    ("visibility", "hidden"): HIDDEN,
    ("display", "inline"): AS_INLINE,
    ("white-space", "pre"): CODE_BLOCK,
    **{("display", value): AS_BLOCK for value in ("block", "flex", "grid", "list-item", "table")},
    **{("white-space", value): KEEPS_BREAKS for value in ("pre-wrap", "pre-line", "break-spaces")},
}
_ROLE_TRAITS: Final = {
    "tooltip": DECORATION,
    "doc-backlink": DECORATION,
    "toolbar": DECORATION,
    "doc-noteref": NOTE_MARK,
}
FORMULA_ATTRIBUTES: Final = ("data-tex", "data-latex", "data-math", "data-formula")
_AUTHORS_PAGE: Final = re.compile(r"/(?:authors?|members|userprofile)/\w|/member(?:list)?\.php")
_AUTHORS_CLASS: Final = re.compile("author(?!i[sz])|byline|user-?name|postuser|poster-?name|message-name|hnuser")
_TELLING_ATTRIBUTES: Final = {
    *("href", "id", "style", "role", "rel", "itemprop", "hidden", "slot", "data-slate-type", "data-code-language"),
    *FORMULA_ATTRIBUTES,
}
_MENU_NAMES: Final = (
    "nav menu footer dropdown cookie consent gdpr onetrust didomi cmp dialog privacy preference modal".split()
)
_CONTROL_SLOT: Final = re.compile("action|tooltip|copy|icon")
_CLIPPED_AWAY: Final = re.compile(r"clip\s*:\s*rect\((?:\s*[01](?:px)?[\s,]*){4}\)|clip-path\s*:\s*inset\((?:50|100)%")
_DISCLOSURE: Final = re.compile(
    r"(?<![a-z])tabs?(?![a-z])|tab-?(?:pan|cont|bed)|accordion|collaps|toggle|spoiler|faq|answer|solution|expand|disclos"
    r"|(?:read|show|see)[-_]?more|^more$",
    re.IGNORECASE,
)


@final
class Tag:
    def __init__(self, name: str | None) -> None:
        self.name = name or ""
        self.role = ROLES.get(name, CUSTOM)
        self.names_menu = names_menu(self.name)


# lexbor numbers the tags that it knows. Any other has an address for a number, which holds only in its own tree.
_KNOWN_TAGS: Final[list[Tag | None]] = [None] * MOST_KNOWN_TAGS
_CLASS_CACHE: Final[dict[str, int]] = {}
_STYLE_CACHE: Final[dict[str, int]] = {}


def tag_of(node: LexborNode) -> Tag:
    number = node.tag_id
    if number >= MOST_KNOWN_TAGS:
        return Tag(node.tag)
    tag = _KNOWN_TAGS[number]
    if tag is None:
        tag = _KNOWN_TAGS[number] = Tag(node.tag)
    return tag


def names_menu(label: str) -> bool:
    """Whether a label has the name of a menu or of a consent notice."""
    label = label.lower()
    for name in _MENU_NAMES:  # noqa: SIM110
        if name in label:
            return True
    return False


def traits_of(attributes: Attributes) -> int:
    traits = 0
    names = attributes.get("class")
    if names:
        traits = _CLASS_CACHE.get(names, -1)
        if traits < 0:
            traits = _remembered(_CLASS_CACHE, names, _class_traits(names))
        if len(attributes) == 1:
            return traits
    for name, value in attributes.items():
        if name in _TELLING_ATTRIBUTES:
            traits |= _attribute_traits(name, value or "")
    return traits


def _attribute_traits(name: str, value: str) -> int:
    if name == "href":
        return (
            AUTHOR
            if ("/author" in value or "/member" in value or "/userp" in value) and _AUTHORS_PAGE.search(value)
            else 0
        )
    if name == "id":
        return MAY_BE_MENU
    if name == "style":
        traits = _STYLE_CACHE.get(value, -1)
        return _remembered(_STYLE_CACHE, value, _style_traits(value)) if traits < 0 else traits
    if name == "role":
        return MAY_BE_MENU | _ROLE_TRAITS.get(value, 0)
    if name == "rel" or name == "itemprop":
        return MAY_BE_MENU | AUTHOR if value == "author" else MAY_BE_MENU
    if name == "hidden":
        return 0 if value == "until-found" else HIDDEN
    if name == "slot":
        return DECORATION if _CONTROL_SLOT.search(value) else 0
    if name == "data-slate-type":
        return CODE_BLOCK if value in ("pre", "code-block") else 0
    if name == "data-code-language":
        return CODE_BLOCK
    return FORMULA if value else 0


def _remembered(cache: dict[str, int], value: str, traits: int) -> int:
    if len(cache) >= MOST_REMEMBERED:
        cache.clear()
    if len(value) <= LONGEST_REMEMBERED:
        cache[value] = traits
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
    return (node.attributes.get("class") or "") if node is not None else ""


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


def _class_traits(names: str) -> int:
    traits = AUTHOR if _AUTHORS_CLASS.search(names.lower()) and len(names) < 120 else 0
    if names_menu(names):
        traits |= MAY_BE_MENU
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
