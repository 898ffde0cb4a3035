"""A page's text as runs: stretches of one line that have no wide gap in them.

A call to PDFium costs about as much as it spends on a character. So it is asked about words and runs, not characters.
"""

import ctypes
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from operator import itemgetter
from statistics import median

import pypdfium2 as pdfium

from crawler_lib.extract.pdf import calls
from crawler_lib.extract.pdf.characters import with_opening_mark, with_superscript
from crawler_lib.extract.pdf.hidden import hidden_characters
from crawler_lib.extract.pdf.page_text import LINE_END_HYPHEN, text_by_index

WIDE_GAP = 0.6  # of the font's size. Two cells can be that near, and a justified line's spaces that wide.
RAISED = 0.2  # of a character's height
LEAST_SIDEWAYS = 200  # characters
NARROW_GAP = 0.13  # and none of a line's spaces is narrower
LEAST_SIZE = 2.0  # points. A bitmap font has its size in its glyphs, and says 1 or less.
ASCENDER = 0.69  # of a font's size
_TALL_LETTER = re.compile("[bdfhklA-PR-Z0-9]")
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
_DIGIT_INSIDE = re.compile(r".\d|\d[A-Zh]")
_WORD = re.compile(r"\S+")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?")
RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3\u0750-\u077f\ufb1d-\ufdff\ufe70-\ufefc]")
_NUMBER_OR_LATIN = re.compile(r"[\dA-Za-z]+(?:[.,:][\dA-Za-z]+)*")
_BOLD = re.compile(rb"bold|black|heavy|demi|medi|(?:cm|sf|ec)(?:bx|b\d|ssbx|sx)", re.IGNORECASE)
_MONOSPACE = re.compile(
    rb"mono|courier|consol|menlo|typewriter|nimbusmon|txtt|t1xtt|(?:cm|sf|ec)\w{0,2}tt", re.IGNORECASE
)


