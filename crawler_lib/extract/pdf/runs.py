"""A page's text as runs: stretches of one line that have no wide gap in them.

A call to PDFium costs about as much as it spends on a character. So it is asked about words and runs, not characters.
"""

import ctypes
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import median
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawler_lib.extract.pdf.characters import with_superscript

WIDE_GAP = 0.6  # of the font's size. Two cells can be that near, and a justified line's spaces that wide.
RAISED = 0.2  # of a character's height
LEAST_SIDEWAYS = 200  # characters
NARROW_GAP = 0.13  # and none of a line's spaces is narrower
_LINE_END_HYPHEN = "\ufffe"  # PDFium gives this in place of the hyphen and the line's end
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
_DIGIT_INSIDE = re.compile(r".\d")
_WORD = re.compile(r"\S+")
RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3\u0750-\u077f\ufb1d-\ufdff\ufe70-\ufefc]")
_NUMBER_OR_LATIN = re.compile(r"[\dA-Za-z]+(?:[.,:][\dA-Za-z]+)*")
_BOLD = re.compile(rb"bold|black|heavy|demi|medi|(?:cm|sf|ec)(?:bx|b\d|ssbx|sx)", re.IGNORECASE)
_MONOSPACE = re.compile(
    rb"mono|courier|consol|menlo|typewriter|nimbusmon|txtt|t1xtt|(?:cm|sf|ec)\w{0,2}tt", re.IGNORECASE
)


def _unchecked(function: Any) -> Any:
    """One of PDFium's functions without ctypes' checks of its arguments, which take longer than it does."""
    return ctypes.PYFUNCTYPE(function.restype)(ctypes.cast(function, ctypes.c_void_p).value or 0)


_LOOSE_BOX, _FONT_INFO = _unchecked(raw.FPDFText_GetLooseCharBox), _unchecked(raw.FPDFText_GetFontInfo)
_FONT_SIZE, _MATRIX = _unchecked(raw.FPDFText_GetFontSize), _unchecked(raw.FPDFText_GetMatrix)
_ORIGIN, _MAP_ERROR = _unchecked(raw.FPDFText_GetCharOrigin), _unchecked(raw.FPDFText_HasUnicodeMapError)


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
    from_edge: float = 0.0  # the top or the bottom, as a share of the page's height


def runs_of(text_page: pdfium.PdfTextPage, box: Sequence[float], by_character: bool) -> list[Run]:
    """The runs of a page whose edges are `box`. A little text that goes another way is a stamp or an axis's label.

    `by_character` finds the words by the gaps between characters, where the file's spaces cannot be trusted.
    """
    runs = list(_Measurer(text_page, by_character).runs())
    directions = Counter[int]()
    for run in runs:
        directions[run.quarter_turns] += len(run.text)
    usual = max(directions, key=directions.__getitem__, default=0)
    left, bottom, right, top = box
    first, last = ((-top, -bottom), (left, right), (bottom, top), (-right, -left))[usual]
    for run in runs:
        run.from_edge = min(run.y - first, last - run.y) / (last - first or 1) if run.quarter_turns == usual else 0.5
        run.y += (run.quarter_turns - usual) % 4 * 10 * (last - first)  # a sideways table comes after the rest
    return [run for run in runs if run.quarter_turns == usual or directions[run.quarter_turns] >= LEAST_SIDEWAYS]


