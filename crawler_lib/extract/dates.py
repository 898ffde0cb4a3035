"""Reads a day from a page's own words. It never guesses: `03/04/2024` is no date, since it could be either of two."""

import re
from datetime import UTC, date, datetime, timedelta

FIRST_YEAR = 1900
# English, German, French, Spanish, Italian, Portuguese, Dutch, Polish and Russian
_MONTH_NAMES = (
    "jan january januar jänner janvier janv enero gennaio janeiro januari stycznia января",
    "feb february februar février févr febrero febbraio fevereiro februari lutego февраля",
    "mar march märz mars marzo março maart marca марта",
    "apr april avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "jun june juni juin junio giugno junho czerwca июня",
    "jul july juli juillet juil julio luglio julho lipca июля",
    "aug august août agosto augustus sierpnia августа",
    "sep sept september septembre septiembre settembre setembro września сентября",
    "oct october okt oktober octobre octubre ottobre outubro października октября",
    "nov november novembre noviembre novembro listopada ноября",
    "dec december dez dezember décembre déc diciembre dicembre dezembro grudnia декабря",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_AFTER_YEAR = re.compile(r" ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_DAY_MONTH = re.compile(r"(?<!\d)(\d\d?)(?:st|nd|rd|th|er|\.|º)?[ -](?:of |de )?([^\W\d]{3,12})\.?,?[ -](?:de )?$")
_MONTH_DAY = re.compile(r"([^\W\d]{3,12})\.? (\d\d?)(?:st|nd|rd|th)?,? $")
_NUMBERS = re.compile(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2$")


def first_date(text: str) -> tuple[date, int] | None:
    """The first whole date in a text, and the place of its year."""
    for year in _YEAR.finditer(text):
        month, day = _month_and_day(text, year.start(), year.end())
        try:
            found = date(int(year[0]), month, day)
        except ValueError:
            continue
        return found, year.start()
    return None


def day_of(text: str) -> date | None:
    """The day of a stamp in a tag or a file's properties, as it is written there, whatever its time zone."""
    text = text.strip()[:100]
    if len(text) >= 8 and text[:8].isdecimal() and text.startswith(("19", "20")):
        text = f"{text[:4]}-{text[4:6]}-{text[6:8]}"
    found = first_date(text)
    return found[0] if found else None


def is_plausible(day: date, seen_at: float) -> bool:
    """Whether a page that was seen then can have been published on that day. Epochs stand for a missing date."""
    latest = datetime.fromtimestamp(seen_at, UTC).date() + timedelta(days=1)
    return day <= latest and day not in (date(1970, 1, 1), date(1969, 12, 31), date(FIRST_YEAR, 1, 1))


def _month_and_day(text: str, start: int, end: int) -> tuple[int, int]:
    if numbers := _AFTER_YEAR.match(text, end):
        return int(numbers[1]), int(numbers[2])
    before = text[max(start - 30, 0) : start].lower()
    if (words := _DAY_MONTH.search(before)) and words[2] in _MONTHS:
        return _MONTHS[words[2]], int(words[1])
    if (words := _MONTH_DAY.search(before)) and words[1] in _MONTHS:
        return _MONTHS[words[1]], int(words[2])
    if numbers := _NUMBERS.search(before):
        first, second = int(numbers[1]), int(numbers[3])
        if numbers[2] == "." or first > 12 or first == second:
            return second, first
        if second > 12:
            return first, second
    return 0, 0
