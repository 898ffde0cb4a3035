"""What the scorer sees of each line: its own shape, its neighbours, and the boxes around it."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crawler_lib.extract.blocks import BlockKind
from crawler_lib.extract.html.main_text.measures import SAMPLED, counts_of, nest, shapes_of, times_of
from crawler_lib.extract.html.reading.outline import Outline

Floats: TypeAlias = NDArray[np.floating]

LEVELS = 5  # of boxes around a line
_TAG_GROUPS = "p|li|h1|h2|h3|h4 h5 h6|table|pre|div|button|td th|dt summary|dd|figcaption caption|noscript".split("|")
_TAGS = {tag: number for number, group in enumerate(_TAG_GROUPS, 1) for tag in group.split()}
_IS_FLOW = np.isin(range(len(_TAG_GROUPS) + 1), [_TAGS[tag] for tag in "p li h2 h3 h4 table pre dt dd".split()])
_ONE_HOT = np.eye(max(_TAGS.values()) + 1, dtype=np.float32)[:, 1:]
END = b"\0"
_LABEL_BYTES = re.sub(rb"[^\0a-z1-6]", b" ", bytes(range(256)).lower())
_TEXT_BYTES = re.sub(rb"[^\0a-z0$%@:?|\x80-\xff]", b" ", re.sub(rb"\d", b"0", bytes(range(256)).lower()))
_WINDOWS = np.array([1, 3, 10])[:, None]


def integers(values: list[int]) -> NDArray[np.intp]:
    """A list as an array. `np.array` would first look through it for its shape."""
    return np.fromiter(values, np.intp, len(values))


def label_words(outline: Outline) -> list[bytes]:
    """The words of all the boxes' labels, with `END` after each box."""
    return words_in_labels(outline.box_labels)


def words_in_labels(labels: list[str]) -> list[bytes]:
    return _words(labels, _LABEL_BYTES)


def opening_words(outline: Outline) -> list[bytes]:
    """Boilerplate gives itself away in its first words. `END` follows each line."""
    return _words([block.text[:36] for block in outline.blocks], _TEXT_BYTES)


def _words(texts: list[str], table: bytes) -> list[bytes]:
    """One pass in C for the whole page. No tree holds a NUL."""
    return (" \0 ".join(texts) + " \0").encode(errors="replace").translate(table).split()


