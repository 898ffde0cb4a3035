"""What the scorer sees of each line: its own shape, its neighbours, and the boxes around it."""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler_lib.extract.blocks import BlockKind
from crawler_lib.extract.html.reading.outline import Outline

Floats = NDArray[np.floating]

LEVELS = 5  # of boxes around a line
_TAG_GROUPS = "p|li|h1|h2|h3|h4 h5 h6|table|pre|div|button|td th|dt summary|dd|figcaption caption|noscript".split("|")
_TAGS = {tag: number for number, group in enumerate(_TAG_GROUPS, 1) for tag in group.split()}
_IS_FLOW = np.isin(range(len(_TAG_GROUPS) + 1), [_TAGS[tag] for tag in "p li h2 h3 h4 table pre dt dd".split()])
_ONE_HOT = np.eye(max(_TAGS.values()) + 1, dtype=np.float32)[:, 1:]
_STOPS = '.!?。！？؟।۔։።"”'
END = b"\0"
_LABEL_BYTES = re.sub(rb"[^\0a-z1-6]", b" ", bytes(range(256)).lower())
_TEXT_BYTES = re.sub(rb"[^\0a-z0$%@:?|\x80-\xff]", b" ", re.sub(rb"\d", b"0", bytes(range(256)).lower()))
# Digits become 0, and the marks inside and between sentences a comma.
_CHARACTER_CLASSES = re.sub(rb"[,.;]", b",", re.sub(rb"\d", b"0", bytes(range(256))))
_STEM = re.compile(r"[\u3040-\u9fff]{2}|(\w{5})[^\W\u3040-\u9fff]*")
MOST_STEMS = 8
_WINDOWS = np.array([1, 3, 10])[:, None]


def label_words(outline: Outline) -> list[bytes]:
    """The words of all the boxes' labels, with `END` after each box."""
    return _words(outline.box_labels, _LABEL_BYTES)


def opening_words(outline: Outline) -> list[bytes]:
    """Boilerplate gives itself away in its first words. `END` follows each line."""
    return _words([block.text[:36] for block in outline.blocks], _TEXT_BYTES)


def _words(texts: list[str], table: bytes) -> list[bytes]:
    """One pass in C for the whole page. No tree holds a NUL."""
    return (" \0 ".join(texts) + " \0").encode(errors="replace").translate(table).split()


class Geometry:
    """An outline's blocks and boxes as arrays. Any sum over a box or a window is a difference of running sums."""

    def __init__(self, outline: Outline) -> None:
        self.texts = lines = [block.text for block in outline.blocks]
        self.count = count = len(lines)
        self.length = np.fromiter(map(len, lines), np.float32, count)
        # A character of a script without spaces says more than a letter.
        utf8_length = np.array([len(line.encode(errors="ignore")) for line in lines], np.float32)
        self.size = self.length + np.maximum(utf8_length - 2 * self.length, 0) * 1.5
        self.starts, self.ends = np.array(outline.box_starts), np.array(outline.box_ends)
        self.own_box, self.parents = _nest(outline.box_starts, outline.box_ends)
        # The innermost box that holds more than the line, and the boxes around that.
        around = [
            np.where(self.ends[self.own_box] - self.starts[self.own_box] > 1, self.own_box, self.parents[self.own_box])
        ]
        for _ in range(LEVELS - 1):
            around.append(self.parents[around[-1]])
        self.around, here = np.array(around), np.arange(count)
        # Spans of lines: the boxes around each line, then windows before it, then windows after it.
        self._from = np.vstack([self.starts[around], np.maximum(here - _WINDOWS, 0), np.tile(here + 1, (3, 1))])
        self._to = np.vstack([self.ends[around], np.tile(here, (3, 1)), np.minimum(here + 1 + _WINDOWS, count)])
        self._running = np.zeros(count + 1)
        self.span_lines = (self._to - self._from).astype(np.float32)
        self.span_size = self.spans(self.size)
        self.kinds = np.frombuffer(bytes([block.kind for block in outline.blocks]), np.uint8)
        levels = np.array([block.level for block in outline.blocks])
        self.is_heading = levels > 0
        tags = [_TAGS.get(tag, 0) for tag in outline.tags]
        self.tags = np.where(self.is_heading, _TAGS["h1"] - 1 + np.minimum(levels, 4), tags)
        self.is_flow = _IS_FLOW[self.tags]
        self.is_technical = (self.kinds == BlockKind.CODE.value) | (self.kinds == BlockKind.FORMULA.value)
        self.linked = np.minimum(np.array(outline.linked, np.float32) / self.length, 1)
        self.depth = self.inherited(np.ones(len(self.starts)))
        self.last_heading = np.maximum.accumulate(np.where(self.is_heading, here, 0))

    def spans(self, values: NDArray[Any]) -> Floats:
        """The sum of `values` over each span of each line."""
        running = self._running
        running[1:] = values
        running.cumsum(out=running)
        sums: Floats = (running[self._to] - running[self._from]).astype(np.float32)
        return sums

    def inherited(self, box_values: Floats) -> Floats:
        """For each line, the sum of a value over all the boxes around it."""
        steps = np.bincount(self.starts, box_values, self.count + 1) - np.bincount(
            self.ends, box_values, self.count + 1
        )
        return np.cumsum(steps[:-1]).astype(np.float32)


