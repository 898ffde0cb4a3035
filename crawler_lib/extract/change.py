"""How much a page has changed, from a sketch of each version. Sketches are stored, and so are part of the format.

A sketch has a hash of the text without its clocks, counters and labelled adverts, hashes of a site rule's fields and
of their values, and the least hashes of the sentences. The first says whether the text changed, and the last how much.
"""

import re
import struct
from collections.abc import Iterator

from xxhash import xxh3_64_digest, xxh32_digest, xxh32_intdigest

SAMPLE = 16
LEAST_CHANGE = 0.01
LONGEST_NOTICE = 160
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_AGO = r"(?:sec|min|h|day|week|month|year)[a-z]* ago"
# Each form starts with a digit, which lets the search skip most of a text.
_MOMENT = re.compile(
    r"\d(?<!\d\d)(?:\d{3}[-/.年]\d\d?[-/.月]\d\d?|\d?[-/.]\d\d?[-/.]\d{4}|\d?/\d\d?/\d\d|\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    rf"|\d?(?:st|nd|rd|th|\.)?,? (?:(?:{_MONTH})\.?,? )?(?:19|20)\d\d\b"
    rf"|[\d,.]{{0,12}}k? (?:{_AGO}|views|visits|visitors|hits|likes))"
)
_A_WHILE_AGO = re.compile(rf"\ban? {_AGO}")
_DAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_AROUND_A_MOMENT = re.compile(rf"(?:\b(?:{_MONTH}|{_DAY})[.,]? ){{0,2}}\0(?: ?[ap]m\b)?")
_STAMP = re.compile(
    r"\W*(?:this )?(?:page )?(?:was )?(?:last )?(?:updated|modified|generated|rendered|refreshed)\b"
    r"(?:.{0,30}(?:\0|ago|today|yesterday|just now)[^\0]{0,12}\0?[^\0]{0,12}| in [\d.]+ ?\w+\.?)$"
)
_ADVERT = re.compile(
    r"\W*(?:advert(?:isement)?|ad|sponsored(?: content)?|promoted|anzeige|werbung|publicité|publicidad)"
    r"(?:(\W*$)|\s*[:|–—]| - | by )"
)


def sketch_of(text: str, field_rules: str = "", field_values: str = "") -> bytes:
    essence = "\n".join(_lasting_lines(text)).encode(errors="replace")
    least = sorted(set(map(xxh32_intdigest, essence.replace(b". ", b"\n").split(b"\n"))))[:SAMPLE]
    fields = xxh32_digest(field_rules.encode()) + xxh32_digest(field_values.encode(errors="replace"))
    return xxh3_64_digest(essence) + fields + struct.pack(f"<{len(least)}I", *least)


def change_between(old: bytes, new: bytes) -> float:
    """The estimated share of sentences that only one of two versions has. It is 0 if nothing changed."""
    if old[:8] == new[:8]:
        return LEAST_CHANGE if old[8:12] == new[8:12] and old[12:16] != new[12:16] else 0.0
    these, those = ({value for (value,) in struct.iter_unpack("<I", sketch[16:])} for sketch in (old, new))
    sample = sorted(these | those)[:SAMPLE]
    return max(sum(value not in these or value not in those for value in sample) / len(sample), LEAST_CHANGE)


def _lasting_lines(text: str) -> Iterator[str]:
    text, after_label, left_out = _MOMENT.sub("\0", text.lower()), False, False
    for line in (_A_WHILE_AGO.sub("\0", text) if " ago" in text else text).split("\n"):
        if left_out and not line:  # in Markdown, each paragraph has one after it
            continue
        left_out = True
        if len(line) > LONGEST_NOTICE:
            after_label = False
        elif advert := _ADVERT.match(line):
            after_label = advert[1] is not None  # the label stands alone, above its advert
            continue
        elif after_label or _STAMP.match(line):
            after_label = False
            continue
        left_out = False
        yield _AROUND_A_MOMENT.sub("\0", line) if "\0" in line else line
