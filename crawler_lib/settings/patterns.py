"""URL patterns, as `rules`, `include`, `exclude` and `--prefer` take them. `*` is the only wildcard."""

import re
from functools import lru_cache
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator

_EXAMPLE = "such as example.org/docs/* or */print/*"
_LIKE_A_REGEX = re.compile(r"[$^\\]|(?:^|[/(|])\.[*+]|\.\*\?|\(\?|\(.*\|.*\)|\[\w-\w.*\]|\{\d*,?\d+,?\}|s\?://")
_FILE_ENDING = re.compile(
    r"\*\.(?:pdf|html?|php|aspx?|txt|xml|json|jpe?g|png|gif|svg|docx?|css|js|gz|zip|tar|mp[34]|xlsx?|pptx?|csv|exe|webp|ico|woff2?|epub)",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
# A word, a file's name or a query, where a host would have a domain's dot or a port.
_NO_HOST = re.compile(r"[^/.:]+|[^/:]*[?=&][^/:]*|[^/.:]+\.(?:html?|php|aspx?|jsp|pdf|txt|xml)\*?|\.\w+", re.IGNORECASE)
# A URL may have each of these as it is, or escaped.
_REGEX_MARK = re.compile(r"[(|\[{+]|\.(?=\*)|:(?=//)")
_EITHER_WAY = re.compile(r"""%(2[127-9BCE]|3[ABCE]|40|5[BD]|60|7[B-D])|[!"'()+,:;<>@\[\]`{|}]""")
_IS_A_REGEX = f"that looks like a regular expression; give a URL with * for any text, {_EXAMPLE}"


def _url_pattern(value: str) -> str:
    """Validate and normalize a pattern. Like a URL's key, it has no scheme."""
    _refuse_usual_mistakes(value)
    host, slash, rest = re.sub(r"(?i)^(?:https?|\*)://", "", value).partition("/")
    if not host and rest:
        raise ValueError(f"a pattern starts with a host; for any host, write */{rest}")
    if not host or not host.isascii() or re.search(r"[\s#]", value):
        raise ValueError(f"give a URL with its host in ASCII, and * for any text, {_EXAMPLE}")
    default_port = {"http:": ":80", "https:": ":443"}.get(value.partition("/")[0].lower(), "")
    host = host.removesuffix(default_port)  # a normal URL has none
    path = _ESCAPE.sub(_as_in_a_normal_url, quote(rest, safe=bytes(range(128))))
    return f"{host.lower()}/{path if slash else '*'}"


def _as_in_a_normal_url(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    if character == "." and escape.string.startswith("*", escape.end()):  # or it would be refused when it is read again
        return "%2E"
    return character if re.fullmatch(r"[A-Za-z0-9._~-]", character) else escape[0].upper()


def _refuse_usual_mistakes(value: str) -> None:
    if _LIKE_A_REGEX.search(value):
        raise ValueError(_IS_A_REGEX)
    if _FILE_ENDING.fullmatch(value):
        raise ValueError(f"what stands before the first slash is the host; for files, write */{value}")
    if _NO_HOST.fullmatch(value) and value.strip("*").lower() not in ("", "localhost"):
        word = value.strip("*")
        raise ValueError(
            f"what stands before the first slash is the host; for that text in a path, write */*{word}*, and for a "
            f"host of that name, {value}/*"
        )


UrlPattern = Annotated[str, AfterValidator(_url_pattern)]


def as_literal(pattern: str) -> str:
    """The pattern with escapes where it would be taken for a regular expression. It matches the same URLs."""
    if not _LIKE_A_REGEX.search(pattern):
        return pattern
    return _REGEX_MARK.sub(lambda mark: f"%{ord(mark[0]):02X}", pattern)


def pattern_regex(pattern: str) -> str:
    """A regular expression, for Python and Java, that matches the normal URLs of a pattern in linear time.

    A * before the first slash stays inside the host, and a host without a port matches on any port.
    """
    host, _, path = pattern.partition("/")
    return rf"^https?://(?>{_glob(host, '[^/]')}(?::\d+)?/){_glob(path, '.')}$"


def first_match(patterns: tuple[str, ...], url: str) -> str | None:
    """The first of the patterns that matches a normal URL."""
    return next((pattern for pattern, regex in _compiled(patterns) if regex.match(url)), None)


def is_within(pattern: str, wider: str) -> bool:
    """Whether `wider` matches every URL that `pattern` does."""
    return first_match((wider,), f"http://{pattern.replace('*', chr(0))}") is not None


def _glob(pattern: str, any_character: str) -> str:
    first, *rest = map(_literal, pattern.split("*"))
    middle = "".join(f"(?>{any_character}*?{piece})" for piece in rest[:-1])
    return f"{first}{middle}{any_character}*{rest[-1]}" if rest else first


def _literal(text: str) -> str:
    pieces = []
    position = 0
    for found in _EITHER_WAY.finditer(text):
        character = chr(int(found[1], 16)) if found[1] else found[0]
        pieces += [re.escape(text[position : found.start()]), f"(?:{re.escape(character)}|%{ord(character):02X})"]
        position = found.end()
    return "".join(pieces) + re.escape(text[position:])


@lru_cache(maxsize=10_000)
def _compiled(patterns: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    return [(pattern, re.compile(pattern_regex(pattern))) for pattern in patterns]
