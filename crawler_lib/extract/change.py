"""How much a page has changed, from a sketch of each version. Sketches are stored, and so are part of the format.

A sketch has a hash of the text without its labelled stamps, counters and adverts, hashes of a site rule's fields and
of their values, and the least hashes of the sentences. The first says whether the text changed, and the last how much.
"""

import re
import struct
from typing import Final

from xxhash import xxh3_64_digest, xxh32_digest, xxh32_intdigest

SAMPLE: Final = 16
LEAST_CHANGE: Final = 0.01
LONGEST_NOTICE: Final = 160
_MONTH: Final = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_DAY: Final = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_AGO: Final = r"(?:sec|min|h|day|week|month|year)[a-z]* ago"
# In a sentence, the word after a number goes on. A counter's label is followed by a mark, or ends the line.
_COUNTER: Final = re.compile(
    rf"(?:(?<![\d,.])\d[\d,.]{{0,12}}k?|\ban?) (?:{_AGO}|views|visits|visitors|hits|likes)(?=\s*(?:$|[,|·•)/–—-]))"
    r"|\b(?:views|visits|visitors|hits|likes):\W{0,3}\d[\d,.]{0,12}k?",
    re.IGNORECASE,
)
_COUNTER_WORDS: Final = (" ago", "views", "visit", "hits", "likes")  # a quick first test
_LABEL: Final = (
    r"(?:this )?(?:page )?(?:was )?(?:last )?(?:updated|modified|generated|rendered|refreshed)"
    r"|(?:server|current|local) time|stand|zuletzt (?:aktualisiert|geändert)|dernière mise à jour|última actualización"
)
_WORDS_OF_A_TIME: Final = (
    rf"{_MONTH}|{_DAY}|on|at|in|am|pm|um|le|à|uhr|utc|gmt|[ecmp][sd]t|ces?t|st|nd|rd|th|t|z|an?|ago|today|yesterday|just"
    r"|now|ms|s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|weeks?|months?|years?"
)
# A label, and then nothing but a time.
_STAMP: Final = re.compile(rf"\W*(?:{_LABEL})(?:[\W\d_]|(?<![a-z])(?:{_WORDS_OF_A_TIME})(?![a-z]))++$", re.IGNORECASE)
_ADVERT: Final = re.compile(
    r"\W*(?:advert(?:isement)?|ad|sponsored(?: content)?|promoted|anzeige|werbung|publicité|publicidad)"
    r"(?:(\W*$)|\s*[:|–—]| - | by )",
    re.IGNORECASE,
)


# Each label of a stamp or an advert that is in ASCII has one of these.
_LABEL_WORDS: Final = ("ad", "ed", "time", "stand", "zuletzt", "anzeige", "werbung")


def sketch_of(text: str, field_rules: str = "", field_values: str = "") -> bytes:
    essence = "\n".join(_lasting_lines(text))
    sentences = essence.lower().encode(errors="replace").replace(b". ", b"\n").split(b"\n")
    least = sorted(set(map(xxh32_intdigest, sentences)))[:SAMPLE]
    fields = xxh32_digest(field_rules.encode()) + xxh32_digest(field_values.encode(errors="replace"))
    return xxh3_64_digest(essence.encode(errors="replace")) + fields + struct.pack(f"<{len(least)}I", *least)


def change_between(old: bytes, new: bytes) -> float:
    """The estimated share of sentences that only one of two versions has. It is 0 if nothing changed."""
    if old[:8] == new[:8]:
        return change_of_fields(old, new)
    these, those = ({value for (value,) in struct.iter_unpack("<I", sketch[16:])} for sketch in (old, new))
    sample = sorted(these | those)[:SAMPLE]
    return max(sum(value not in these or value not in those for value in sample) / len(sample), LEAST_CHANGE)


def change_of_fields(old: bytes, new: bytes) -> float:
    """The change between two versions that have one text. Fields that another rule took cannot be compared."""
    return LEAST_CHANGE if old[8:12] == new[8:12] and old[12:16] != new[12:16] else 0.0


def _lasting_lines(text: str) -> list[str]:
    lines: list[str] = []
    after_label = left_out = False
    for line in text.split("\n"):
        if not line:
            if not left_out:  # in Markdown, each paragraph has an empty line after it
                lines.append(line)
            continue
        if len(line) > LONGEST_NOTICE:
            after_label = left_out = False
            lines.append(line)
            continue
        lower = line.lower()
        may_be_labelled = not line.isascii() or _has_any(lower, _LABEL_WORDS)
        advert = _ADVERT.match(line) if may_be_labelled else None
        left_out = advert is not None or after_label or (may_be_labelled and _STAMP.match(line) is not None)
        after_label = advert is not None and advert[1] is not None  # the label stands alone, above its advert
        if not left_out:
            lines.append(_COUNTER.sub("\0", line) if _has_any(lower, _COUNTER_WORDS) else line)
    return lines


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    for word in words:  # noqa: SIM110
        if word in text:
            return True
    return False
