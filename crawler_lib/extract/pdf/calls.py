"""PDFium's functions without ctypes' checks of their arguments, which take longer than most of them do.

Give them handles as `ctypes.c_void_p`, never as plain integers.
"""

import ctypes
from typing import Any

import pypdfium2.raw as raw


class Handle(ctypes.c_void_p):
    """As a subclass, it stays a pointer when a function returns it."""


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    return ctypes.PYFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)


# Of a character
unicode = _unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint)
loose_box = _unchecked(raw.FPDFText_GetLooseCharBox)
font_info = _unchecked(raw.FPDFText_GetFontInfo)
font_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
matrix = _unchecked(raw.FPDFText_GetMatrix)
origin = _unchecked(raw.FPDFText_GetCharOrigin)
has_map_error = _unchecked(raw.FPDFText_HasUnicodeMapError)
text_object = _unchecked(raw.FPDFText_GetTextObject, Handle)

# Of an object that a page draws
page_object = _unchecked(raw.FPDFPage_GetObject, Handle)
form_object = _unchecked(raw.FPDFFormObj_GetObject, Handle)
form_length = _unchecked(raw.FPDFFormObj_CountObjects)
object_type = _unchecked(raw.FPDFPageObj_GetType)
object_bounds = _unchecked(raw.FPDFPageObj_GetBounds)
object_matrix = _unchecked(raw.FPDFPageObj_GetMatrix)
fill_color = _unchecked(raw.FPDFPageObj_GetFillColor)
has_transparency = _unchecked(raw.FPDFPageObj_HasTransparency)
clip_of = _unchecked(raw.FPDFPageObj_GetClipPath, Handle)
clip_length = _unchecked(raw.FPDFClipPath_CountPaths)
render_mode = _unchecked(raw.FPDFTextObj_GetTextRenderMode)
draw_mode = _unchecked(raw.FPDFPath_GetDrawMode)
path_length = _unchecked(raw.FPDFPath_CountSegments)
path_segment = _unchecked(raw.FPDFPath_GetPathSegment, Handle)
segment_point = _unchecked(raw.FPDFPathSegment_GetPoint)