class Geometry:
    """An outline's blocks and boxes as arrays. Any sum over a box or a window is a difference of running sums."""

    def __init__(self, outline: Outline) -> None:
        self.texts = [block.text for block in outline.blocks]
        self.count = count = len(self.texts)
        shapes = integers(shapes_of(outline, _TAGS)).reshape(count, 6).T
        length, utf8_length, self.kinds, levels, tags, linked = shapes
        self.length = length.astype(np.float32)
        # A character of a script without spaces says more than a letter.
        self.size = self.length + np.maximum(utf8_length - 2 * length, 0).astype(np.float32) * 1.5
        self.starts = integers(outline.box_starts)
        self.ends = integers(outline.box_ends)
        own_box, parents = nest(outline.box_starts, outline.box_ends)
        self.own_box = integers(own_box)
        self.parents = integers(parents)
        # The innermost box that holds more than the line, and the boxes around that.
        around = [
            np.where(self.ends[self.own_box] - self.starts[self.own_box] > 1, self.own_box, self.parents[self.own_box])
        ]
        for _ in range(LEVELS - 1):
            around.append(self.parents[around[-1]])
        self.around, here = np.array(around), np.arange(count)
        # Spans of lines: the boxes around each line, then windows before it, then windows after it.
        self._from = np.empty((LEVELS + 6, count), np.intp)
        self._from[:LEVELS] = self.starts.take(self.around)
        self._from[LEVELS : LEVELS + 3] = np.maximum(here - _WINDOWS, 0)
        self._from[LEVELS + 3 :] = here + 1
        self._to = np.empty((LEVELS + 6, count), np.intp)
        self._to[:LEVELS] = self.ends.take(self.around)
        self._to[LEVELS : LEVELS + 3] = here
        self._to[LEVELS + 3 :] = np.minimum(here + 1 + _WINDOWS, count)
        self._running = np.zeros(count + 1)
        self.span_lines = (self._to - self._from).astype(np.float32)
        self.span_size = self.spans(self.size)
        self.is_heading = levels > 0
        self.tags = np.where(self.is_heading, _TAGS["h1"] - 1 + np.minimum(levels, 4), tags)
        self.is_flow = _IS_FLOW[self.tags]
        self.is_technical = (self.kinds == BlockKind.CODE.value) | (self.kinds == BlockKind.FORMULA.value)
        self.linked = np.minimum(linked.astype(np.float32) / self.length, 1)
        self.depth = self.inherited(np.ones(len(self.starts)))
        self.last_heading = np.maximum.accumulate(np.where(self.is_heading, here, 0))

    def spans(self, values: NDArray[Any]) -> Floats:
        """The sum of `values` over each span of each line."""
        running = self._running
        running[1:] = values
        running.cumsum(out=running)
        sums: Floats = (running.take(self._to) - running.take(self._from)).astype(np.float32)
        return sums

    def inherited(self, box_values: Floats) -> Floats:
        """For each line, the sum of a value over all the boxes around it."""
        steps = np.bincount(self.starts, box_values, self.count + 1) - np.bincount(
            self.ends, box_values, self.count + 1
        )
        return steps[:-1].cumsum().astype(np.float32)


def shape_features(outline: Outline, page: Geometry, title: str, description: str) -> Floats:
    """One column for each line."""
    size, count, linked = page.size, page.count, page.linked
    counts, stems = counts_of(outline, title, description)
    by_line = integers(counts).reshape(count, 12).T.astype(np.float32, order="C")
    digits, pauses, times, breaks, bold, closed, is_inside, is_cut, is_formula, in_title, is_lead, on_topic = by_line
    sampled = np.minimum(size, SAMPLED)
    alike = np.log(integers(times_of(outline.box_labels)).astype(np.float32))
    prose = size * (1 - linked) * np.minimum(size / 120, 1)
    total_prose = prose.sum() + 1
    is_h1 = page.tags == _TAGS["h1"]
    headline = int(np.argmax(is_h1 * 2 + in_title * is_h1 + in_title * 0.5))
    from_headline = np.arange(count) - headline
    span_prose = page.spans(prose)
    on_topic /= max(stems, 1)
    span_topic = page.spans(on_topic * prose)[:3]
    rows = [
        np.log1p(size),
        np.minimum(size / 300, 1),
        linked,
        linked > 0,
        np.minimum(bold / page.length, 1),
        closed,
        np.log(times),
        is_inside,
        np.log1p(breaks),
        is_cut,
        is_formula,
        digits / sampled,
        np.minimum(pauses / sampled * 20, 2),
        alike[page.own_box],
        alike[page.around[:3]],
        in_title,
        np.sign(from_headline) * is_h1.any(),
        np.log1p(np.abs(from_headline)),
        np.arange(count) / count,
        np.cumsum(prose) / total_prose,
        np.log1p(page.depth),
        np.log(total_prose),
        np.log(count),
        total_prose / size.sum(),
        _ONE_HOT[page.tags].T,
        np.log1p(page.span_size),
        np.log1p(page.span_lines[:LEVELS]),
        page.spans(size * linked) / (page.span_size + 1),
        span_prose / (page.span_size + 1),
        span_prose[:LEVELS] / total_prose,
        page.spans(np.arange(count) == headline)[:LEVELS],
        page.spans(page.is_heading)[:3] / page.span_lines[:3],
        np.log1p(page.spans(page.is_technical)[[0, 2, LEVELS + 2, LEVELS + 5]]),
        np.log1p(page.is_technical.sum()),
        np.log1p(size) - np.log1p(size.max()),
        on_topic,
        span_topic / (span_prose[:3] + 1),
        span_topic / (on_topic @ prose + 1),
        np.minimum(page.spans(is_lead)[[0, 1, 2, LEVELS + 2]], 1),
        np.where(np.cumsum(is_lead) > 0, 1, -1) * is_lead.any(),
    ]
    return _stacked(rows, count)


