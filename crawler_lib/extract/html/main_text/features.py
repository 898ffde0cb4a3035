"""What the scorer sees of each line: its own shape, its neighbours, and the boxes around it."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from crawler_lib.extract.html.main_text.outline import Outline

Floats = NDArray[np.floating]

LEVELS = 5  # of boxes around a line
_TAGS = {
    "p": 1,
    "li": 2,
    "h1": 3,
    "h2": 4,
    "h3": 5,
    "h4": 6,
    "h5": 6,
    "h6": 6,
    "tr": 7,
    "pre": 8,
    "div": 9,
    "button": 10,
}
_ONE_HOT = np.eye(max(_TAGS.values()) + 1, dtype=np.float32)[:, 1:]
_STOPS = '.!?。！？؟।۔։።"”'
END = b"\0"
_LABEL_BYTES = re.sub(rb"[^\0a-z1-6]", b" ", bytes(range(256)).lower())
_TEXT_BYTES = re.sub(rb"[^\0a-z0$%@:?|\x80-\xff]", b" ", re.sub(rb"\d", b"0", bytes(range(256)).lower()))
_WINDOWS = np.array([1, 3, 10])[:, None]


def label_words(outline: Outline) -> list[bytes]:
    """The words of all the boxes' labels, with `END` after each box."""
    return _words(outline.box_labels, _LABEL_BYTES)


def opening_words(outline: Outline) -> list[bytes]:
    """Boilerplate gives itself away in its first words. `END` follows each line."""
    return _words([line[:36] for line in outline.lines], _TEXT_BYTES)


def _words(texts: list[str], table: bytes) -> list[bytes]:
    """One pass in C for the whole page. No tree holds a NUL."""
    return (" \0 ".join(texts) + " \0").encode().translate(table).split()


class Geometry:
    """An outline's lines and boxes as arrays. Any sum over a box or a window is a difference of running sums."""

    def __init__(self, outline: Outline) -> None:
        lines = outline.lines
        self.count = count = len(lines)
        self.length = np.fromiter(map(len, lines), np.float32, count)
        # A character of a script without spaces says more than a letter.
        utf8_length = np.fromiter(map(len, map(str.encode, lines)), np.float32, count)
        self.size = self.length + np.maximum(utf8_length - 2 * self.length, 0) * 1.5
        self.starts, self.ends = np.array(outline.box_starts), np.array(outline.box_ends)
        self.own_box, self.parents = _nest(outline.box_starts, outline.box_ends)
        # The innermost box that holds more than the line, and the boxes around that.
        around = [
            np.where(self.ends[self.own_box] - self.starts[self.own_box] > 1, self.own_box, self.parents[self.own_box])
        ]
        for _ in range(LEVELS - 1):
            around.append(self.parents[around[-1]])
        here = np.arange(count)
        # Spans of lines: the boxes around each line, then windows before it, then windows after it.
        self._from = np.vstack([self.starts[around], np.maximum(here - _WINDOWS, 0), np.tile(here + 1, (3, 1))])
        self._to = np.vstack([self.ends[around], np.tile(here, (3, 1)), np.minimum(here + 1 + _WINDOWS, count)])
        self.span_lines = (self._to - self._from).astype(np.float32)
        self.span_size = self.spans(self.size)
        self.tags = np.array([_TAGS.get(tag, 0) for tag in outline.tags])
        self.is_heading = (self.tags >= _TAGS["h1"]) & (self.tags <= _TAGS["h6"])
        self.last_heading = np.maximum.accumulate(np.where(self.is_heading, here, 0))

    def spans(self, values: Floats) -> Floats:
        """The sum of `values` over each span of each line."""
        running = np.zeros(self.count + 1)
        values.cumsum(out=running[1:], dtype=np.float64)
        sums: Floats = (running.take(self._to) - running.take(self._from)).astype(np.float32)
        return sums

    def inherited(self, box_values: Floats) -> Floats:
        """For each line, the sum of a value over all the boxes around it."""
        steps = np.bincount(self.starts, box_values, self.count + 1) - np.bincount(
            self.ends, box_values, self.count + 1
        )
        return np.cumsum(steps[:-1]).astype(np.float32)