class _Measurer:
    def __init__(self, text_page: pdfium.PdfTextPage, by_character: bool) -> None:
        self._by_character = by_character
        self._text, self._page = _text_by_index(text_page), text_page.raw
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
            _LOOSE_BOX(page, start, box)
            left, right = box[low] * sign, box[high] * sign
            _LOOSE_BOX(page, end - 1, box)
            edges.append((left, box[high] * sign) if left <= box[low] * sign else (box[low] * sign, right))
        return edges

    def _run(self, words: list[tuple[int, int]], edges: list[tuple[float, float]], turns: int) -> Run:
        """Its font is taken from three places, since a line may start or end with a mark or a name in another."""
        samples = sorted({words[0][0], sum(words[len(words) // 2]) // 2, words[-1][0]})
        sizes, fonts = [self._size_and_turns(index)[0] for index in samples], list(map(self._font, samples))
        size = round(median(sizes) if len(sizes) > 2 else max(sizes), 1)
        _ORIGIN(
            self._page, min(zip(sizes, samples, strict=True), key=lambda one: abs(one[0] - size))[1], self._x, self._y
        )
        y = (-self._y[0], self._x[0], self._y[0], -self._x[0])[turns]
        texts = [self._text[start:end] for start, end in words]
        for place in [place for place, text in enumerate(texts) if not text.isalpha() and _DIGIT_INSIDE.search(text)]:
            texts[place] = self._with_superscripts(words[place], turns)
        if self._has_right_to_left:
            texts = [self._in_reading_order(text, word, turns) for text, word in zip(texts, words, strict=True)]
        is_bold, is_monospace = (all(traits) for traits in zip(*fonts, strict=True))
        left, right = min(edges)[0], max(edges)[1]
        text = (_spaced(texts, edges) if is_monospace else " ".join(texts)).replace(_LINE_END_HYPHEN, "-")
        is_unmapped = 2 * sum(_MAP_ERROR(self._page, index) == 1 for index in samples) > len(samples)
        return Run(text, left, right, y, size, is_bold, is_monospace, is_unmapped, turns)

    def _with_superscripts(self, word: tuple[int, int], turns: int) -> str:
        """Without its mark, ten to the sixth would read as 106."""
        page, box, boxes, written = self._page, self._box, [], ""
        low, high, sign = ((3, 1, 1), (2, 0, -1), (1, 3, -1), (0, 2, 1))[turns]
        for index in range(*word):
            _LOOSE_BOX(page, index, box)
            boxes.append((box[low] * sign, (box[high] - box[low]) * sign))
        (base, height), text = boxes[0], self._text[word[0] : word[1]]
        raised = [bottom > base + RAISED * height and own < 0.9 * height for bottom, own in boxes]
        if not any(raised):
            return text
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
        _MATRIX(self._page, index, self._matrix)
        a, b, c, d = self._matrix[:4]
        scale, angle = abs(a * d - b * c) / (math.hypot(a, b) or 1), math.atan2(b, a) / (math.pi / 2)
        return abs(_FONT_SIZE(self._page, index)) * scale, round(angle) % 4 if abs(
            angle - round(angle)
        ) < 0.06 else None

    def _font(self, index: int) -> tuple[bool, bool]:
        self._name[0] = b"\0"
        _FONT_INFO(self._page, index, self._name, len(self._name), None)
        return _traits(self._name.value)


def _is_near(before: tuple[float, float], after: tuple[float, float], most: float) -> bool:
    return after[0] - before[1] < most and before[0] - after[1] < most


def _spaced(words: Sequence[str], edges: Sequence[tuple[float, float]]) -> str:
    """Words of one width of character, with as many spaces as lie between them."""
    width = (edges[0][1] - edges[0][0]) / len(words[0]) or 1
    gaps = (max(round((after[0] - before[1]) / width), 1) for before, after in itertools.pairwise(edges))
    return words[0] + "".join(" " * min(gap, 3) + word for gap, word in zip(gaps, words[1:], strict=True))


@lru_cache(maxsize=1_000)
def _traits(font_name: bytes) -> tuple[bool, bool]:
    name = font_name.rpartition(b"+")[2]
    return bool(_BOLD.search(name)), bool(_MONOSPACE.search(name)) and b"monotype" not in name.lower()


def _text_by_index(text_page: pdfium.PdfTextPage) -> str:
    """The page's text, with each character at PDFium's own index. A character beyond 16 bits is two surrogates."""
    count = text_page.count_chars()
    if count <= 0:
        return ""
    units = (ctypes.c_ushort * (count + 1))()
    if raw.FPDFText_GetText(text_page.raw, 0, count, units) == count + 1:
        text = bytes(units)[:-2].decode("utf-16-le", "surrogatepass")
        return text if len(text) == count else "".join(map(chr, units[:count]))
    code_of: Callable[[Any, int], int] = raw.FPDFText_GetUnicode  # it has left some out, such as control characters
    codes = (code_of(text_page.raw, index) for index in range(count))
    return "".join(_LINE_END_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
