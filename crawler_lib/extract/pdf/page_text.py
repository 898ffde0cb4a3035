"""A page's text with each character at PDFium's own index, mended where that takes its place or its font."""

import ctypes
import re
from collections.abc import Sequence

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawler_lib.extract.pdf import calls

LINE_END_HYPHEN = "\ufffe"  # PDFium gives this in place of the hyphen and the line's end
# Signs that are accents if they are drawn over a letter, and the characters that are nothing else.
_ACCENT_SIGNS = {"`": "\u02cb", "^": "\u02c6", "~": "\u02dc"}
_SIGN_BEFORE_LETTER = re.compile("[`^~](?=[AEINOUaeinouı])")
# TeX's bitmap fonts name no characters. These are the codes below 32 in its two encodings of text.
_TEX_CODES = dict(zip("\x0b\x0c\r\x0e\x0f\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ“”–—ﬀﬁﬂﬃﬄ", strict=True))
_TEX_CODE = re.compile("[\x0b\x0c\x0e-\x11\x15\x16\x1b-\x1f]|\r(?!\n)")


def text_by_index(text_page: pdfium.PdfTextPage, hidden: Sequence[int]) -> str:
    """A hidden character is a space, and one beyond 16 bits is two surrogates."""
    text = _characters(text_page)
    mended = dict.fromkeys(hidden, " ")
    for sign in _SIGN_BEFORE_LETTER.finditer(text):
        if _is_over_next(text_page, sign.start()):
            mended.setdefault(sign.start(), _ACCENT_SIGNS[sign[0]])
    for code in _TEX_CODE.finditer(text):
        if calls.font_info(text_page.raw, code.start(), None, 0, None) <= 1:
            mended.setdefault(code.start(), _TEX_CODES[code[0]])
    if not mended:
        return text
    characters = list(text)
    for index, character in mended.items():
        characters[index] = character
    return "".join(characters)


def _is_over_next(text_page: pdfium.PdfTextPage, index: int) -> bool:
    sign = text_page.get_charbox(index, loose=True)
    letter = text_page.get_charbox(index + 1, loose=True)
    return bool(letter[0] < (sign[0] + sign[2]) / 2 < letter[2])


def _characters(text_page: pdfium.PdfTextPage) -> str:
    count = text_page.count_chars()
    if count <= 0:
        return ""
    units = (ctypes.c_ushort * (count + 1))()
    if raw.FPDFText_GetText(text_page.raw, 0, count, units) == count + 1:
        text = bytes(units)[:-2].decode("utf-16-le", "surrogatepass")
        return text if len(text) == count else "".join(map(chr, units[:count]))
    # It has left some out, such as control characters.
    codes = (calls.unicode(text_page.raw, index) for index in range(count))
    return "".join(LINE_END_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
