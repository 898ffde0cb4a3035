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
from itertools import pairwise
from statistics import median
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

WIDE_GAP = 0.9  # of the font's size. A column's gutter can be that narrow, and a justified line's spaces that wide.
NARROW_GAP = 0.13  # and none of a line's spaces is narrower
_LINE_END_HYPHEN = "\ufffe"  # PDFium gives this in place of the hyphen and the line's end
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")
_WORD = re.compile(r"\S+")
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
    line: int = 0  # its place in the file's own order
    quarter_turns: int = 0


def runs_of(text_page: pdfium.PdfTextPage, by_character: bool) -> list[Run]:
    """The runs that go the way of most of the page's text. Others are watermarks, stamps and labels of axes.

    `by_character` finds the words by the gaps between characters, where the file's spaces cannot be trusted.
    """
    runs = list(_Measurer(text_page, by_character).runs())
    directions = Counter[int]()
    for run in runs:
        directions[run.quarter_turns] += len(run.text)
    usual = max(directions, key=directions.__getitem__, default=0)
    return [run for run in runs if run.quarter_turns == usual]


class _Measurer:
    def __init__(self, text_page: pdfium.PdfTextPage, by_character: bool) -> None:
        self._by_character = by_character
        self._text, self._page = _text_by_index(text_page), text_page.raw
        self._box, self._matrix = (ctypes.c_float * 4)(), (ctypes.c_float * 6)()
        self._x, self._y, self._name = (
            (ctypes.c_double * 1)(),
            (ctypes.c_double * 1)(),
            ctypes.create_string_buffer(128),
        )

    def runs(self) -> Iterator[Run]:
        for number, line in enumerate(_LINE.finditer(self._text)):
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
                    yield self._run(words[start:end], edges[start:end], number, turns)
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

    def _run(self, words: list[tuple[int, int]], edges: list[tuple[float, float]], line: int, turns: int) -> Run:
        """Its font is taken from three places, since a line may start or end with a mark or a name in another."""
        samples = sorted({words[0][0], sum(words[len(words) // 2]) // 2, words[-1][0]})
        sizes, fonts = [self._size_and_turns(index)[0] for index in samples], list(map(self._font, samples))
        size = round(median(sizes) if len(sizes) > 2 else max(sizes), 1)
        _ORIGIN(
            self._page, min(zip(sizes, samples, strict=True), key=lambda one: abs(one[0] - size))[1], self._x, self._y
        )
        y = (-self._y[0], self._x[0], self._y[0], -self._x[0])[turns]
        texts = [self._text[start:end] for start, end in words]
        is_bold, is_monospace = (all(traits) for traits in zip(*fonts, strict=True))
        left, right = min(edges)[0], max(edges)[1]
        text = (_spaced(texts, edges) if is_monospace else " ".join(texts)).replace(_LINE_END_HYPHEN, "-")
        is_unmapped = 2 * sum(_MAP_ERROR(self._page, index) == 1 for index in samples) > len(samples)
        return Run(text, left, right, y, size, is_bold, is_monospace, is_unmapped, line, turns)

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
