"""Which of a host's URLs get no request under the user's limits and the rules against traps."""

from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import ASSETS, Kind, Reason
from crawler_lib.records.work import Assignment
from crawler_lib.settings.model import Settings
from crawler_lib.web.aim import is_included, pattern_refusal
from crawler_lib.web.budget import Budget, Wait
from crawler_lib.web.forgotten import forgotten
from crawler_lib.web.parameters import ParameterLearner
from crawler_lib.web.scope import folders_of_seed, is_page_in_scope
from crawler_lib.web.urls import normalize_url

LISTINGS_AT_FIRST = 5
PAGES_PER_LISTING = 10


class Admission:
    def __init__(self, work: Assignment, settings: Settings) -> None:
        self._state, self._settings, self._refusal = work.state, settings, work.refusal
        self._max_pages = settings.for_host(work.state.host)[2]
        self._forgotten = forgotten(settings.forgotten)
        self._budget = Budget(work.state, work.entries, settings.trap_patience)
        self.parameters = ParameterLearner(work.state, settings.trap_patience)
        self._folders = set(work.state.folders or ())
        self._new_pages = self._pages = self._listings = 0  # of this round

    @property
    def has_served(self) -> bool:
        return self._state.pages + self._pages > 0

    @property
    def has_had_its_listings(self) -> bool:
        """Whether the host has used its share of requests for sitemaps and feeds. The share grows with its pages."""
        return self._listings >= LISTINGS_AT_FIRST + self._pages // PAGES_PER_LISTING

    def count(self, entry: FrontierRow) -> None:
        """Count a page or a listing that the host served."""
        if entry.kind in ASSETS:
            return
        if entry.kind == Kind.PAGE:
            self._pages += 1
            self._new_pages += not entry.is_revisit
        else:
            self._listings += 1
            self._state.feeds += entry.kind == Kind.FEED and not entry.is_revisit

    def refusal(self, entry: FrontierRow, url: str) -> str | Wait | None:
        """Why a URL gets no request, or has to wait. None if it may go. `url` is where its redirects have led."""
        if self._forgotten.covers(url):
            return Reason.FORGOTTEN
        if self._refusal and not (entry.kind in ASSETS and self._refusal == Reason.OUT_OF_SCOPE):
            return self._refusal
        if reason := self.aim_refusal(entry, url, entry.kind):
            return reason
        if entry.kind in ASSETS:
            return None
        if entry.reason == Reason.MIRROR:  # from the plan
            return Reason.MIRROR
        if entry.depth > self._settings.max_depth:
            return Reason.TOO_DEEP
        if entry.is_revisit:
            return None
        if self._max_pages is not None and self._state.pages + self._new_pages >= self._max_pages:
            return Reason.HOST_PAGE_LIMIT
        if entry.kind == Kind.FEED and entry.depth and self._state.feeds >= self._settings.trap_patience:
            return Reason.TOO_MANY_FEEDS
        if entry.kind == Kind.PAGE and entry.depth and not entry.redirects and self.parameters.stands_for(entry):
            return Reason.IGNORED_PARAMETER
        return self.over_budget(entry)

    def includes(self, url: str) -> bool:
        return not self._settings.include or is_included(self._settings, normalize_url(url) or url)

    def aim_refusal(self, entry: FrontierRow, url: str, kind: str) -> Reason | None:
        """Why the patterns or the scope `path` turn away an entry at `url`. A seed adds its folder to that scope."""
        settings = self._settings
        if settings.scope != "path" and not (settings.include or settings.exclude):
            return None
        url = normalize_url(url) or url
        if entry.depth == 0:
            self._folders.update(folders_of_seed(entry.url, url))
        elif kind == Kind.PAGE and not is_page_in_scope(settings.scope, url, self._folders):
            return Reason.OUT_OF_SCOPE
        return pattern_refusal(settings, url, kind, entry.depth)

    def over_budget(self, entry: FrontierRow) -> Reason | Wait | None:
        return self._budget.check(entry, self._new_pages)
