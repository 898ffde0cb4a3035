"""Limits crawler traps. A host's budget grows with the new text that it yields, so a large honest site is never cut.

A page is *barren* if the crawl already had its gist. A URL pattern of mostly barren pages is *suspect*, and
waits until the host has nothing better. Index pages are barren too, but what they lead to pays for them.
"""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from crawler_lib.records.hosts import Host, Yield
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.traps import pattern_of

POSTPONED_SCORE = -1.0
MAX_PATTERNS = 64


class Wait(Enum):
    NEXT_ROUND = auto()  # this round's pages have to be parsed first
    BEHIND_THE_REST = auto()


class Budget:
    """One host's allowance for one round."""

    def __init__(self, host: Host, planned: Sequence[FrontierRow], patience: int) -> None:
        self._suspects = {
            one.pattern for one in host.yields if one.pages - one.fresh >= max(patience, 4 * one.fresh + 1)
        }
        barren = host.pages - host.fresh
        self._left = 10 * patience + 4 * host.fresh - barren
        self._left_for_suspects = patience + 2 * host.fresh - barren
        self._most_per_round = 2 * patience + 4 * host.fresh
        # Postponed URLs are planned last, so if the plan has nothing else, neither has the frontier.
        new = [entry for entry in planned if not entry.is_revisit]
        nothing_better = len(new) >= host.queued - host.revisits or all(one.score == POSTPONED_SCORE for one in new)
        self._only_suspects_left = nothing_better and all(map(self._is_suspect, new))

    def check(self, entry: FrontierRow, fetched: int) -> Reason | Wait | None:
        """Why a URL may not be requested after `fetched` pages of this round, or None if it may. A seed always may."""
        if entry.depth == 0:
            return None
        if not self._is_suspect(entry):
            left = self._left
            reason = Reason.BARREN_HOST
        elif self._only_suspects_left:
            left = self._left_for_suspects
            reason = Reason.BARREN_PATTERN
        else:
            return Wait.BEHIND_THE_REST
        if left <= 0:
            return reason
        return Wait.NEXT_ROUND if fetched >= min(left, self._most_per_round) else None

    def _is_suspect(self, entry: FrontierRow) -> bool:
        return bool(self._suspects) and pattern_of(entry.url) in self._suspects


def fold_yields(yields: Sequence[Yield]) -> list[Yield]:
    """One sum for each pattern, and only for the busiest patterns."""
    pages: Counter[str] = Counter()
    fresh: Counter[str] = Counter()
    for one in yields:
        pages[one.pattern] += one.pages
        fresh[one.pattern] += one.fresh
    return [Yield(pattern, count, fresh[pattern]) for pattern, count in pages.most_common(MAX_PATTERNS)]
