"""Mends the characters that PDFium gives: ligatures, accents that TeX draws apart, and what no font maps."""

import re
import string
import unicodedata

# Ligatures, radicals that stand for their ideographs, and the shapes of Arabic letters
_SHAPES = (*range(0xFB00, 0xFB07), *range(0x2F00, 0x2FD6), *range(0xFB50, 0xFDC8), *range(0xFE70, 0xFEFD))
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in _SHAPES}
_SYMBOL_BULLETS = dict.fromkeys(map(ord, "\uf0b7\uf0a7\uf0d8\uf0fc\uf076"), "•")  # as Word writes them
_REPLACED = _LIGATURES | _SYMBOL_BULLETS | {0xA0: " ", 0x09: " "}
_ACCENTS = dict(
    zip("¨´ˆ˜ˇ˘˚˝ˋ¯˙¸˛", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u030b\u0300\u0304\u0307\u0327\u0328", strict=True)
)
_LETTER_THEN_HOOK = re.compile("([cCsStT])(¸)|([aAeE])(˛)")
# Calibri's ligatures, as many files map them
_CALIBRI = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "Ō": "ft"}
_CALIBRI_LIGATURE = re.compile("(?<=[a-z])[ƟƩƫŌ]|Ɵ(?=[a-z])")
_MARK = re.compile(r"(?:\d{1,3}|[a-z])(?:,(?:\d{1,3}|[a-z*∗†‡]))+,?|[a-z],?")
_STARTS_A_NOTE = re.compile(r"[A-Z][a-z]{2}|http")
_ACCENT_THEN_LETTER = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_UNUSUAL = re.compile("[^ -~\u00c0-\u014b\u014d-\u019e\u01ac-\u02af\u0370-\u052f\u2013-\u2026\u3000-\ud7a3]")
NO_CHARACTER = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")
_NUMBER = re.compile(r"[-−–+]?\d+(?:[.,]\d+)?")
_ENDS_A_WORD = re.compile(r"(?:[^\W\d]{3}|[.,;:!?”’\"])$")
_INVISIBLE = re.compile("[\u200b\ufeff]|\u00ad(?!$)")


def clean_text(text: str) -> str:
    if not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore").translate(_REPLACED)
    text = _INVISIBLE.sub("", NO_CHARACTER.sub("", text))
    text = _LETTER_THEN_HOOK.sub(lambda match: match[0][::-1], text)
    text = _ACCENT_THEN_LETTER.sub(_accented, text)
    text = _CALIBRI_LIGATURE.sub(lambda match: _CALIBRI[match[0]], text)
    return unicodedata.normalize("NFC", text).strip()


def _accented(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def with_superscript(before: str, raised: str) -> str:
    """As in HTML: `10^6` and `m^2`, but `4th`, and `[3]` for a footnote's mark after a word."""
    if _MARK.fullmatch(raised) and _ENDS_A_WORD.search(before[-4:]) and not before.isupper():
        return f"{before}[{raised.rstrip(',')}]" + ("," if raised.endswith(",") else "")
    if not (before and _NUMBER.fullmatch(raised)):
        return before + raised
    return f"{before}[{raised}]" if _ENDS_A_WORD.search(before[-4:]) and raised.isdigit() else f"{before}^{raised}"


def with_opening_mark(raised: str, after: str) -> str:
    """`[1] See` for a footnote's own mark, but `14C`."""
    is_mark = (raised.isdigit() or _MARK.fullmatch(raised)) and _STARTS_A_NOTE.match(after)
    return f"[{raised}] {after}" if is_mark else raised + after


def reads_as_words(text: str) -> bool:
    """Whether a font's codes are those of Latin letters: mostly in lower case, with as many vowels as prose has."""
    small = sum(map(text.count, string.ascii_lowercase))
    vowels = sum(map(text.count, "aeiouy"))
    return small >= max(0.6 * (len(text) - text.count(" ")), 20) and 0.3 <= vowels / small <= 0.55
