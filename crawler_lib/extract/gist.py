"""A text's gist, which the pages of a trap share. Gists are stored, and so are part of the format."""

import re
from typing import Final, final

import xxhash

from crawler_lib.web.traps import pattern_of
from crawler_lib.web.urls import split_origin

LEAST_FIGURES: Final = 3  # fewer are likely a counter or a token
NEAR: Final = 10  # a pager names the pages around its own
_DIGITS: Final = b"0123456789"
# A pager's count; in the first group a date, a time or a year; in the second any other number.
_NUMBER: Final = re.compile(
    r"(?=\d)(?:(?:\d{1,9} ?(?:-|–|to) ?)?\d{1,9} of [\d,]+"
    r"|(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d\d?:\d\d(?::\d\d)?|(?:19|20)\d\d\b(?![.,]\d))|(\d+(?:[.,]\d+)*))",
    re.ASCII,
)
_PARTS: Final = re.compile(r"[0-9]{1,18}")


def gist_of(text: str, url: str, domain: str) -> int:
    """A hash that is equal for two pages of a domain whose texts differ only in dates, counters and page numbers.

    Filter combinations list the same items in ever new selections, so there only the longest line counts.
    """
    if pattern_of(url).endswith("?&&"):
        text = max(text.split("\n"), key=len)
    words = text.encode().translate(None, _DIGITS)
    return xxhash.xxh3_64_intdigest(domain.encode() + words + _figures(text, url).encode()) >> 1


@final
class _Number:
    def __init__(self, written: str, weight: float) -> None:
        self.written = written
        self.weight = weight
        # The sum of its parts, so that one day's date is one more than the last.
        self.value = int(written) if len(written) <= 18 and written.isdigit() else _sum_of_parts(written)


def _sum_of_parts(written: str) -> int:
    return sum(map(int, _PARTS.findall(written)))


def _figures(text: str, url: str) -> str:
    """The numbers that are a page's own data, if it has enough of them.

    Those of its URL are not, nor those that count up as a calendar's days and a pager's links do.
    """
    in_url = {int(digits) for digits in _PARTS.findall(split_origin(url)[1])}
    near_url = {own + step for own in in_url for step in range(-NEAR, NEAR + 1)}
    numbers: list[_Number] = []
    for line in text.split("\n"):
        _add_numbers(line, numbers)
    figures: list[str] = []
    weight = 0.0
    for index, number in enumerate(numbers):
        follows = index > 0 and numbers[index - 1].value == number.value - 1
        leads = index + 1 < len(numbers) and numbers[index + 1].value == number.value + 1
        is_from_url = number.written.isdigit() and number.value in (near_url if number.weight == 1 else in_url)
        if not (follows or leads or is_from_url):
            figures.append(number.written)
            weight += number.weight
    return " ".join(figures) if weight >= LEAST_FIGURES else ""


def _add_numbers(line: str, numbers: list[_Number]) -> None:
    """In a table, a number weighs double. A date or a time weighs half there, and nothing elsewhere."""
    in_table = "|" in line or "\t" in line
    position = 0
    while position < len(line):
        match = _NUMBER.match(line, position) if ord("0") <= ord(line[position]) <= ord("9") else None
        if match is None:
            position += 1
            continue
        position = match.end()
        if match[2]:
            numbers.append(_Number(match[2], 2.0 if in_table else 1.0))
        elif match[1] and in_table:
            numbers.append(_Number(match[1], 0.5))
