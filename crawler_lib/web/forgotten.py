"""The domains, patterns and URLs that a crawl has erased. A URL is kept only as its host and its key."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from crawler_lib.records.rows import Document
from crawler_lib.settings.patterns import first_match
from crawler_lib.web.urls import host_of, normalize_url, resolve, url_key

PATTERN = "pattern:"
MOST_HOSTS_IN_A_FILTER = 5_000


def mark_of(url: str) -> str:
    return "{}/{}/{}".format(host_of(url), *url_key(url))


def host_of_pattern(pattern: str) -> str:
    return re.sub(r":[\d*]*$", "", pattern.partition("/")[0]).removeprefix("*.")


class Forgotten:
    def __init__(self, marks: Sequence[str]) -> None:
        """Each mark is a domain, which covers its subdomains, one URL's `mark_of`, or `PATTERN` and a pattern."""
        self._marks = frozenset(marks)
        self.domains = sorted(mark for mark in marks if "/" not in mark)
        self._hosts_of_urls = {mark.partition("/")[0] for mark in marks if "/" in mark and not mark.startswith(PATTERN)}
        self._patterns = defaultdict[str, list[str]](list)  # by their host
        for pattern in (mark.removeprefix(PATTERN) for mark in marks if mark.startswith(PATTERN)):
            self._patterns[host_of_pattern(pattern)].append(pattern)

    @property
    def pattern(self) -> str:
        """A regular expression that matches any text which names one of the hosts. It is a quick first filter."""
        hosts = sorted({*self.domains, *self._hosts_of_urls, *self._patterns})
        return "|".join(map(re.escape, hosts)) if len(hosts) <= MOST_HOSTS_IN_A_FILTER else ""

    @property
    def domain_pattern(self) -> str:
        """A regular expression that matches exactly the hosts for which `covers_host` holds."""
        return rf"(^|\.)({'|'.join(map(re.escape, self.domains)) or ' '})$"

    def covers_key(self, host: str, key_hi: int | None, key_lo: int | None) -> bool:
        return f"{host}/{key_hi}/{key_lo}" in self._marks

    def __bool__(self) -> bool:
        return bool(self._marks)

    def covers_host(self, host: str) -> bool:
        return not self._marks.isdisjoint(_suffixes(host))

    def covers(self, url: str | None) -> bool:
        """Whether a resolved URL is forgotten. It need not be in normal form."""
        return bool(url and self._marks and any(self.marks_of(url)))

    def marks_of(self, url: str) -> Iterator[str]:
        """The marks that cover a URL."""
        host = host_of(url)
        suffixes = list(_suffixes(host))
        yield from self._marks.intersection(suffixes)
        patterns = [pattern for suffix in suffixes for pattern in self._patterns.get(suffix, ())]
        if patterns or host in self._hosts_of_urls:
            normal = normalize_url(url) or url
            yield from self._marks.intersection([mark_of(normal)])
            yield from (PATTERN + pattern for pattern in patterns if first_match((pattern,), normal))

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


def _suffixes(host: str) -> Iterator[str]:
    while host:
        yield host
        host = host.partition(".")[2]
