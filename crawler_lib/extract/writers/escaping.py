"""Inline Markdown: writes a block's spans, and escapes only what a reader would otherwise take for markup."""

import re
from html.entities import html5
from typing import Final

from crawler_lib.extract.blocks import (
    ADDRESS_MARKS,
    CODE_SPAN,
    DISPLAY_SPAN,
    IMAGE,
    LINK,
    LINK_END,
    MATH_SPAN,
    STRUCK_SPAN,
)

_SPAN: Final = re.compile(f"([{CODE_SPAN}{MATH_SPAN}{DISPLAY_SPAN}])(.*?)\\1", re.DOTALL)
_MARKUP_SIGNS: Final = ("\\", "`", "*", "_", "<", "&", "$", "~", "](")
_MARK: Final = re.compile(r"[\ud800-\ud80a]")
_ALWAYS: Final = re.compile(
    r"\\(?=[!-/:-@\[-`{-~\n\ud803-\ud80a]|\Z)|<(?=[A-Za-z/!?]|[^\s<>@]{1,64}@)|\](?=\()|~(?=[~\ud803])|(?<=[~\ud803])~"
    r"|&(?=(#?\w{1,32};))"
)
# A run of these can open or close emphasis, unless it has spaces on both sides. Inside a word, `_` cannot.
_STARS: Final = re.compile(r"(?<![\s*])\*++|(?<!\*)\*++(?!\s)")
_UNDERSCORES: Final = re.compile(r"(?<!_)(?!(?<=[^\W_])_++[^\W_]|(?<=\s)_++\s)_++")
# GitHub strikes out what stands between two single tildes. If the first that could open finds no end, none does.
_TILDE_PAIR: Final = re.compile(r"(?>.*?~[^\s~]).*?(?<!\s)~", re.DOTALL)
_BARE_TILDE: Final = re.compile(r"(?<!\\)((?:\\\\)*)~")
_BRACKET: Final = re.compile(rf"(\\.)|[\[\]]|!(?={LINK})", re.DOTALL)
_ENDS_AN_ADDRESS: Final = str.maketrans({sign: f"%{ord(sign):02X}" for sign in "()<>| \\`$"})
# As for Pandoc and GitHub, `$5 and $6` is no formula.
_DOLLAR_PAIR: Final = re.compile(r"\$\$|\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)")
_BLOCK_START: Final = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=|:][-=|: ]*$|[*_][*_ ]*$"
    r"|```+[^`\n]*$|\$\$.*[^$]$))",
    re.MULTILINE | re.ASCII,
)
_LINK_DEFINITION: Final = re.compile(r"\[[^\[\]]*\]:")
_MARKUP_IN_TEX: Final = re.compile(r"<(?=[^\s=])|\](?=\()")
_BACKTICKS: Final = re.compile("`+")
_ENTITY: Final = re.compile(r"&(?=#?\w{1,32};)")


def inline_markdown(text: str) -> str:
    """The text of a paragraph, a heading or a cell."""
    if not _may_be_markup(text):
        return text
    parts = _SPAN.split(text)  # prose, mark, span, prose...
    prose, marks = "x".join(parts[::3]), parts[1::3]
    ambiguous = [
        pattern
        for character, pattern in (("*", _STARS), ("_", _UNDERSCORES))
        if character in prose and len(pattern.findall(".".join(parts[::3]))) > 1
    ]
    characters = "`" * (prose.count("`") + marks.count(CODE_SPAN) > 1)
    characters += "$" * bool("$" in prose and (len(marks) > marks.count(CODE_SPAN) or _DOLLAR_PAIR.search(text)))
    if "~" in prose and _TILDE_PAIR.match(prose):
        characters += "~"
    if LINK_END in prose:
        characters += "["
    written = [_escaped(parts[0], ambiguous, characters)]
    for mark, span, after in zip(marks, parts[2::3], parts[3::3], strict=True):
        written += (
            _code_span(span) if mark == CODE_SPAN else tex_span(span, mark),
            _escaped(after, ambiguous, characters),
        )
    return "".join(written)


def paragraph_markdown(text: str) -> str:
    """As `inline_markdown`, and no line starts a heading, a list, a quote, a rule or a table."""
    text = inline_markdown(text)
    if "\n" in text or not text[0].isalpha():
        text = _BLOCK_START.sub(r"\g<0>\\", text)
    return f"\\{text}" if text.startswith("[") and _LINK_DEFINITION.match(text) else text


def tex_span(tex: str, mark: str) -> str:
    """A formula. Spaces mean nothing in TeX, so one keeps a reader without maths from seeing a tag or a link."""
    dollars = "$" if mark == MATH_SPAN else "$$"
    return dollars + _MARKUP_IN_TEX.sub(r"\g<0> ", tex).replace("`", "‘") + dollars


def backticks_around(code: str, least: int) -> str:
    """A run of backticks that is longer than any in the code."""
    return "`" * max(least, 1 + max(map(len, _BACKTICKS.findall(code)), default=0))


def _may_be_markup(text: str) -> bool:
    for sign in _MARKUP_SIGNS:
        if sign in text:
            return True
    return not (text.isascii() or text.isprintable()) and _MARK.search(text) is not None


def _code_span(code: str) -> str:
    ticks, padding = backticks_around(code, 1), " " * ("`" in (code[0], code[-1]))
    return f"{ticks}{padding}{code}{padding}{ticks}"


def _escaped(prose: str, ambiguous: list[re.Pattern[str]], characters: str) -> str:
    prose = _ALWAYS.sub(_escape_unless_unknown_entity, prose)
    for pattern in ambiguous:
        prose = pattern.sub(lambda run: f"\\{run[0][0]}" * len(run[0]), prose)
    for character in characters:
        if character == "~":
            prose = _BARE_TILDE.sub(r"\1\\~", prose)
        elif character == "[":
            prose = _with_links(_BRACKET.sub(lambda match: match[1] or f"\\{match[0]}", prose))
        else:
            prose = prose.replace(character, f"\\{character}")
    return prose.replace(STRUCK_SPAN, "~~")


def _with_links(prose: str) -> str:
    def destination(match: re.Match[str]) -> str:
        url = bytes.fromhex(match[1]).decode().translate(_ENDS_AN_ADDRESS)
        return f"]({_ENTITY.sub('&amp;', url)})"

    return ADDRESS_MARKS.sub(destination, prose).replace(LINK, "[").replace(IMAGE, "![")


def _escape_unless_unknown_entity(match: re.Match[str]) -> str:
    return match[0] if match[1] and match[1][0] != "#" and match[1] not in html5 else f"\\{match[0]}"
