"""Replaces contact details in text. Every pattern is bounded, so the time is linear in the text."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Collection

import phonenumbers

from crawler_lib.web.domains import has_public_suffix

CONTEXT = 60  # characters on each side
# A letter of a script with spaces. In the others, an address stands right between the words.
_LETTER = r"0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
_IN_NAME = rf"(?:\\?[_+-]|[{_LETTER}.%]|(?<=[{_LETTER}])['’](?=[{_LETTER}]))"  # Markdown escapes some characters
_EMAIL = re.compile(
    rf"(?<![{_LETTER}_.+%\\-]){_IN_NAME}{{1,64}}@(?P<host>(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[{_LETTER}]{{2,24}})"
)
_RESERVED_SUFFIXES = (".example", ".test", ".invalid", ".local", ".internal", ".lan", ".corp")
_REMOTE_PATH = re.compile(r":(?:[\w~/.$-]*[/]|[\w~$-]+\.\w)")  # as in git@host:repo/name
_IN_A_COMMAND_OR_URL = re.compile(r"://[A-Za-z0-9._~:/%+-]*$|\b(?:ssh|scp|sftp|rsync)(?: +-\S+)* +$")
_SCALE = re.compile(r"\d(?:\.\d)?x\.")  # as in logo@2x.png

_IP = re.compile(
    r"(?<![\w.])(?:\d{1,3}(?:\.\d{1,3}){3}|(?<![0-9a-f:]:)[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}(?<!\w:))(?!\w|\.\d)",
    re.I | re.A,
)
_NAMES_A_NUMBERING = re.compile(
    r"(?:§|\b(?:v|ver|versions?|released?|build|firmware|revision|rev|sections?|sect?|chapter|clause|paragraph|oid|"
    r"chrome|chromium|edge|firefox|safari|opera|windows|kernel))\W{0,4}$",
    re.IGNORECASE,
)
_NAMES_AN_ADDRESS = re.compile(
    r"\b(?:ip(?:v4)?s?|address(?:es)?|addr|inet|host(?:name)?|server|dns|nameserver|resolver|gateway|router|proxy|ping|"
    r"ssh|curl|client|peer|port|tcp|udp|netmask|subnet|socket|connect(?:s|ed|ion)?|login)\b|://",
    re.IGNORECASE,
)
_IN_A_HEADING = re.compile(r"[> ]*#{1,6} ")
_PORT_OR_PREFIX = re.compile(r":\d|/\d")
HIGHEST_ORDINAL = 40  # the parts of a section's or a version's number are seldom higher

_DASHES = "\u2010-\u2015\u2212-"
_PHONE = re.compile(
    rf"(?<![\w+{_DASHES}])(?<!\d[.,])"
    rf"(?:\+[1-9](?:[ \u00a0./(){_DASHES}]{{0,2}}\d){{7,14}}"
    rf"|(?:1[ .{_DASHES}])?(?:\([2-9]\d\d\)[ \u00a0]?|[2-9]\d\d[ .{_DASHES}])\d{{3}}[ \u00a0.{_DASHES}]\d{{4}})"
    rf"(?!(?!x\d)\w|[.,{_DASHES}]\d)",
    re.ASCII,
)
_DECIMAL = re.compile(r"\+\d+\.\d+")
_NAMES_A_PHONE = re.compile(r"\b(?:tel|phone|telephone|call|fax|mobile|cell|contact|dial|whatsapp)", re.IGNORECASE)


def mask(text: str, kinds: Collection[str], counts: Counter[str]) -> str:
    """The text with `[email]`, `[ip]` and `[phone]` in place of those kinds. The replacements are added to `counts`."""
    for kind, (pattern, is_one) in _KINDS.items():
        if kind in kinds and (kind != "email" or "@" in text):
            text = _replaced(text, kind, pattern, is_one, counts)
    return text


Judge = Callable[[re.Match[str], str, str], bool]  # takes a match, and its line before and after it


def _replaced(text: str, kind: str, pattern: re.Pattern[str], is_one: Judge, counts: Counter[str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        before = text[max(found.start() - CONTEXT, 0) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + CONTEXT].partition("\n")[0]
        # A number of any length may have taken in the next word's digits.
        shorter = pattern.fullmatch(found[0].rpartition(" ")[0]) if found[0][0] == "+" else None
        for candidate in filter(None, (found, shorter)):
            if is_one(candidate, before, after):
                counts[kind] += 1
                return f"[{kind}]{found[0].removeprefix(candidate[0])}"
        return found[0]

    return pattern.sub(replacement, text)


def _is_email(found: re.Match[str], before: str, after: str) -> bool:
    host = found["host"].lower()
    names = (host, host.rpartition(".")[0])  # the next sentence may follow with no space
    is_real_host = any("." in name and (name.endswith(_RESERVED_SUFFIXES) or has_public_suffix(name)) for name in names)
    is_login = found[0].startswith("git@git") or _REMOTE_PATH.match(after) or _IN_A_COMMAND_OR_URL.search(before)
    return is_real_host and not (is_login or host[-1].isdigit() or _SCALE.match(host))


def _is_ip(found: re.Match[str], before: str, after: str) -> bool:
    """Only a public address counts: a private one identifies nobody. A dotted number goes by what stands around it."""
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return False
    if not address.is_global or address.is_multicast:
        return False
    if address.version == 6:
        return True
    if _NAMES_A_NUMBERING.search(before):
        return False
    if _PORT_OR_PREFIX.match(after) or before.endswith(("//", "@")):
        return True
    if _IN_A_HEADING.fullmatch(before) or (not before.strip(">*-|[ ") and after.startswith(". ")):
        return False
    parts = address.packed
    if parts[0] > HIGHEST_ORDINAL or sorted(parts)[2] > HIGHEST_ORDINAL:
        return not re.search(r"[A-Za-z][-_]$", before)  # as in a file's name
    return bool(_NAMES_AN_ADDRESS.search(before[-CONTEXT // 2 :]))


def _is_phone(found: re.Match[str], before: str, _after: str) -> bool:
    """It has to be a number that can be dialled. Three groups with only spaces between them may be a table's row."""
    if _DECIMAL.fullmatch(found[0]):
        return False
    is_named = bool(_NAMES_A_PHONE.search(before))
    if re.fullmatch(r"[\d\s]+", found[0]) and not is_named:
        return False
    try:
        number = phonenumbers.parse(found[0], "US")
    except phonenumbers.NumberParseException:
        return False
    is_marked = is_named or "(" in found[0] or re.fullmatch(r"\d{3}([.-])\d{3}\1\d{4}", found[0]) is not None
    return phonenumbers.is_valid_number(number) or (is_marked and phonenumbers.is_possible_number(number))


_KINDS: dict[str, tuple[re.Pattern[str], Judge]] = {
    "email": (_EMAIL, _is_email),
    "ip": (_IP, _is_ip),
    "phone": (_PHONE, _is_phone),
}
