"""Groups a document's lines into paragraphs, headings, code and tables, across its columns and pages."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from crawler_lib.extract.blocks import BlockKind
from crawler_lib.extract.lines import BULLET, NUMBERED
from crawler_lib.extract.pdf.lines import Line
from crawler_lib.extract.pdf.tables import table_rows

LARGER, SMALLER = 1.1, 0.93  # than the body's font
PARAGRAPH_GAP = 1.18  # times the usual distance of lines
INDENT = 0.6  # times the font's size
MOST_NOTES = 12  # footnotes and captions between the two halves of a paragraph
_ENDS_SENTENCE = re.compile(r"[.!?:。！？：؟…][\"'”’»)\]]*\d{0,2}$")


@dataclass(slots=True)
class Group:
    kind: BlockKind
    lines: list[Line]
    rows: list[list[str]] | None = None


class Grouper:
    def __init__(self, lines: Sequence[Line], body_size: float) -> None:
        self._lines, self._body_size = lines, body_size
        steps = Counter(round((b.y - a.y) / b.size, 2) for a, b in pairwise(lines) if _is_wrapped(a, b))
        steps = steps or Counter(round((b.y - a.y) / b.size, 2) for a, b in pairwise(lines) if not b.starts_column)
        self._leading = min(max(steps, key=steps.__getitem__, default=1.2), 2.6)
        # Where the prose itself is in such a font, the font says nothing.
        self._has_code = 10 * sum(line.is_monospace for line in lines) < 9 * len(lines)

    def groups(self) -> list[Group]:
        groups: list[Group] = []
        place, lines = 0, self._lines
        while place < len(lines):
            line = lines[place]
            if len(line.cells) > 1 and not self._is_code(line) and (table := table_rows(lines, place, self._leading)):
                groups.append(Group(BlockKind.TABLE, list(lines[place : table.end]), table.rows))
                place = table.end
                continue
            if group := self._continued(groups, line):
                group.lines.append(line)
            else:
                groups.append(Group(BlockKind.CODE if self._is_code(line) else BlockKind.PARAGRAPH, [line]))
            place += 1
        return groups

    def _is_code(self, line: Line) -> bool:
        return self._has_code and line.is_monospace and line.size < LARGER * self._body_size

    def _continued(self, groups: list[Group], line: Line) -> Group | None:
        """The group that a line goes on with. At the top of a column, that may lie before footnotes or a caption."""
        is_body = line.size >= SMALLER * self._body_size
        for group in reversed(groups[-MOST_NOTES:] if line.starts_column and is_body else groups[-1:]):
            if self._goes_on(group, line):
                return group
            is_small = group.lines[0].size < SMALLER * self._body_size
            is_aside = line.text[0].islower() and (group.rows or len(group.lines) <= 2) and line.indent < line.size
            if not (is_small or is_aside) or group.lines[0].size >= LARGER * self._body_size:
                break
        return None

    def _goes_on(self, group: Group, line: Line) -> bool:
        last = group.lines[-1]
        step = (line.y - last.y) / (self._leading * max(line.size, last.size))
        if group.kind == BlockKind.CODE:
            is_commented = line.cells[0].is_monospace and step < PARAGRAPH_GAP and len(line.cells) > 1
            return (self._is_code(line) or is_commented) and (line.starts_column or step < 2.6)
        if group.kind == BlockKind.TABLE or last.stands_alone or not (line.starts_column or step < PARAGRAPH_GAP):
            return False
        is_open, is_full = not _ENDS_SENTENCE.search(last.text[-8:]), _is_full(last, line)
        if self._has_code and (line.is_monospace or last.is_monospace):  # a name in running text can fill a line
            return is_open and (is_full or last.is_monospace) and abs(line.indent - last.indent) < 2 * line.size
        leeway = 0.15 if is_open and is_full and not line.starts_column else 0.1  # for small capitals
        if abs(line.size - last.size) > leeway * line.size or _starts_item(line, group, is_open and is_full):
            return False
        if line.size >= LARGER * self._body_size:
            return not line.starts_column and (is_full or is_open) and not re.match(r"\d+\.\d", line.text)
        is_mid_sentence = is_open and (line.text[0].islower() or last.text[-1] in "-,") and len(last.cells) == 1
        if is_mid_sentence and (is_full or last.room < 0.5 * (last.cells[0].right - last.cells[0].left) + line.size):
            return True
        if not is_full or (last.is_bold and not line.is_bold and len(group.lines) == 1):
            return False
        if line.starts_column:
            return is_open
        return _is_aligned(group, line, is_open)


def _is_wrapped(before: Line, line: Line) -> bool:
    return not line.starts_column and line.size == before.size and line.text[0].islower() and _is_full(before, line)


def _is_full(line: Line, after: Line) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    return line.room < (min(len(after.text.partition(" ")[0]), 30) + 2) * after.character_width + 0.5 * line.size


def _starts_item(line: Line, group: Group, is_mid_sentence: bool) -> bool:
    if (bullet := BULLET.match(line.text)) and bullet[0][0] not in "-–—*":
        return True
    if not (bullet or NUMBERED.match(line.text)):
        return False
    first = group.lines[0]
    is_next_item = bool(BULLET.match(first.text) or NUMBERED.match(first.text)) and abs(first.indent - line.indent) < 3
    return is_next_item or not is_mid_sentence


def _is_aligned(group: Group, line: Line, is_open: bool) -> bool:
    """Whether a line starts where its paragraph's do. A first line may be indented, or hang out before the others."""
    shift = (line.indent - group.lines[-1].indent) / line.size
    if abs(shift) < INDENT:
        return True
    if len(group.lines) > 1:
        return is_open and shift < 0 and line.text[0].islower()
    return shift < 0 or is_open or bool(BULLET.match(group.lines[0].text) or NUMBERED.match(group.lines[0].text))
