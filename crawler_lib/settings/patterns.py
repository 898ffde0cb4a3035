"""URL patterns, as `rules`, `include`, `exclude` and `--prefer` take them. `*` is the only wildcard."""

import re
from functools import lru_cache
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator

_EXAMPLE = "such as example.org/docs/* or */print/*"
_ONLY_IN_A_REGEX = re.compile(r"[$^\\]")
# A URL can hold these, so the patterns of rules, which have always taken them, still do.
_LIKE_A_REGEX = re.compile(r"(?:^|[/(|])\.[*+]|\.\*\?|\(\?|\(.*\|.*\)|\[\w-\w.*\]|\{\d*,?\d+,?\}|s\?://")
_FILE_ENDING = re.compile(r"\*\.(?:pdf|html?|php|aspx?|txt|xml|json|jpe?g|png|gif|svg|docx?|css|js|gz)", re.IGNORECASE)
_IS_A_REGEX = f"that looks like a regular expression; give a URL with * for any text, {_EXAMPLE}"


def _url_pattern(value: str) -> str:
    """Validate and normalize a pattern. Like a URL's key, it has no scheme."""
    host, slash, rest = re.sub(r"(?i)^(?:https?|\*)://", "", value).partition("/")
    if _ONLY_IN_A_REGEX.search(value):
        raise ValueError(_IS_A_REGEX)
    if not host and rest:
        raise ValueError(f"a pattern starts with a host; for any host, write */{rest}")
    if not host or not host.isascii() or re.search(r"[\s#]", value):
        raise ValueError(f"give a URL with its host in ASCII, and * for any text, {_EXAMPLE}")
    return f"{host.lower()}/{quote(rest, safe=bytes(range(128))) if slash else '*'}"


def _filter_pattern(value: str) -> str:
    if _LIKE_A_REGEX.search(value):
        raise ValueError(_IS_A_REGEX)
    if _FILE_ENDING.fullmatch(value):
        raise ValueError(f"what stands before the first slash is the host; for files, write */{value}")
    return _url_pattern(value)


UrlPattern = Annotated[str, AfterValidator(_url_pattern)]
FilterPattern = Annotated[str, AfterValidator(_filter_pattern)]


def pattern_regex(pattern: str) -> str:
    """A regular expression, for Python and Java, that matches the normal URLs of a pattern in linear time.

    A * before the first slash stays inside the host, and a host without a port matches on any port.
    """
    host, _, path = pattern.partition("/")
    return rf"^https?://(?>{_glob(host, '[^/]')}(?::\d+)?/){_glob(path, '.')}$"


def first_match(patterns: tuple[str, ...], url: str) -> str | None:
    """The first of the patterns that matches a normal URL."""
    return next((pattern for pattern, regex in _compiled(patterns) if regex.match(url)), None)


def _glob(pattern: str, any_character: str) -> str:
    first, *rest = map(re.escape, pattern.split("*"))
    middle = "".join(f"(?>{any_character}*?{piece})" for piece in rest[:-1])
    return f"{first}{middle}{any_character}*{rest[-1]}" if rest else first


@lru_cache(maxsize=10_000)
def _compiled(patterns: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    return [(pattern, re.compile(pattern_regex(pattern))) for pattern in patterns]