def _stacked(rows: list[Any], count: int) -> Floats:
    """Each is a number for all lines, one row, or several."""
    heights: list[int] = [len(row) if row.ndim == 2 else 1 for row in rows]
    stacked = np.empty((sum(heights), count), np.float32)
    top = 0
    for place, row in enumerate(rows):
        stacked[top : top + heights[place]] = row
        top += heights[place]
    return stacked


def word_features(page: Geometry, inherited: Floats, own: Floats, words: Floats) -> Floats:
    """From the learned weights of the words in the boxes' labels (`inherited`, `own`) and in the lines."""
    from_boxes = page.inherited(inherited)
    score = from_boxes + own[page.own_box] + words
    rows = [
        from_boxes,
        from_boxes - from_boxes @ page.size / page.size.sum(),
        from_boxes - from_boxes[page.size >= np.minimum(page.size.max(), 80)].max(),
        page.inherited(np.minimum(inherited, 0)),
        own[page.own_box],
        words,
        words[page.last_heading],
        page.spans(words)[[0, 1, LEVELS, LEVELS + 3]] / np.maximum(page.span_lines[[0, 1, LEVELS, LEVELS + 3]], 1),
        page.spans(score)[LEVELS:] / np.maximum(page.span_lines[LEVELS:], 1),
    ]
    return _stacked(rows, page.count)


def context_features(page: Geometry, chance: Floats) -> Floats:
    """From a first opinion of every line: main text keeps together."""
    mass = chance * page.size
    total, span_mass = mass.sum() + 1, page.spans(mass)
    running_mass, running_size = (np.concatenate([[0], values.cumsum()]) for values in (mass, page.size))
    box_mass, box_size = (running[page.ends] - running[page.starts] for running in (running_mass, running_size))
    box_f1 = 2 * box_mass / (box_size + total)
    best, here = box_f1.argmax(), np.arange(page.count)
    before, after = np.maximum(page.starts[best] - here, 0), np.maximum(here + 1 - page.ends[best], 0)
    # The run of blocks with the most surplus, whatever its boxes.
    surplus = np.concatenate([[0], ((chance - 0.5) * page.size).cumsum()])
    end = int((surplus - np.minimum.accumulate(surplus)).argmax())
    start = int(surplus[: end + 1].argmin())
    deeper = page.depth - page.depth @ mass / total
    # Blocks of one text are siblings, or have the same tag at the same depth.
    peers = [page.around[0], page.depth.astype(np.intp) * len(_ONE_HOT) + page.tags]
    rows = [
        before + after == 0,
        np.log1p([before, after, np.maximum(start - here, 0), np.maximum(here + 1 - end, 0)]),
        box_f1[best],
        box_f1[page.around[:3]] / (box_f1[best] + 1e-6),
        *(np.bincount(group, mass)[group] / total for group in peers),
        *(np.bincount(group, mass)[group] / np.bincount(group, page.size)[group] for group in peers),
        np.minimum(np.maximum(deeper, -4), 4),
        np.log1p(np.abs(deeper)),
        chance,
        chance[page.last_heading],
        np.cumsum(mass) / total,
        np.log(total),
        mass @ chance / total,
        span_mass / (page.span_size + 1),
        span_mass[:LEVELS] / total,
        page.spans(chance) / np.maximum(page.span_lines, 1),
    ]
    return _stacked(rows, page.count)
