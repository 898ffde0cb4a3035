"""What a round changes in one URL's row of `frontier`."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler_lib.frontier.merge.inputs import UrlInput
from crawler_lib.frontier.merge.readings import row_after_requests
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Kind, Reason, Status, Via
from crawler_lib.records.work import FoundUrl, StagedUrl
from crawler_lib.web.status import Event, verdict_for

_SEEDS = (Via.SEED, Via.CRAWL)
# Reasons for skipping a URL that do not hold for a seed, for a page that has moved, and for another link to it.
_NOT_FOR_SEEDS = (
    Reason.BARREN_PATTERN,
    Reason.BARREN_HOST,
    Reason.IGNORED_PARAMETER,
    Reason.NOT_INCLUDED,
    Reason.OUT_OF_SCOPE,
)
_ONLY_FOR_NEW_PAGES = (Reason.HOST_PAGE_LIMIT, Reason.BARREN_PATTERN, Reason.BARREN_HOST)
BY_WHERE_IT_WAS_FOUND = (Reason.TOO_DEEP, Reason.OUT_OF_SCOPE)


class UrlChange(NamedTuple):
    row: StagedUrl
    stored: FrontierRow | None
    only_linked: bool = False  # it is known, and only links have changed it
    shortened: bool = False  # it has come nearer to the seeds
    needs_admission: bool = False  # a link queues it, so the scope and the caps apply. They never do to a seed.

    @property
    def loses_document(self) -> bool:
        had_document = self.stored is not None and self.stored.read_round is not None
        return had_document and self.row.read_round is None and self.row.status != Status.DELETED


def update_url(url: UrlInput) -> UrlChange | None:
    """A URL's new row, or None if it stays as it is."""
    stored = url.stored
    links = url.links
    result = row_after_requests(url)
    if successor := _successor(stored, result, links):
        return _replaced(stored, successor.entry(), links)
    if result:
        return _replaced(stored, result, links)
    if not links:
        return None
    best = min(links, key=_preference) if len(links) > 1 else links[0]
    if stored:
        return _linked_again(stored, best, links)
    row = _replaced(None, best.entry(), links).row
    return UrlChange(row, None, needs_admission=row.depth > 0)


def _preference(link: FoundUrl) -> tuple[int, bool, bool, int, str, str]:
    return link.depth, link.kind == Kind.PAGE, link.scheme != "https", link.redirects, link.found_on or "", link.url


def _successor(stored: FrontierRow | None, result: FrontierRow | None, links: Sequence[FoundUrl]) -> FoundUrl | None:
    """The link that takes over a URL's row and starts it anew, if any does."""
    current = result or stored
    if current is None:
        return None
    # An http URL may redirect to its https twin by way of a meta refresh or another host. The twin has its key.
    if current.status == Status.REDIRECTED and current.scheme == "http":
        twins = [link for link in links if link.found_via == Via.REDIRECT and link.scheme == "https"]
        return min(twins, key=_preference, default=None)
    # An image that was also linked to may just have been requested as a page.
    if result and result.reason == Reason.NOT_HTML:
        return min((link for link in links if link.kind == Kind.IMAGE), key=_preference, default=None)
    return None


def _replaced(stored: FrontierRow | None, new: FrontierRow, links: Sequence[FoundUrl]) -> UrlChange:
    """Take a whole new row. It keeps the least depth and the latest modification that are known."""
    row = StagedUrl.of(new, stored)
    for link in links:
        row.depth = min(row.depth, link.depth)
        row.modified_at = _later(row.modified_at, link.modified_at)
    shortened = row.depth < (stored or new).depth
    if stored:
        row.depth = min(row.depth, stored.depth)
        row.modified_at = _later(row.modified_at, stored.modified_at)
    _inherit_move(row, links)
    return UrlChange(row, stored, shortened=shortened)


def _linked_again(stored: FrontierRow, best: FoundUrl, links: Sequence[FoundUrl]) -> UrlChange | None:
    """Links leave a known URL alone, unless they are a shorter way, revive it, or say that it was modified."""
    row = StagedUrl.of(stored, stored)
    # A seed also takes over the row of a redirect's target or of an import, which have its depth already.
    shortened = best.depth < stored.depth or (best.found_via in _SEEDS and stored.found_via not in _SEEDS)
    revived = _is_revived(stored, as_seed=shortened and best.depth == 0)
    is_unread = revived or stored.status == Status.QUEUED or stored.reason == Reason.NOT_HTML
    if is_unread and stored.read_round is None and stored.kind == Kind.PAGE and best.kind != Kind.PAGE:
        row.kind = best.kind  # it is no page after all
        revived = True
    if revived:
        _queue(row)
    inherits = _inherit_move(row, links)
    for link in links:
        row.modified_at = _later(row.modified_at, link.modified_at)
    is_modified = row.modified_at != stored.modified_at and _is_after(row.modified_at, stored.checked_at)
    if not (shortened or revived or inherits or is_modified):
        return None
    if shortened or row.status != stored.status or row.kind != stored.kind:
        _take_way(row, best)
    if row.status != stored.status:  # one that is queued again starts anew
        row.final_url = None
    return UrlChange(row, stored, only_linked=True, shortened=shortened, needs_admission=revived and best.depth > 0)


def _is_revived(stored: FrontierRow, *, as_seed: bool) -> bool:
    """Whether a link removes the reason why a URL was skipped."""
    if stored.reason in BY_WHERE_IT_WAS_FOUND and stored.final_url is None:
        return True
    never_tried = stored.found_via == Via.IMPORT and stored.status != Status.PARSED
    return as_seed and (stored.reason in _NOT_FOR_SEEDS or never_tried)


def _inherit_move(row: StagedUrl, links: Sequence[FoundUrl]) -> bool:
    """Queue the row as a revisit if a page with text has moved here, since limits on new pages do not hold for it."""
    moves = [link.scheduled_at for link in links if link.found_via == Via.REDIRECT and link.scheduled_at]
    if not moves or row.is_revisit or not (row.status == Status.QUEUED or row.reason in _ONLY_FOR_NEW_PAGES):
        return False
    _queue(row)
    row.scheduled_at = max(moves)
    return True


def _queue(row: StagedUrl) -> None:
    row.status, row.reason = verdict_for(Event.QUEUED)


def _take_way(row: StagedUrl, link: FoundUrl) -> None:
    row.depth = min(row.depth, link.depth)
    row.found_via = link.found_via
    row.found_on = link.found_on
    row.seed_key = link.seed_key
    if row.score >= 0:  # a postponed URL stays postponed
        row.score = link.score


def _later(one: float | None, other: float | None) -> float | None:
    return other if one is None or _is_after(other, one) else one


def _is_after(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and one > other
