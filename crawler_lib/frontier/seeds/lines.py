"""The seeds in one line or cell: usually one, but `1 example.org`, `URL # note`, `URL URL` and `URL,URL` work too."""

import ast
import contextlib
import json
import re
from itertools import pairwise, starmap

from crawler_lib.frontier.seeds.address import seed_forms
from crawler_lib.web.domains import has_public_suffix
from crawler_lib.web.urls import host_of

_HOSTS_FILE = ("0.0.0.0", "127.0.0.1")
_SCHEME = re.compile(r"""["'<]?https?://""", re.IGNORECASE)
_BEFORE_ANOTHER_URL = re.compile(rf"[,;|]+(?={_SCHEME.pattern})", re.IGNORECASE)
_FILE_NAME = re.compile(r"[^.]\.[a-z][a-z0-9]{1,4}(?:[?#]\S*)?$", re.IGNORECASE)


def seeds_in(line: str, is_cell: bool = False) -> list[str] | None:
    """The seeds of a line, or None if it is unclear where a URL ends. A table's cell ends where its URL does."""
    line = line.strip()
    if line.startswith(('["', "['", '[ "')):
        with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            return list(map(str, json.loads(line.rstrip(",")) if '"' in line[:3] else ast.literal_eval(line)))
    if " " not in line and "\t" not in line:
        return _split_at_commas(line)
    line = re.split(r"\s#|\t", re.sub(r"^#(?=\d)", "", line))[0]
    words = [part for word in line.split() for part in _split_at_commas(word.rstrip(",;|")) if part]
    if len(words) == 2 and (words[0].rstrip(".)").isdigit() or words[0] in (*_HOSTS_FILE, "-", "*")):
        return words[1:] if seed_forms(words[1]) else [line]
    if not words or not seed_forms(words[0]):
        return [line]
    if all(starmap(_starts_another_seed, pairwise(words))):
        return [word for word in words if word not in _HOSTS_FILE]
    if any(map(_SCHEME.match, words[1:])):
        return None
    return _one_seed(line, words, is_cell)


def _one_seed(line: str, words: list[str], is_cell: bool) -> list[str] | None:
    """Tell a URL that has spaces from one that has a note after it."""
    first = words[0]
    goes_on = bool(_FILE_NAME.search(words[-1]) or "/" in words[-1])
    if not _path_of(first) and not _SCHEME.match(first):
        return [line]  # prose that starts with something like a host's name
    if not _path_of(first) or first.endswith("/") or _FILE_NAME.search(first) or words[1][0] in "-(\u2013\u2014":
        return None if goes_on and not is_cell else [line if goes_on else first]
    return [line] if goes_on or is_cell or "?" in first else None


def _starts_another_seed(before: str, word: str) -> bool:
    """A bare name after a path may be the path's rest. After a host, it is another host if its suffix is a real one."""
    forms = seed_forms(word)
    if not forms:
        return False
    return bool(_SCHEME.match(word)) or (not _path_of(before) and has_public_suffix(host_of(forms[0])))


def _split_at_commas(word: str) -> list[str]:
    if not any(mark in word for mark in ",;|"):
        return [word]
    first, *others = _BEFORE_ANOTHER_URL.split(word)
    if others and not _SCHEME.search(first, 1 + first.find("//")):  # else they are a list in a parameter
        return [first, *others[:-1], others[-1].rstrip(",;|")]
    hosts = re.split("[,;|]+", word.strip(",;|"))
    return hosts if all(seed_forms(host) and not _path_of(host) for host in hosts) else [word]


def _path_of(word: str) -> str:
    return word.partition("//")[2].partition("/")[2] if "//" in word else word.partition("/")[2]
