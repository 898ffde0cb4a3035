"""Decides from what a user typed whether a domain, a pattern or one URL is to be forgotten."""

import re
from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.frontier.selection import hostname
from crawler_lib.settings.patterns import UrlPattern
from crawler_lib.storage.files import local_copy
from crawler_lib.storage.store import Store
from crawler_lib.tables.queries import rows
from crawler_lib.tables.sql import literal
from crawler_lib.web.domains import domain_of, is_public_suffix
from crawler_lib.web.forgotten import PATTERN, host_of_pattern, mark_of

MAX_TARGETS = 10_000  # each is kept in the settings, which every task gets
MAX_FILE_CHARACTERS = 30_000_000
MOST_NEAR = 3


def marks_to_forget(texts: Iterable[str]) -> dict[str, str]:
    """The entry for the setting `forgotten` of each target."""
    marks = {text: _mark(text.strip()) for text in texts}
    if not marks:
        raise InputError("There is nothing to forget. Give a domain, a URL or a pattern, or --from FILE.")
    if len(marks) > MAX_TARGETS:
        raise InputError(f"Give at most {MAX_TARGETS:,} targets at a time. A pattern or a domain can stand for many.")
    return marks


def targets_in(path: str) -> list[str]:
    """A file's lines, without blank ones and comments."""
    try:
        with local_copy(path) as copy, open(copy, "rb") as file:
            text = open_text(file).read(MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a file with one target on each line.") from None
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(f"{path} is too large. Give at most {MAX_TARGETS:,} targets at a time.")
    lines = (line.strip().strip('"') for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def near_misses(store: Store, text: str) -> list[str]:
    """The known URLs of a target's domain that are most like it, such as its twin with or without www."""
    host, _, path = re.sub(r"^\w+://", "", text.strip()).partition("/")
    domain = domain_of(host.lower().partition(":")[0].lstrip("*."))
    wanted = literal(f"{host.removeprefix('www.')}/{path}".replace("*", "")[:200])
    distance = f"levenshtein(left(regexp_replace(url, '^https?://(www[.])?', ''), 200), {wanted})"
    query = f"select url from $frontier where domain = {literal(domain)} order by {distance}, url limit {MOST_NEAR}"
    return [row["url"] for row in rows(store, query)]


def _mark(text: str) -> str:
    """A bare name means a domain, anything else with a * a pattern, and the rest one URL."""
    if re.fullmatch(r"(\*\.)?[\w.-]+", text):
        return _checked_domain(hostname(text.removeprefix("*.")))
    if "*" in text:
        return PATTERN + _checked_pattern(text)
    forms = seed_forms(text)
    if not forms:
        raise InputError(f"{without_password(text)!r} is neither a domain, a pattern nor an http(s) URL.")
    return mark_of(forms[0])


def _checked_domain(name: str) -> str:
    if is_public_suffix(name):
        raise InputError(f"{name} is a public suffix, and would erase every site under it. Give a domain.")
    return name


def _checked_pattern(text: str) -> str:
    try:
        pattern: str = TypeAdapter(UrlPattern).validate_python(text)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"Bad pattern {without_password(text)!r}: {cause}.") from None
    host = host_of_pattern(pattern)
    if "*" in host or not host:
        raise InputError(f"The pattern {text} could erase any site. Name its host, as in example.org/private/*.")
    _checked_domain(host)
    return pattern
