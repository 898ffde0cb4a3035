"""Replaces contact details in text. Every pattern is bounded, so the time is linear in the text."""

import ipaddress
import re
from collections.abc import Collection

_EMAIL = re.compile(r"(?<![a-z0-9_.+%-])[a-z0-9_.+%-]{1,64}@(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}", re.I | re.A)
_IP = re.compile(
    r"(?<![\w.:])(?:\d{1,3}(?:\.\d{1,3}){3}|[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7})(?!\w|\.\d)", re.I | re.A
)
_PHONE = re.compile(
    r"(?<![\w+.-])(?:\+[1-9](?:[ .()-]{0,2}\d){7,14}|(?:1-)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})(?![\d-])",
    re.A,
)


def mask(text: str, kinds: Collection[str]) -> str:
    if "email" in kinds and "@" in text:
        text = _EMAIL.sub("[email]", text)
    if "ip" in kinds:
        text = _IP.sub(lambda match: "[ip]" if _is_public(match[0]) else match[0], text)
    return _PHONE.sub("[phone]", text) if "phone" in kinds else text


def _is_public(address: str) -> bool:
    """Whether an IP address is public. Private ones identify nobody, and are common in technical text."""
    try:
        return ipaddress.ip_address(address).is_global
    except ValueError:
        return False
