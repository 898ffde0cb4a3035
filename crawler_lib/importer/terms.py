"""What a host's robots.txt, tdmrep.json and licences say of its imported pages.

There are two sources: the archives' latest copies, and those that the crawl holds. A refusal in either holds, unless
the archived copy is from long before the page, and so tells neither of its time nor of today.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from crawler_lib.records.hosts import FileCopy, RobotsCopy
from crawler_lib.records.rows import Signal, SiteFile
from crawler_lib.web.consent import TDM_PATH, UNREAD_ROBOTS, UNREAD_TDM, site_signals
from crawler_lib.web.robots import Robots
from crawler_lib.web.rsl import LicenseLink, license_signal, licenses_in
from crawler_lib.web.urls import normalize_url, split_origin

MAX_HOPS = 3
SAME_CRAWL_S = 30 * 86_400.0


class PageTerms(NamedTuple):
    is_allowed: bool  # by robots.txt
    signals: list[Signal]
    has_site_files: bool  # whether a robots.txt or a tdmrep.json is known


@dataclass(slots=True)
class HostFiles:
    host: str
    archived: list[SiteFile] = field(default_factory=list)  # its own, and those that they lead to
    robots: list[RobotsCopy] = field(default_factory=list)
    tdm: list[FileCopy] = field(default_factory=list)
    licenses: list[FileCopy] = field(default_factory=list)

    def terms_of(
        self, url: str, fetched_at: float, own_licenses: Sequence[LicenseLink] = (), was_crawled: bool = False
    ) -> PageTerms:
        """The terms of a resolved URL. A page that `was_crawled` had its site's files, so only later ones count."""
        origin, target = split_origin(url)
        after = fetched_at if was_crawled else fetched_at - SAME_CRAWL_S if self.robots else 0
        robots = self._rules(origin, "/robots.txt", self.robots, after)
        tdm = self._rules(origin, TDM_PATH, self.tdm, after)
        parsed = [_parsed(rules) for rules in robots if rules is not None]
        signals = [UNREAD_ROBOTS] if robots and not parsed else []
        licenses = list(own_licenses)
        for one in parsed:
            signals += site_signals(one, "", target)
            licenses += licenses_in(one, origin)
        read = [rules for rules in tdm if rules not in (None, UNREAD_TDM)] or [UNREAD_TDM for _ in tdm]
        reservations = [signal for rules in read for signal in site_signals(_parsed(""), str(rules), target)]
        signals += sorted(reservations, key=lambda signal: signal.value != "0")  # the last counts
        for source, license_url in dict.fromkeys(licenses):
            copies: list[str | None] = [copy.rules for copy in self.licenses if copy.origin == license_url]
            copies += self._archived(normalize_url(license_url) or license_url, 0)
            for rules in list(filter(None, copies)) or [""]:
                signals += filter(None, [license_signal(source, rules, target)])
        is_allowed = all(one.allows(target) for one in parsed)
        return PageTerms(is_allowed, list(dict.fromkeys(signals)), bool(robots or tdm))

    def _rules(self, origin: str, path: str, held: Sequence[RobotsCopy | FileCopy], after: float) -> list[str | None]:
        """The rules of each known copy of a file, or None for one that could not be read.

        http and https share their pages' keys, so the other scheme's copy stands in where the origin has none.
        """
        other = ("http" if origin.startswith("https") else "https") + origin[origin.index(":") :]
        copies: list[str | None] = []
        crawled = {copy.origin: copy.rules for copy in held}
        copies += [crawled[name] for name in (origin, other) if name in crawled][:1]
        return copies + (self._archived(origin + path, after) or self._archived(other + path, after))

    def _archived(self, url: str, after: float, hops: int = 0) -> list[str | None]:
        """The rules of a file's latest good copy, in a list that is empty if no archive has the file."""
        copies = [file for file in self.archived if file.url == url and file.fetched_at > after]
        unread: list[str | None] = []
        followed = set()
        for copy in sorted(copies, key=lambda file: -file.fetched_at):
            if copy.redirect_to in followed:
                continue
            found: list[str | None]
            if copy.redirect_to:
                followed.add(copy.redirect_to)
                found = self._archived(copy.redirect_to, after, hops + 1) if hops < MAX_HOPS else []
            elif copy.rules is None and copy.digest:  # a revisit
                found = [one.rules for one in self.archived if one.digest == copy.digest and one.rules is not None]
            else:
                found = [copy.rules]
            if found and found[0] is not None:
                return found[:1]
            unread = unread or found
        return [] if after else unread


@lru_cache(maxsize=1_000)
def _parsed(rules: str) -> Robots:
    return Robots(rules)
