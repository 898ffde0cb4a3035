"""What is counted in each line's own text, in one loop over the lines."""

import re
from typing import Final

from crawler_lib.extract.blocks import BlockKind
from crawler_lib.extract.html.reading.outline import Outline

SAMPLED: Final = 400  # characters of a line
MOST_STEMS: Final = 8
_STOPS: Final = tuple('.!?。！？؟।۔։።"”')
_ELLIPSES: Final = ("...", "…", "…]", "»")
_STEM: Final = re.compile(r"[\u3040-\u9fff]{2}|(\w{5})[^\W\u3040-\u9fff]*")


def shapes_of(outline: Outline, tag_numbers: dict[str, int]) -> list[int]:
    """For each line in turn: its length, its bytes in UTF-8, its kind, its level, its tag, and its linked length."""
    values: list[int] = []
    for place, block in enumerate(outline.blocks):
        text = block.text
        values.append(len(text))
        values.append(len(text) if text.isascii() else len(text.encode("utf-8", "ignore")))
        values.append(block.kind)
        values.append(block.level)
        values.append(tag_numbers.get(outline.tags[place], 0))
        values.append(outline.linked[place])
    return values


def counts_of(outline: Outline, title: str, description: str) -> tuple[list[int], int]:
    """The 12 counts of each line in turn, in the order in which `shape_features` takes them, and the title's stems."""
    stems = [one[1] or one[0] for one in _STEM.finditer(title.lower())][:MOST_STEMS]
    times = times_of([block.text for block in outline.blocks])
    values: list[int] = []
    for place, block in enumerate(outline.blocks):
        text = block.text
        digits = pauses = 0
        for index in range(min(len(text), SAMPLED)):
            code = ord(text[index])
            if ord("0") <= code <= ord("9"):
                digits += 1
            elif code == ord(",") or code == ord(".") or code == ord(";") or code == ord("，") or code == ord("。"):
                pauses += 1
        values.append(digits)
        values.append(pauses)
        values.append(times[place])
        values.append(text.count("\n") if "\n" in text else 0)
        values.append(outline.bold[place])
        values.append(1 if text.endswith(_STOPS) else 0)
        values.append(1 if block.containers else 0)
        values.append(1 if text.endswith(_ELLIPSES) else 0)
        values.append(1 if block.kind is BlockKind.FORMULA else 0)
        values.append(1 if len(text) > 8 and text in title else 0)
        values.append(1 if len(text) > 20 and text[:30] in description else 0)
        values.append(_stems_in(text[:300].lower(), stems) if len(text) > 20 and stems else 0)
    return values, len(stems)


def times_of(texts: list[str]) -> list[int]:
    """How often each is among them."""
    counts: dict[str, int] = {}
    for text in texts:
        counts[text] = counts.get(text, 0) + 1
    return [counts[text] for text in texts]


def nest(starts: list[int], ends: list[int]) -> tuple[list[int], list[int]]:
    """The innermost box of each line, and the parent of each box. The last box is the page, and its own parent."""
    root = len(starts) - 1
    own = [root] * ends[root]
    parents = [root] * len(starts)
    closed: list[int] = []  # the boxes that have ended, and whose parent has not
    for box in range(root + 1):
        line = ends[box]
        while closed and starts[closed[-1]] >= starts[box]:
            inner = closed.pop()
            parents[inner] = box
            for number in range(ends[inner], line):
                own[number] = box
            line = starts[inner]
        for number in range(starts[box], line):
            own[number] = box
        closed.append(box)
    return own, parents


def known_words(words: list[bytes], numbers: dict[bytes, int]) -> tuple[list[int], list[int]]:
    """For each word that has a number: how many with the number 0 are before it, and its own."""
    places: list[int] = []
    found: list[int] = []
    place = 0
    for word in words:
        number = numbers.get(word, -1)
        if number == 0:
            place += 1
        elif number > 0:
            places.append(place)
            found.append(number)
    return places, found


def distinct(texts: list[str]) -> tuple[list[str], list[int]]:
    """Each text once, and for each of all its place among those."""
    places: dict[str, int] = {}
    numbers: list[int] = []
    for text in texts:
        number = places.get(text, -1)
        if number < 0:
            number = places[text] = len(places)
        numbers.append(number)
    return list(places), numbers


def _stems_in(text: str, stems: list[str]) -> int:
    count = 0
    for stem in stems:
        if stem in text:
            count += 1
    return count