def shape_features(outline: Outline, page: Geometry, title: str, description: str) -> Floats:
    """One column for each line."""
    lines, size, count, linked = page.texts, page.size, page.count, page.linked
    classes = [line[:400].replace("，", ",").replace("。", ".").encode(errors="ignore") for line in lines]
    classes = [line.translate(_CHARACTER_CLASSES) for line in classes]
    sampled = np.minimum(size, 400)
    digits, pauses = (np.array([one.count(kind) for one in classes], np.float32) / sampled for kind in (b"0", b","))
    names = Counter(outline.box_labels)
    alike = np.log(np.array([names[label] for label in outline.box_labels], np.float32))
    closed = np.array([line[-1] in _STOPS for line in lines], np.float32)
    times = Counter(lines)
    prose = size * (1 - linked) * np.minimum(size / 120, 1)
    total_prose = prose.sum() + 1
    in_title = np.array([len(line) > 8 and line in title for line in lines], np.float32)
    is_h1 = page.tags == _TAGS["h1"]
    headline = int(np.argmax(is_h1 * 2 + in_title * is_h1 + in_title * 0.5))
    from_headline = np.arange(count) - headline
    span_prose = page.spans(prose)
    on_topic = _topic_shares(lines, title)
    span_topic = page.spans(on_topic * prose)[:3]
    is_lead = np.array([len(line) > 20 and line[:30] in description for line in lines], np.float32)
    ones = np.ones(count, np.float32)
    rows = [
        np.log1p(size),
        np.minimum(size / 300, 1),
        linked,
        linked > 0,
        np.minimum(np.array(outline.bold, np.float32) / page.length, 1),
        closed,
        np.log(np.array([times[line] for line in lines], np.float32)),
        np.array([bool(block.containers) for block in outline.blocks]),
        np.log1p(np.array([line.count("\n") for line in lines], np.float32)),
        np.array([line.endswith(("...", "…", "…]", "»")) for line in lines]),
        page.kinds == BlockKind.FORMULA.value,
        digits,
        np.minimum(pauses * 20, 2),
        alike[page.own_box],
        alike[page.around[:3]],
        in_title,
        np.sign(from_headline) * is_h1.any(),
        np.log1p(np.abs(from_headline)),
        np.arange(count) / count,
        np.cumsum(prose) / total_prose,
        np.log1p(page.depth),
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
        page.spans(page.is_heading)[:3] / page.span_lines[:3],
        np.log1p(page.spans(page.is_technical)[[0, 2, LEVELS + 2, LEVELS + 5]]),
        ones * np.log1p(page.is_technical.sum()),
        np.log1p(size) - np.log1p(size.max()),
        on_topic,
        span_topic / (span_prose[:3] + 1),
        span_topic / (on_topic @ prose + 1),
        np.minimum(page.spans(is_lead)[[0, 1, 2, LEVELS + 2]], 1),
        np.where(np.cumsum(is_lead) > 0, 1, -1) * is_lead.any(),
    ]
    return np.vstack(rows, dtype=np.float32, casting="unsafe")


def _topic_shares(lines: list[str], title: str) -> Floats:
    """For each line that is not short, the share of the title's stems that it has."""
    stems = [one[1] or one[0] for one in _STEM.finditer(title.lower())][:MOST_STEMS]
    texts = (line[:300].lower() if len(line) > 20 else "" for line in lines)
    found = [sum(map(text.__contains__, stems)) if text else 0 for text in texts]
    return np.array(found, np.float32) / max(len(stems), 1)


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
    running_mass, running_size = (np.concatenate([[0], values.cumsum()]) for values in (mass, page.size))
    box_mass, box_size = (running[page.ends] - running[page.starts] for running in (running_mass, running_size))
    box_f1 = 2 * box_mass / (box_size + total)
    best, here = box_f1.argmax(), np.arange(page.count)
    before, after = np.maximum(page.starts[best] - here, 0), np.maximum(here + 1 - page.ends[best], 0)
    # The run of blocks with the most surplus, whatever its boxes.
    surplus = np.concatenate([[0], ((chance - 0.5) * page.size).cumsum()])
    end = int((surplus - np.minimum.accumulate(surplus)).argmax())
    start = int(surplus[: end + 1].argmin())
    # Blocks of one text are siblings, or have the same tag at the same depth.
    peers = [page.around[0], page.depth.astype(np.intp) * len(_ONE_HOT) + page.tags]
    rows = [
        before + after == 0,
        np.log1p([before, after, np.maximum(start - here, 0), np.maximum(here + 1 - end, 0)]),
        np.full(page.count, box_f1[best]),
        box_f1[page.around[:3]] / (box_f1[best] + 1e-6),
        *(np.bincount(group, mass)[group] / total for group in peers),
        *(np.bincount(group, mass)[group] / np.bincount(group, page.size)[group] for group in peers),
        np.clip(page.depth - page.depth @ mass / total, -4, 4),
        np.log1p(np.abs(page.depth - page.depth @ mass / total)),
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