@dataclass(slots=True, eq=False)
class Run:
    """Its place is in points. `y` is that of its baseline, and grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_bold: bool = False
    is_monospace: bool = False
    is_unmapped: bool = False  # its font does not say which characters it draws
    quarter_turns: int = 0
    is_bitmap: bool = False  # its font has no name, as TeX's older ones
    order: int = 0  # in which the page draws it
    bold_start: str = ""  # a section's number and heading, where its text follows on the same line
    from_edge: float = 0.0  # the top or the bottom, as a share of the page's height


def runs_of(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage, by_character: bool, is_first: bool) -> list[Run]:
    """The runs that a page shows. A little text that goes another way is a stamp or an axis's label.

    `by_character` finds the words by the gaps between characters, where the file's spaces cannot be trusted.
    """
    text = text_by_index(text_page, hidden_characters(page, text_page))
    runs = list(_Measurer(text_page, text, by_character, has_authors=is_first).runs())
    directions = Counter[int]()
    for run in runs:
        directions[run.quarter_turns] += len(run.text)
    usual = max(directions, key=directions.__getitem__, default=0)
    left, bottom, right, top = page.get_bbox()
    first, last = ((-top, -bottom), (left, right), (bottom, top), (-right, -left))[usual]
    for run in runs:
        run.from_edge = min(run.y - first, last - run.y) / (last - first or 1) if run.quarter_turns == usual else 0.5
        run.y += (run.quarter_turns - usual) % 4 * 10 * (last - first)  # a sideways table comes after the rest
    return [run for run in runs if run.quarter_turns == usual or directions[run.quarter_turns] >= LEAST_SIDEWAYS]


class _Measurer:
    def __init__(self, text_page: pdfium.PdfTextPage, text: str, by_character: bool, has_authors: bool) -> None:
        self._by_character = by_character
        self._has_authors = has_authors  # whose names may end in a raised letter
        self._text = text
        self._text_page = text_page
        self._page = text_page.raw
        self._has_right_to_left = RIGHT_TO_LEFT.search(self._text) is not None
        self._box, self._matrix = (ctypes.c_float * 4)(), (ctypes.c_float * 6)()
        self._x, self._y, self._name = (
            (ctypes.c_double * 1)(),
            (ctypes.c_double * 1)(),
            ctypes.create_string_buffer(128),
        )

    def runs(self) -> Iterator[Run]:
        for line in _LINE.finditer(self._text):
            if not (words := [word.span() for word in _WORD.finditer(self._text, *line.span())]):
                continue
            size, turns = self._size_and_turns(words[len(words) // 2][0])
            if turns is None or size < 1:
                continue
            if self._by_character:
                words = [part for word in words for part in self._parts(word, turns, NARROW_GAP * size)]
            edges, start = self._edges(words, turns), 0
            for end in range(1, len(words) + 1):
                if end == len(words) or not _is_near(edges[end - 1], edges[end], WIDE_GAP * size):
                    yield self._run(words[start:end], edges[start:end], turns)
                    start = end

    def _parts(self, word: tuple[int, int], turns: int, least_gap: float) -> Iterator[tuple[int, int]]:
        edges = self._edges([(index, index + 1) for index in range(*word)], turns)
        gaps = (index for index, pair in enumerate(pairwise(edges), word[0] + 1) if not _is_near(*pair, least_gap))
        return pairwise([word[0], *gaps, word[1]])

    def _edges(self, words: list[tuple[int, int]], turns: int) -> list[tuple[float, float]]:
        """Where each word starts and ends along its line."""
        page, box, edges = self._page, self._box, []
        low, high, sign = ((0, 2, 1), (3, 1, 1), (2, 0, -1), (1, 3, -1))[turns]  # a box is left, top, right, bottom
        for start, end in words:
            calls.loose_box(page, start, box)
            left, right = box[low] * sign, box[high] * sign
            calls.loose_box(page, end - 1, box)
            edges.append((left, box[high] * sign) if left <= box[low] * sign else (box[low] * sign, right))
        return edges

    def _run(self, words: list[tuple[int, int]], edges: list[tuple[float, float]], turns: int) -> Run:
        """Its font is taken from three places, since a line may start or end with a mark or a name in another."""
        samples = sorted({words[0][0], sum(words[len(words) // 2]) // 2, words[-1][0]})
        sizes, fonts = [self._size_and_turns(index)[0] for index in samples], list(map(self._font, samples))
        size = round(median(sizes) if len(sizes) > 2 else max(sizes), 1)
        calls.origin(
            self._page, min(zip(sizes, samples, strict=True), key=lambda one: abs(one[0] - size))[1], self._x, self._y
        )
        y = (-self._y[0], self._x[0], self._y[0], -self._x[0])[turns]
        texts = [self._text[start:end] for start, end in words]
        for place, text in enumerate(texts):
            has_digit = not text.isalpha() and _DIGIT_INSIDE.search(text)
            if has_digit or (self._has_authors and (not text.islower() or "http" in text)):
                texts[place] = self._with_superscripts(words[place], turns)
        if self._has_right_to_left:
            texts = [self._in_reading_order(text, word, turns) for text, word in zip(texts, words, strict=True)]
        is_bold, is_monospace, is_bitmap = map(all, zip(*fonts, strict=True))
        left, right = min(edges)[0], max(edges)[1]
        text = (_spaced(texts, edges) if is_monospace else " ".join(texts)).replace(LINE_END_HYPHEN, "-")
        is_unmapped = 2 * sum(calls.has_map_error(self._page, index) == 1 for index in samples) > len(samples)
        run = Run(text, left, right, y, size, is_bold, is_monospace, is_unmapped, turns, is_bitmap, order=words[0][0])
        if fonts[0][0] and not is_bold and _SECTION_NUMBER.fullmatch(texts[0]):
            bold_words = sum(1 for _ in takewhile(lambda word: self._font(word[1] - 1)[0], words))
            run.bold_start = " ".join(texts[:bold_words])
        return run

    def _with_superscripts(self, word: tuple[int, int], turns: int) -> str:
        """Without its mark, ten to the sixth would read as 106."""
        page, box, boxes, written = self._page, self._box, [], ""
        low, high, sign = ((3, 1, 1), (2, 0, -1), (1, 3, -1), (0, 2, 1))[turns]
        for index in range(*word):
            calls.loose_box(page, index, box)
            boxes.append((box[low] * sign, (box[high] - box[low]) * sign))
        text = self._text[word[0] : word[1]]
        base, height = boxes[0] if boxes[0][1] >= 0.9 * boxes[-1][1] else boxes[-1]
        raised = [bottom > base + RAISED * height and own < 0.9 * height for bottom, own in boxes]
        if not any(raised):
            return text
        if raised[0] and not all(raised):
            return with_opening_mark(text[: raised.index(False)], text[raised.index(False) :])
        for is_raised, part in groupby(zip(raised, text, strict=True), itemgetter(0)):
            characters = "".join(character for _, character in part)
            written = with_superscript(written, characters) if is_raised else written + characters
        return written

    def _in_reading_order(self, text: str, word: tuple[int, int], turns: int) -> str:
        """PDFium gives some files' Arabic from left to right."""
        letters = [letter.start() for letter in RIGHT_TO_LEFT.finditer(self._text, *word)]
        if len(letters) < 2:
            return text
        first, last = self._edges([(index, index + 1) for index in (letters[0], letters[-1])], turns)
        return _NUMBER_OR_LATIN.sub(lambda run: run[0][::-1], text[::-1]) if first < last else text

    def _size_and_turns(self, index: int) -> tuple[float, int | None]:
        """A character's size as it is drawn, and its direction. That is None if it is slanted across the page."""
        calls.matrix(self._page, index, self._matrix)
        a, b, c, d = self._matrix[:4]
        size = abs(calls.font_size(self._page, index)) * abs(a * d - b * c) / (math.hypot(a, b) or 1)
        angle = math.atan2(b, a) / (math.pi / 2)
        turns = round(angle) % 4 if abs(angle - round(angle)) < 0.06 else None
        return self._size_by_glyph(index) if size < LEAST_SIZE else size, turns

    def _size_by_glyph(self, index: int) -> float:
        letter = _TALL_LETTER.search(self._text, index, index + 30)
        _, bottom, _, top = self._text_page.get_charbox(letter.start() if letter else index)
        return float(round((top - bottom) / ASCENDER))

    def _font(self, index: int) -> tuple[bool, bool, bool]:
        self._name[0] = b"\0"
        calls.font_info(self._page, index, self._name, len(self._name), None)
        return _traits(self._name.value)


def _is_near(before: tuple[float, float], after: tuple[float, float], most: float) -> bool:
    return after[0] - before[1] < most and before[0] - after[1] < most


def _spaced(words: Sequence[str], edges: Sequence[tuple[float, float]]) -> str:
    """Words of one width of character, with as many spaces as lie between them."""
    width = (edges[0][1] - edges[0][0]) / len(words[0]) or 1
    gaps = (max(round((after[0] - before[1]) / width), 1) for before, after in itertools.pairwise(edges))
    return words[0] + "".join(" " * min(gap, 3) + word for gap, word in zip(gaps, words[1:], strict=True))


@lru_cache(maxsize=1_000)
def _traits(font_name: bytes) -> tuple[bool, bool, bool]:
    """Whether a font is bold, monospace, and a bitmap."""
    name = font_name.rpartition(b"+")[2]
    return bool(_BOLD.search(name)), bool(_MONOSPACE.search(name)) and b"monotype" not in name.lower(), not name
