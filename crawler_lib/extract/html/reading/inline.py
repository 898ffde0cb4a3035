"""Joins inline content as a browser shows it, and marks its spans of code and maths."""

import re
import unicodedata
from typing import Final

from crawler_lib.extract.blocks import (
    CODE_SPAN,
    DISPLAY_SPAN,
    IMAGE,
    LINK,
    LINK_END,
    MATH_SPAN,
    STRUCK_SPAN,
    link_span,
    without_links,
)

LINE_BREAK: Final = "\0"  # the parser leaves no NUL in a tree
_SUP: Final = chr(0xD804)
_SUB: Final = chr(0xD805)
_SCRIPT_END: Final = chr(0xD806)
MAX_SCRIPT_CHARACTERS: Final = 40
# Controls, soft hyphens, zero-width spaces, overrides of direction, and icon fonts' private characters. The two
# joiners stay, since they are part of Persian and Indic spelling and of emoji.
INVISIBLE: Final = re.compile(
    "[\x01-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ue000-\uf8ff\ufeff\ufffc]"
)
_WIDE: Final = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
_WRAPPED_CJK: Final = re.compile(f"([{_WIDE}])[ \t]*+\n[ \t\n]*+(?=[{_WIDE}])")
_ANY_MARK: Final = re.compile(r"[\ud800-\ud80a]")
_SPAN: Final = re.compile(f"([{CODE_SPAN}{MATH_SPAN}{DISPLAY_SPAN}]).*?\\1", re.DOTALL)
_ONE_LINE_SPAN: Final = re.compile(
    f"{LINK}(?:{IMAGE}[^{LINK_END}]*+{LINK_END}|[^{LINK_END}])*+{LINK_END}|{STRUCK_SPAN}[^{STRUCK_SPAN}]*+{STRUCK_SPAN}"
)
_SCRIPT: Final = re.compile(f"([{_SUP}{_SUB}])([^{_SUP}{_SUB}{_SCRIPT_END}]*+){_SCRIPT_END}")
_ORDINAL: Final = re.compile(r".? (?:st|nd|rd|th|er|re|ère|ème|me|lle|TM|SM|º|ª)|[\dIVXNn] [eo]")
_ELEMENT: Final = re.compile(r"(?:[A-Z][a-z]?|\))$")
_SIMPLE_SCRIPT: Final = re.compile(r"[-+−–]?\w+|[-+−*]+|\(.*\)")
_RAW_TEX: Final = re.compile(
    r"(?<!\\)\\\((?P<inline>(?:[^\\]|\\[^()])++)\\\)"
    r"|(?<!\\)\\\[(?![\d\s]*\\\])(?P<display>(?:[^\\]|\\[^\[\]])++)\\\]"
    r"|\$\$(?=[^$]*[\\^_=a-z])(?P<dollars>[^$]++)\$\$"
    r"|(?<![\w\\$])\$(?=[^\s$]\$|[a-z][^\s$]*+\$|[^$]*[\\^_=<>])"
    r"(?P<dollar>[^\s$][^$]{0,500}+)(?<![\s\\])\$(?![\w$])"
    r"|(?P<environment>\\begin\{(?P<name>(?:equation|align|gather|eqnarray|multline)\*?)\}"
    r"(?:(?!\\(?:begin|end)\{(?P=name)\}).)*+\\end\{(?P=name)\})",
    re.DOTALL,
)
_TEX_COMMENT: Final = re.compile(r"(?<![\\\d])%[^\n\0]*+[\n\0]")
_BARE_DOLLAR: Final = re.compile(r"(?<!\\)\$")


def paragraphs_of(raw: str) -> list[str]:
    """The paragraphs of a block's joined pieces. One line break stays inside a paragraph, and two end it."""
    if "\\" in raw or "$" in raw:
        raw = _with_raw_tex(raw)
    if "\n" in raw and not raw.isascii():
        raw = _WRAPPED_CJK.sub(r"\1", raw)
    if not (text := " ".join(raw.split())).isprintable():
        text = " ".join(_with_scripts(INVISIBLE.sub("", text)).split())
        text = text.replace(CODE_SPAN * 2, "").replace(MATH_SPAN * 2, f"{MATH_SPAN} {MATH_SPAN}")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if LINE_BREAK not in text:
        return [text] if text else []
    lines = "\n".join(map(str.strip, text.split(LINE_BREAK)))
    return [paragraph for part in lines.split("\n\n") if (paragraph := part.strip("\n"))]


