"""Reads a stored text back as lines of prose, headings, table rows, code and formulas.

It knows the Markdown that the extractors write. Plain text has no marks, so there only an indented line is code.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from xxhash import xxh32_hexdigest

_CONTAINERS = re.compile(r"(?: *+(?:> ?|[-*•] |\d{1,9}\. ))*+ *+")
_FENCE = re.compile(r"(`{3,}+)[^`]*+$")
_HEADING = re.compile(r"#{1,6} ")
_RULE_OF_TABLE = re.compile(r"[-|: ]+$")
_ESCAPE = r"\\(?P<escaped>[!-/:-@\[-`{-~])"
_ESCAPE_OR_SPAN = re.compile(
    rf"{_ESCAPE}|(?P<ticks>`++)(?:[^`]|(?!(?P=ticks)(?!`))`++){{1,300}}+(?P=ticks)"
    r"|\$\$?+(?!\s)(?:\\.|[^$\\]){1,1000}+(?<!\s)\$\$?+(?!\d)|~~|\*\*"
)
# An image, and the brackets and the address around a link's text
_LINK_MARKS = re.compile(r"(?<!\\)!\[(?:\\.|[^\]\\]){0,500}+\]\(https?:[^\s)]*+\)|(?<!\\)\]\(https?:[^\s)]*+\)")
_LINK_START = re.compile(r"(?<!\\)\[")
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_MARKS = re.compile(rf"{_ESCAPE}|[`|]|~~|\*\*")


class LineKind(Enum):
    BLANK = auto()  # also a fence, and the rule under a table's header
    PROSE = auto()
    HEADING = auto()
    ROW = auto()
    CODE = auto()  # also a displayed formula


class Line:
    __slots__ = ("content", "indent", "kind", "raw")

    def __init__(self, kind: LineKind, raw: str, indent: str = "") -> None:
        self.kind = kind
        self.raw = raw
        self.indent = indent  # with the markers of its lists and quotes
        content = raw[len(indent) :]
        if "](http" in content and kind is not LineKind.CODE:
            content = _LINK_START.sub("", _LINK_MARKS.sub("", content))
        self.content = content.lstrip("# ") if kind is LineKind.HEADING else content

    def prose(self, spans_as_words: bool = False) -> str:
        """The content without escapes. A span of code or maths is left out, or becomes one made-up word."""
        content = self.content.strip()
        if not _has_mark(content, "\\`$~*"):
            return content
        return _ESCAPE_OR_SPAN.sub(lambda mark: mark["escaped"] or _word_for(mark[0]) * spans_as_words, content).strip()


_EMPTY = Line(LineKind.BLANK, "")


def lines_of(text: str) -> Iterator[Line]:
    fence, in_item = "", False
    for raw in text.split("\n"):
        if fence:
            fence *= raw.strip(" >") != fence
            yield Line(LineKind.CODE if fence else LineKind.BLANK, raw)
            continue
        if not raw:
            yield _EMPTY
            continue
        if raw[0].isalpha() and " | " not in raw:
            in_item = False
            yield Line(LineKind.PROSE, raw)
            continue
        indent = found[0] if (found := _CONTAINERS.match(raw)) else ""
        content = raw[len(indent) :]
        in_item = bool(indent.strip()) or (in_item and bool(indent or not raw))
        if opening := _FENCE.match(content):
            fence = opening[1]
        is_indented = raw[:1] in " \t" and not in_item
        yield Line(LineKind.BLANK if opening else _kind_of(content, is_indented), raw, indent)


def unmarked(text: str) -> str:
    """All that a text says, without Markdown's marks."""
    return unmarked_lines(lines_of(text))


def unmarked_lines(lines: Iterable[Line]) -> str:
    said = []
    for line in lines:
        if line.kind is LineKind.CODE:
            said.append(line.raw)
        elif line.kind is not LineKind.BLANK:
            content = line.content
            said.append(_MARKS.sub(r"\g<escaped>", content) if _has_mark(content, "\\`|~*") else content)
    return "\n".join(said)


def _has_mark(text: str, marks: str) -> bool:
    """Five searches for a character are much faster than one for a class."""
    return marks[0] in text or marks[1] in text or marks[2] in text or marks[3] in text or marks[4] in text


def _word_for(span: str) -> str:
    """Six letters, which differ where the spans do."""
    return xxh32_hexdigest(span.encode())[:6].translate(_DIGITS_AS_LETTERS) * (span[0] in "`$")


def _kind_of(content: str, is_indented: bool) -> LineKind:
    if not content or _RULE_OF_TABLE.match(content):
        return LineKind.BLANK
    if is_indented or (content.startswith("$$") and content.endswith("$$")):
        return LineKind.CODE
    if _HEADING.match(content):
        return LineKind.HEADING
    return LineKind.ROW if content[0] == "|" or content.count(" | ") > 1 else LineKind.PROSE