def shape_features(outline: Outline, page: Geometry, title: str) -> Floats:
    """One column for each line."""
    lines, size, count = outline.lines, page.size, page.count
    linked = np.minimum(np.array(outline.linked, np.float32) / page.length, 1)
    closed = np.array([line[-1] in _STOPS for line in lines], np.float32)
    times = Counter(lines)
    prose = size * (1 - linked) * np.minimum(size / 120, 1)
    total_prose = prose.sum() + 1
    in_title = np.array([len(line) > 8 and line in title for line in lines], np.float32)
    is_h1 = page.tags == _TAGS["h1"]
    headline = int(np.argmax(is_h1 * 2 + in_title * is_h1 + in_title * 0.5))
    from_headline = np.arange(count) - headline
    span_prose = page.spans(prose)
    ones = np.ones(count, np.float32)
    rows = [
        np.log1p(size),
        np.minimum(size / 300, 1),
        linked,
        linked > 0,
        np.minimum(np.array(outline.bold, np.float32) / page.length, 1),
        closed,
        np.log(np.array([times[line] for line in lines], np.float32)),
        np.array(list(map(bool, outline.markers))),
        in_title,
        np.sign(from_headline) * is_h1.any(),
        np.log1p(np.abs(from_headline)),
        np.arange(count) / count,
        np.cumsum(prose) / total_prose,
        np.log1p(page.inherited(np.ones(len(page.starts)))),
        ones * np.log(total_prose),
        ones * np.log(count),
        ones * (total_prose / size.sum()),
        _ONE_HOT[page.tags].T,
        np.log1p(page.span_size),
        np.log1p(page.span_lines[:LEVELS]),
        page.spans(size * linked) / (page.span_size + 1),
        span_prose / (page.span_size + 1),
        span_prose[:LEVELS] / total_prose,
        page.spans(np.arange(count) == headline)[:LEVELS],
    ]
    return np.vstack(rows, dtype=np.float32, casting="unsafe")


def word_features(page: Geometry, inherited: Floats, own: Floats, words: Floats) -> Floats:
    """From the learned weights of the words in the boxes' labels (`inherited`, `own`) and in the lines."""
    from_boxes = page.inherited(inherited)
    score = from_boxes + own[page.own_box] + words
    rows = [
        from_boxes,
        from_boxes - np.average(from_boxes, weights=page.size),
        from_boxes - from_boxes[page.size >= np.minimum(page.size.max(), 80)].max(),
        page.inherited(np.minimum(inherited, 0)),
        own[page.own_box],
        words,
        words[page.last_heading],
        page.spans(words)[[0, 1, LEVELS, LEVELS + 3]] / np.maximum(page.span_lines[[0, 1, LEVELS, LEVELS + 3]], 1),
        page.spans(score)[LEVELS:] / np.maximum(page.span_lines[LEVELS:], 1),
    ]
    return np.vstack(rows, dtype=np.float32, casting="unsafe")


def context_features(page: Geometry, chance: Floats) -> Floats:
    """From a first opinion of every line: main text keeps together."""
    mass = chance * page.size
    total, span_mass = mass.sum() + 1, page.spans(mass)
    rows = [
        chance,
        chance[page.last_heading],
        np.cumsum(mass) / total,
        np.full(page.count, np.log(total)),
        np.full(page.count, (mass * chance).sum() / total),
        span_mass / (page.span_size + 1),
        span_mass[:LEVELS] / total,
        page.spans(chance) / np.maximum(page.span_lines, 1),
    ]
    return np.vstack(rows, dtype=np.float32, casting="unsafe")


def _nest(starts: list[int], ends: list[int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The innermost box of each line, and the parent of each box. The last box is the page, and its own parent."""
    root = len(starts) - 1
    own, parents, open_boxes = np.full(ends[root], root), [root] * len(starts), [root]
    for box in range(root - 1, -1, -1):
        start, end = starts[box], ends[box]
        while starts[open_boxes[-1]] > start:
            open_boxes.pop()
        parents[box] = open_boxes[-1]
        if end - start == 1:
            own[start] = box
        else:
            own[start:end] = box
            open_boxes.append(box)
    return own, np.array(parents)