def math_span(tex: str, display: bool = False) -> str:
    """A formula on one line, without its comments."""
    tex = " ".join(INVISIBLE.sub("", _TEX_COMMENT.sub(" ", without_marks(tex)).replace(LINE_BREAK, " ")).split())
    if not (tex := _BARE_DOLLAR.sub(r"\\$", tex.rstrip("\\ "))):
        return ""
    return f"{LINE_BREAK}{DISPLAY_SPAN}{tex}{DISPLAY_SPAN}{LINE_BREAK}" if display else f"{MATH_SPAN}{tex}{MATH_SPAN}"


def code_span(inner: str) -> str:
    return _around(without_marks(inner).replace(LINE_BREAK, " "), CODE_SPAN, CODE_SPAN)


def struck_span(inner: str) -> str:
    return _around(inner.replace(STRUCK_SPAN, "").replace(LINE_BREAK, " "), STRUCK_SPAN, STRUCK_SPAN)


def link(url: str, inner: str) -> str:
    return inner if LINE_BREAK in inner else _around(inner, LINK, link_span("", "", url))


def quotation(inner: str) -> str:
    return _around(inner, "“", "”")


def sidenote(inner: str) -> str:
    return " " + _around(inner, "(", ")")


def note_mark(inner: str) -> str:
    """A reference to a footnote, as `[3]`."""
    return _around(inner, "[", "]") if without_marks(inner).strip().isalnum() and _SUP not in inner else inner


def superscript(inner: str) -> str:
    return _around(inner, _SUP, _SCRIPT_END) if len(inner) <= MAX_SCRIPT_CHARACTERS else f" {inner} "


def subscript(inner: str) -> str:
    return _around(inner, _SUB, _SCRIPT_END) if len(inner) <= MAX_SCRIPT_CHARACTERS else f" {inner} "


def without_marks(text: str) -> str:
    """Text without spans. A superscript or a subscript keeps its sign."""
    return text if text.isascii() else _ANY_MARK.sub("", _with_scripts(without_links(text)))


def clean_line(text: str) -> str:
    """Text from an attribute or a title, cleaned as a paragraph is."""
    return unicodedata.normalize("NFC", " ".join(INVISIBLE.sub("", " ".join(text.split())).split()))


def _around(inner: str, before: str, after: str) -> str:
    """Whitespace at the edges stays outside the marks."""
    if not (core := inner.strip()) or not INVISIBLE.sub("", core).strip():
        return inner
    if not core.isprintable():
        core = INVISIBLE.sub("", " ".join(core.split())).strip()
    return " " * inner[0].isspace() + before + core + after + " " * inner[-1].isspace()


def _with_scripts(text: str) -> str:
    """Writes superscripts and subscripts, the innermost first."""
    while _SCRIPT_END in text:
        text, count = _SCRIPT.subn(_script, text)
        if not count:
            break
    return text


def _script(match: re.Match[str]) -> str:
    """10^3, x_i and 2^(n+1). Ordinals, trade marks and chemical formulas such as H2O are read rightly as they are."""
    inner, is_sup = match[2], match[1] == _SUP
    before, after = match.string[max(match.start() - 2, 0) : match.start()], match.string[match.end() : match.end() + 1]
    if inner[0] == "[" or not (any(map(str.isalnum, inner)) or inner in "+-−"):
        return inner
    if is_sup and _ORDINAL.fullmatch(f"{before[-1:]} {inner}"):
        return inner
    if is_sup and inner.replace(",", "").isdigit() and before[-1:] in '.,;:!?”"。':  # also at the start of a footnote
        return f"[{inner}]"
    if not is_sup and inner.isdigit() and _ELEMENT.search(before) and not after.isdigit():
        return inner
    is_bare = _SIMPLE_SCRIPT.fullmatch(inner) and not (after.isalnum() and after.isascii())
    return "_^"[is_sup] + (inner if is_bare else f"({inner})")


def _with_raw_tex(raw: str) -> str:
    """Marks the TeX that a page leaves for a script to render, outside code."""

    def marked(match: re.Match[str]) -> str:
        if _ANY_MARK.search(match[0]):  # a script renders no TeX with markup in it
            return match[0]
        inline = match["inline"] or match["dollar"]
        return math_span(inline or match["display"] or match["dollars"] or match["environment"], not inline)

    parts, position = list[str](), 0
    for span in _SPAN.finditer(raw):
        parts += _RAW_TEX.sub(marked, raw[position : span.start()]), span[0]
        position = span.end()
    text = "".join(parts) + _RAW_TEX.sub(marked, raw[position:])
    if LINK in text or STRUCK_SPAN in text:  # a displayed formula's breaks would part their marks
        return _ONE_LINE_SPAN.sub(_without_breaks, text)
    return text


def _without_breaks(span: re.Match[str]) -> str:
    return span[0].replace(LINE_BREAK * 2, " ").replace(LINE_BREAK, "")
