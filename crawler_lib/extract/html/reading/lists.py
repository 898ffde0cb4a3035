"""The markers of a list's items, with the numbers that a browser shows."""

import re
from typing import Final

from selectolax.lexbor import LexborNode

from crawler_lib.extract.blocks import Container
from crawler_lib.extract.html.reading.roles import Attributes

_INTEGER: Final = re.compile(r"\s*([-+]?[0-9]{1,9})")
_STYLE: Final = re.compile(r"(lower|upper)-?(alpha|latin|roman)")
_NUMERALS: Final = [
    *[(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")],
    *[(10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")],
]


class ListCounter:
    """Numbers the items of one list. Without an element, it gives bullets."""

    def __init__(self, ordered: LexborNode | None = None) -> None:
        self._type, self._step, self._next = "", 1, 1
        if ordered is None:
            return
        attributes = ordered.attributes
        self._type = attributes.get("type") or "1"
        if style := _STYLE.search(f"{attributes.get('style')} {attributes.get('class')}"):
            letter = "i" if style[2] == "roman" else "a"
            self._type = letter.upper() if style[1] == "upper" else letter
        if "reversed" in attributes:
            self._step, self._next = -1, sum(child.tag == "li" for child in ordered.iter())
        self._next = integer(attributes.get("start"), self._next)

    def item(self, attributes: Attributes) -> Container:
        if not self._type:
            return Container("- ", self)
        number = integer(attributes.get("value"), self._next)
        self._next = number + self._step
        return Container(f"{_label(number, self._type)}. ", self)


def integer(value: str | None, default: int) -> int:
    """An attribute's number, read as a browser does."""
    return int(found[1]) if value and (found := _INTEGER.match(value)) else default


def _label(number: int, kind: str) -> str:
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    label = ""
    if kind in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            label = chr(ord("a") + letter) + label
    for value, numeral in _NUMERALS:
        times, number = divmod(number, value)
        label += numeral * times
    return label.upper() if kind.isupper() else label
