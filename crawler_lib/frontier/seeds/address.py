"""One seed as a person writes it: a URL, a bare host, or `host:8080/path`."""

import re

from crawler_lib.web.domains import is_address, is_localhost
from crawler_lib.web.urls import host_of, normal_forms

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_BARE = re.compile(
    r"(?P<host>localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]+\]|(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|"
    r"[a-z][\w-]*(?=:\d))(?::(?P<port>\d+))?(?:[/?#].*)?",
    re.IGNORECASE,
)
_PADDING = " \t\"'<>“”‘’\ufeff\u200b\u00a0\u202f\u3000\x1a"


def seed_forms(text: str) -> tuple[str, str | None] | None:
    """A seed's `normal_forms`. A bare host is https, unless it is an address, is local, or names another port."""
    text = text.strip().strip(_PADDING)
    if _HAS_SCHEME.match(text):
        return normal_forms(text)
    text = text.removeprefix("//")
    bare = _BARE.fullmatch(text)
    if not bare:
        return None
    if bare["port"]:
        return normal_forms(f"https://{text}" if bare["port"] in ("443", "8443") else f"http://{text}")
    secure = normal_forms(f"https://{text}")
    is_local = secure and (is_address(host := host_of(secure[0])) or is_localhost(host))
    return normal_forms(f"http://{text}") if is_local else secure


def is_bare(text: str, url: str) -> bool:
    """Whether https is only a guess for the seed `text`, whose normal form is `url`."""
    return not _HAS_SCHEME.match(text.strip().strip(_PADDING)) and url.startswith(f"https://{host_of(url)}/")


def without_password(text: str) -> str:
    return re.sub(r"[^\s/@]*:[^\s@]*@", "***@", text[:300])
