"""Groups a document's lines into paragraphs, headings, code and tables, across its columns and pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from crawler_lib.extract.blocks import BlockKind
from crawler_lib.extract.lines import BULLET, NUMBERED
from crawler_lib.extract.pdf.lines import Line
from crawler_lib.extract.pdf.tables import table_rows

LARGER, SMALLER = 1.1, 0.93  # than the body's font
TITLE = 1.5
PARAGRAPH_GAP = 1.18  # times the usual distance of lines
INDENT = 0.6  # times the font's size
MOST_NOTES = 12  # footnotes and captions between the two halves of a paragraph
MOST_IN_FLOATS = 40  # the parts of the tables and figures between them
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
        # An abstract or a quotation in other type has a leading of its own.
        by_size = defaultdict[float, list[float]](list)
        for before, line in pairwise(lines):
            if _is_wrapped(before, line) and line.size != body_size:
                by_size[line.size].append((line.y - before.y) / line.size)
        self._leadings = {size: min(median(own), 2.6) for size, own in by_size.items() if len(own) > 1}
        self._unfinished: list[tuple[int, Group]] = []  # paragraphs that a column's end has cut, with their places
        # Where the prose itself is in such a font, the font says nothing.
        self._has_code = 10 * sum(line.is_monospace for line in lines) < 9 * len(lines)

    def groups(self) -> list[Group]:
        groups: list[Group] = []
        place, lines = 0, self._lines
        while place < len(lines):
            line = lines[place]
            if line.starts_column:
                self._note_unfinished(groups)
            if len(line.cells) > 1 and not self._is_code(line) and (table := table_rows(lines, place, self._leading)):
                groups.append(Group(BlockKind.TABLE, list(lines[place : table.end]), table.rows))
                place = table.end
                continue
            if group := self._continued(groups, line) or self._resumed(groups, line):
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

    def _note_unfinished(self, groups: list[Group]) -> None:
        for group in reversed(groups[-MOST_NOTES:]):
            last = group.lines[-1]
            is_label = len(group.lines) == 1 and len(last.text) < 30
            if last.size >= SMALLER * self._body_size and not is_label:
                if group.kind == BlockKind.PARAGRAPH and _is_cut(last):
                    self._unfinished = [*self._unfinished[-2:], (len(groups), group)]
                return

    def _resumed(self, groups: list[Group], line: Line) -> Group | None:
        """The paragraph whose sentence a line goes on with, past the tables and figures at the top of a column."""
        if not line.text[0].islower() or self._is_code(line) or len(line.cells) > 1 or line.text.count(" ") < 2:
            return None
        for place, group in reversed(self._unfinished):
            last = group.lines[-1]
            is_near = len(groups) - place <= MOST_IN_FLOATS
            if is_near and _is_cut(last) and last.size == line.size and abs(last.indent - line.indent) < 2 * line.size:
                self._unfinished = []
                return group
        return None

    def _goes_on(self, group: Group, line: Line) -> bool:
        last = group.lines[-1]
        leading = max(self._leading, self._leadings.get(line.size, 0))
        step = (line.y - last.y) / (leading * max(line.size, last.size))
        if min(line.size, last.size) >= TITLE * self._body_size and abs(line.size - last.size) < 0.3:
            is_next_heading = line.starts_column or re.match(r"\d+\.\d", line.text) or last.stands_alone
            return group.kind == BlockKind.PARAGRAPH and line.y - last.y < 1.6 * line.size and not is_next_heading
        if group.kind == BlockKind.CODE:
            is_commented = line.cells[0].is_monospace and step < PARAGRAPH_GAP and len(line.cells) > 1
            return (self._is_code(line) or is_commented) and (line.starts_column or step < 2.6)
        if group.kind == BlockKind.TABLE or last.stands_alone or not (line.starts_column or step < PARAGRAPH_GAP):
            return False
        if line.starts_column and len(last.cells) > 2:
            return False
        is_open = not _ENDS_SENTENCE.search(last.text[-8:])
        # An abstract or a quotation is narrower than its column.
        is_justified = any(
            abs(one.y - last.y) > 0 and abs(one.room - last.room) < 0.3 for one in (line, *group.lines[-2:-1])
        )
        is_full = _is_full(last, line) or (is_justified and len(last.text) > 50 and len(last.cells) == 1)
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


def _is_cut(line: Line) -> bool:
    """Whether a line of prose fills its column and leaves its sentence open."""
    is_full = line.room < 3 * line.size and len(line.text) > 30 and len(line.cells) == 1
    return is_full and not _ENDS_SENTENCE.search(line.text[-8:])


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
