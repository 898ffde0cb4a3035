"""Finds the characters that a page does not show: off the page, in the colour behind them, or under a box.

What is in doubt counts as seen. So does any text on an image or under one, such as a scan's OCR layer.
"""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawler_lib.extract.pdf import calls
from crawler_lib.extract.pdf.calls import Handle

LEAST_SIDE = 3.0  # points. A thinner box is a rule.
ALIKE = 8  # of 255, in each channel
MOST_OBJECTS = 20_000  # on a page. One with more is a drawing, and all its text counts as seen.
MOST_FILLS = 500
DEEPEST_FORM = 4
WHITE = (255, 255, 255)

Color = tuple[int, int, int]
Box = tuple[float, float, float, float]  # left, bottom, right, top


class _Text(NamedTuple):
    order: int
    address: int | None
    box: Box
    color: Color | None  # None if it is not simply filled
    is_drawn: bool


class _Fill(NamedTuple):
    order: int
    box: Box
    color: Color | None  # None for all but an opaque rectangle


def hidden_characters(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage) -> list[int]:
    """Their indices in the page's text."""
    count = raw.FPDFPage_CountObjects(page.raw)
    if count > MOST_OBJECTS:
        return []
    drawing = _Drawing(page.get_bbox())
    drawing.add(calls.page_object, page.raw, count, None, 0)
    suspects = {text.address: text for text in drawing.suspects()}
    hidden = []
    edges = (ctypes.c_float * 4)()
    for index in range(text_page.count_chars() if suspects else 0):
        text = suspects.get(calls.text_object(text_page.raw, index).value)
        if text and calls.loose_box(text_page.raw, index, edges):
            left, top, right, bottom = edges
            if drawing.hides(text, (left + right) / 2, (top + bottom) / 2):
                hidden.append(index)
    return hidden


class _Drawing:
    """A page's texts and fills, in the order in which it paints them."""

    def __init__(self, page: Box) -> None:
        self._page = page
        self._texts: list[tuple[int, Handle, pdfium.PdfMatrix | None]] = []
        self._fills: list[_Fill] = []
        self._order = 0
        self._numbers = [(ctypes.c_float * 1)() for _ in range(4)]
        self._channels = [(ctypes.c_uint * 1)() for _ in range(4)]

    def add(
        self,
        object_at: Callable[[Any, int], Handle],
        holder: Any,
        count: int,
        to_page: pdfium.PdfMatrix | None,
        depth: int,
    ) -> None:
        for number in range(count):
            self._order += 1
            drawn = object_at(holder, number)
            kind = calls.object_type(drawn)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._texts.append((self._order, drawn, to_page))
            elif kind == raw.FPDF_PAGEOBJ_FORM and self._can_enter(drawn, depth):
                values = (ctypes.c_float * 6)()
                calls.object_matrix(drawn, values)
                inner = pdfium.PdfMatrix(*values).multiply(to_page or pdfium.PdfMatrix())
                self.add(calls.form_object, drawn, calls.form_length(drawn), inner, depth + 1)
            elif kind != raw.FPDF_PAGEOBJ_PATH or self._is_filled(drawn):
                left, bottom, right, top = box = self._box_of(drawn, to_page)
                if min(right - left, top - bottom) >= LEAST_SIDE:
                    is_plain = kind == raw.FPDF_PAGEOBJ_PATH and not depth and self._is_opaque_rectangle(drawn)
                    self._fills.append(_Fill(self._order, box, self._color_of(drawn) if is_plain else None))

    def suspects(self) -> Iterator[_Text]:
        """The texts of which a character may be hidden."""
        if len(self._fills) > MOST_FILLS:
            return
        rectangles = [fill for fill in self._fills if fill.color]
        left, bottom, right, top = self._page
        for order, drawn, to_page in self._texts:
            box = self._box_of(drawn, to_page)
            mode = calls.render_mode(drawn)
            color = self._color_of(drawn) if mode == raw.FPDF_TEXTRENDERMODE_FILL else None
            is_drawn = mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            is_on_page = left <= box[0] and bottom <= box[1] and box[2] <= right and box[3] <= top
            is_suspect = not (is_on_page and is_drawn) or _is_alike(color, WHITE)
            for fill in rectangles:
                if _overlap(box, fill.box) and (fill.order > order or _is_alike(color, fill.color)):
                    is_suspect = True
            if is_suspect:
                yield _Text(order, drawn.value, box, color, is_drawn)

    def hides(self, text: _Text, x: float, y: float) -> bool:
        point = (x, y, x, y)
        if not _overlap(point, self._page):
            return True
        behind: Color | None = WHITE
        has_picture = False
        for fill in self._fills:
            if not _overlap(point, fill.box):
                continue
            if fill.order > text.order and fill.color:
                return True
            has_picture = has_picture or fill.color is None
            if fill.order < text.order:
                behind = fill.color
        return _is_alike(text.color, behind) if text.is_drawn else not has_picture

    def _can_enter(self, form: Handle, depth: int) -> bool:
        return bool(depth < DEEPEST_FORM and self._order + calls.form_length(form) <= MOST_OBJECTS)

    def _is_filled(self, path: Handle) -> bool:
        calls.draw_mode(path, *self._channels[:2])
        return bool(self._channels[0][0])

    def _is_opaque_rectangle(self, path: Handle) -> bool:
        corners = calls.path_length(path)
        clip = calls.clip_of(path)
        if not 4 <= corners <= 6 or calls.has_transparency(path) or (clip and calls.clip_length(clip) > 0):
            return False
        values = (ctypes.c_float * 6)()
        calls.object_matrix(path, values)
        points = set()
        for number in range(corners):
            calls.segment_point(calls.path_segment(path, number), *self._numbers[:2])
            points.add((round(self._numbers[0][0], 1), round(self._numbers[1][0], 1)))
        is_upright = values[1] == values[2] == 0 or values[0] == values[3] == 0
        return is_upright and len(points) == 4 and all(len(set(axis)) == 2 for axis in zip(*points, strict=True))

    def _box_of(self, drawn: Handle, to_page: pdfium.PdfMatrix | None) -> Box:
        left, bottom, right, top = self._numbers
        calls.object_bounds(drawn, left, bottom, right, top)
        box: Box = (left[0], bottom[0], right[0], top[0])
        return to_page.on_rect(*box) if to_page else box

    def _color_of(self, drawn: Handle) -> Color | None:
        red, green, blue, alpha = self._channels
        return (red[0], green[0], blue[0]) if calls.fill_color(drawn, red, green, blue, alpha) else None


def _overlap(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _is_alike(one: Color | None, other: Color | None) -> bool:
    if one is None or other is None:
        return False
    return abs(one[0] - other[0]) <= ALIKE and abs(one[1] - other[1]) <= ALIKE and abs(one[2] - other[2]) <= ALIKE
