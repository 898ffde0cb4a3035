"""URLs: resolved as a browser does, then normalized without ever changing which resource is named."""

import hashlib
import re
import struct
from functools import lru_cache

import ada_url
from url_normalize import url_normalize
from url_normalize.normalize_query import normalize_query

from crawler_lib.records.rows import Key

_NOISE_PARAMETER = re.compile(
    r"(?:utm_[^=]*|phpsessid|jsessionid|aspsessionid[a-z]*|cfid|cftoken|oscsid|zenid|_ga|_gl|_hsenc|_hsmi|igshid)(?:=.*)?"
    # These names can also mean content, so they go only with a value that looks like a token.
    r"|(?:sid|sessid|session_?id)=(?=\d*[a-z])(?=[a-z]*\d)[0-9a-z]{24,}",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/;]*|/\((?:[A-Z]\([a-z0-9]{24}\))+\)(?=/)", re.IGNORECASE)
# url-normalize would apply Unicode NFC to escaped bytes, and escape "=" in a value. Both can name another
# resource, so it sees them in a disguise of plain letters.
_FRAGILE = re.compile(r"%[89a-fA-F][0-9a-fA-F]|=|Z|%5[aA]")
_DISGUISED = re.compile(r"Z([0-9A-F]{2})")
_PLAIN_PATH = r"(?:/(?!\.)[\w.~-]*)+"
_IS_PLAIN_PATH = re.compile(rf"(?!//){_PLAIN_PATH}", re.ASCII).fullmatch
# Plain characters, and the escapes that url-normalize leaves as they are.
_NEEDS_NO_TIDYING = re.compile(
    r"(?:[\w.~/?&=:@!$*+,\[\]'-]++|%(?:2[0-9A-CF]|3[A-F]|40|5[B-E]|7[B-D]|[89A-F][0-9A-F]))*+", re.ASCII
).fullmatch
_IS_PLAIN_URL = re.compile(rf"(https?://[\w.:-]+)({_PLAIN_PATH})?", re.ASCII).fullmatch
# A name in lower-case ASCII that is neither Punycode nor a number, perhaps with a port, is normal as it stands.
_IS_PLAIN_ORIGIN = re.compile(
    r"https?://(?!.*xn--)(?=.{1,253}\Z)(?:[a-z0-9-]{1,63}\.)*[a-z][a-z0-9-]{0,62}(?::(?!(?:80|443)\Z)[1-5]?[1-9][0-9]{0,3})?"
).fullmatch
_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?(\[[^\]]*\]|[^/:]*)(:\d+)?(/[^?#]*)(\?[^#]*)?")
_HOSTNAME = re.compile(r"\[[0-9a-f:]+\]|(?=.{1,253}$)[\w-]{1,63}(?:\.[\w-]{1,63})*")
_TWO_LONGS = struct.Struct(">qq")


def normalize_url(href: str, base: str | None = None) -> str | None:
    """The normal form of a link, or None where it is not a crawlable http(s) URL."""
    forms = normal_forms(href, base)
    return forms[0] if forms else None


def normal_forms(href: str, base: str | None = None, origin: str | None = None) -> tuple[str, str | None] | None:
    """The normal form, and the form to request where sorting changed the query's order.

    `origin`, the normal origin of `base`, only saves time: most links are plain paths that need no parser.
    """
    if origin and _IS_PLAIN_PATH(href):
        return origin + href, None
    if plain := _IS_PLAIN_URL(href):
        origin = plain[1] if _IS_PLAIN_ORIGIN(plain[1]) else _normal_origin(plain[1])
        return (origin + (plain[2] or "/"), None) if origin else None
    url = resolve(href, base)
    return _normalize(url) if url else None


def resolve(href: str, base: str | None = None) -> str | None:
    """The http(s) URL that a browser would request, without credentials or fragment."""
    try:
        url = ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    except ValueError:
        return None
    parts = _PARTS.match(url)
    if not parts:
        return None
    scheme, host, port, path, query = parts.groups("")
    host = host.removesuffix(".")
    return f"{scheme}{host}{port}{path}{query}" if _HOSTNAME.fullmatch(host) else None


def url_key(url: str) -> Key:
    """The first 128 bits of the SHA-256 of a normal URL without its scheme, as two signed longs."""
    return _TWO_LONGS.unpack_from(hashlib.sha256(url.partition("://")[2].encode()).digest())


def split_origin(url: str) -> tuple[str, str]:
    """A resolved URL's origin, and its path with the query."""
    cut = url.index("/", 8)
    return url[:cut], url[cut:]


def host_of(url: str) -> str:
    """The hostname of a resolved URL or of an origin."""
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


@lru_cache(maxsize=50_000)
def _normal_origin(origin: str) -> str | None:
    url = resolve(origin)
    return url[:-1] if url else None


@lru_cache(maxsize=50_000)
def _normalize(url: str) -> tuple[str, str | None]:
    origin, target = split_origin(url)
    if _IS_PLAIN_PATH(target):
        return url, None
    path, _, query = target.partition("?")
    if not _NEEDS_NO_TIDYING(target):
        path, query = _tidy(_SESSION_IN_PATH.sub("", path), query)
    linked = [kept for pair in query.split("&") if pair and (kept := _after_noise(pair) if _is_noise(pair) else pair)]
    ordered = sorted(linked, key=lambda pair: pair.partition("=")[0])
    normal = f"{origin}{path}?{'&'.join(ordered)}" if ordered else origin + path
    return normal, None if ordered == linked else f"{origin}{path}?{'&'.join(linked)}"


def _tidy(path: str, query: str) -> tuple[str, str]:
    """Normalize escapes with url-normalize.

    It is not given the host, which is normal already and which it may refuse.
    """
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    query = "&".join(_disguise(name) + equals + _disguise(value) for name, equals, value in pairs)
    tidy = url_normalize(f"http://h{_disguise(path)}?{query}", collapse_slashes=False)
    path, _, query = _DISGUISED.sub(_reveal, tidy.removeprefix("http://h")).partition("?")
    return path, query


def _after_noise(pair: str) -> str:
    """The real parameters that follow a dropped one where `;` separates them."""
    rest = [part for part in pair.split(";")[1:] if part and not _is_noise(part)]
    return ";".join(rest) if any("=" in part for part in rest) else ""


def _is_noise(pair: str) -> bool:
    return _is_tracker(pair.partition("=")[0]) or _NOISE_PARAMETER.fullmatch(pair) is not None


@lru_cache(maxsize=10_000)
def _is_tracker(name: str) -> bool:
    return not normalize_query(f"{name}=1", remove_tracking_params=True)


def _disguise(text: str) -> str:
    return _FRAGILE.sub(lambda match: "Z" + (match[0][1:].upper() or f"{ord(match[0]):02X}"), text)


def _reveal(match: re.Match[str]) -> str:
    return {"3D": "=", "5A": "Z"}.get(match[1], f"%{match[1]}")
