"""The domains, patterns and URLs that a crawl has erased. A URL is kept only as its host and its key."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from crawler_lib.records.rows import Document
from crawler_lib.settings.patterns import first_match
from crawler_lib.web.urls import host_of, normalize_url, resolve, url_key

PATTERN = "pattern:"


def mark_of(url: str) -> str:
    return "{}/{}/{}".format(host_of(url), *url_key(url))


class Forgotten:
    def __init__(self, marks: Sequence[str]) -> None:
        """Each mark is a domain, which covers its subdomains, one URL's `mark_of`, or `PATTERN` and a pattern."""
        self._patterns = tuple(mark.removeprefix(PATTERN) for mark in marks if mark.startswith(PATTERN))
        self.domains = sorted(mark for mark in marks if "/" not in mark)
        self.hosts_of_urls = {mark.partition("/")[0] for mark in marks if "/" in mark and not mark.startswith(PATTERN)}
        self._marks = frozenset(marks)
        self._suffixes = tuple(f".{domain}" for domain in self.domains)

    @property
    def pattern(self) -> str:
        """A regular expression that matches any text which names one of the hosts. It is a quick first filter."""
        of_patterns = (max(re.split(r"[*:]", one.partition("/")[0]), key=len) for one in self._patterns)
        return "|".join(map(re.escape, [*self.domains, *sorted(self.hosts_of_urls), *of_patterns]))

    @property
    def domain_pattern(self) -> str:
        """A regular expression that matches exactly the hosts for which `covers_host` holds."""
        return rf"(^|\.)({'|'.join(map(re.escape, self.domains)) or ' '})$"

    def covers_key(self, host: str, key_hi: int | None, key_lo: int | None) -> bool:
        return f"{host}/{key_hi}/{key_lo}" in self._marks

    def __bool__(self) -> bool:
        return bool(self._marks)

    def covers_host(self, host: str) -> bool:
        return f".{host}".endswith(self._suffixes)

    def covers(self, url: str | None) -> bool:
        """Whether a resolved URL is forgotten. It need not be in normal form."""
        if not (url and self._marks):
            return False
        host = host_of(url)
        if self.covers_host(host):
            return True
        if not (self._patterns or host in self.hosts_of_urls):
            return False
        normal = normalize_url(url) or url
        return mark_of(normal) in self._marks or first_match(self._patterns, normal) is not None

    def without_mentions(self, document: Document) -> Document:
        return replace(
            document,
            links=[link for link in document.links if not self.covers(link[0])],
            listed=[listed for listed in document.listed if not self.covers(listed.url)],
            fields=[field for field in document.fields if not self.covers(resolve(field.value))],
            canonical=None if self.covers(document.canonical) else document.canonical,
        )


@cache
def forgotten(marks: tuple[str, ...]) -> Forgotten:
    return Forgotten(marks)
