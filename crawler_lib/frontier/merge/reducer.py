"""The frontier's one reducer. Fetching, seeds, imports, reparsing, the schedule and erasure all feed it."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from crawler_lib.frontier.merge.counts import MergeCounts
from crawler_lib.frontier.merge.hosts import HostTotals, seed_folders, update_host
from crawler_lib.frontier.merge.inputs import Domain, HostInput, MergeContext
from crawler_lib.frontier.merge.urls import UrlChange, update_url
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Removal
from crawler_lib.records.vocabulary import Kind, Reason, Status
from crawler_lib.records.work import StagedUrl
from crawler_lib.web.scope import is_host_in_scope, is_page_in_scope


def update_domain(
    domain: Domain, hosts: Iterable[HostInput], context: MergeContext, counts: MergeCounts
) -> Iterator[StagedUrl | Removal | Host]:
    """Yield a domain's new rows of `frontier`, `removals` and `hosts`, and add to `counts`.

    What does not change yields nothing. New hosts get the domain's free places in the order in which they come.
    """
    free_hosts = 2 * context.settings.trap_patience + 4 * domain.proven_hosts - domain.hosts
    for host in hosts:
        totals = HostTotals()
        queue = _QueueAdmission(domain, host, context, has_place=host.stored is not None or free_hosts > 0)
        for change in _accepted_changes(host, queue, totals, context, counts.rejected):
            change.row.domain = domain.name  # a stored host keeps its own, whatever a link's suffix list said
            totals.add(change.stored, change.row)
            counts.add(change)
            yield change.row
            if change.loses_document:
                yield Removal(*change.row.key, change.row.url, context.round, change.row.reason)
        if host.stored is None and queue.has_applicants:
            free_hosts -= 1
        if row := update_host(domain.name, host, totals, context):
            yield row


def _accepted_changes(
    host: HostInput, queue: "_QueueAdmission", totals: HostTotals, context: MergeContext, rejected: Counter[str]
) -> Iterator[UrlChange]:
    for url in host.urls:
        totals.count_pages(url.readings)
        change = update_url(url)
        if change is None or (context.repair and change.row.status == Status.FETCHED):
            continue
        if not change.needs_admission:
            yield change
        elif reason := queue.apply(change):
            rejected[reason] += 1
    yield from queue.admitted()


class _QueueAdmission:
    """Decides which links get into one host's queue. It holds no more of them than the queue has room for."""

    def __init__(self, domain: Domain, host: HostInput, context: MergeContext, *, has_place: bool) -> None:
        stored = host.stored
        self._scope = context.settings.scope
        self._is_in_scope = is_host_in_scope(
            self._scope, host_has_seed=bool(stored and stored.seeded), domain_has_seed=domain.seeded_hosts > 0
        )
        self._folders: Collection[str] = set(seed_folders(host, context) or ())
        self._has_place = has_place
        self._room = context.settings.max_queued_per_host - (stored.queued if stored else 0)
        self._best: list[tuple[float, int, int, UrlChange]] = []  # a heap, with the worst first
        self.has_applicants = False

    def apply(self, change: UrlChange) -> Reason | None:
        """Offer a link. Returns a reason if that turns a link away, which in a full queue is the worst so far."""
        row = change.row
        if not self._covers(row):
            return Reason.OUT_OF_SCOPE
        self.has_applicants = True
        if not self._has_place:
            return Reason.TOO_MANY_SUBDOMAINS
        heapq.heappush(self._best, (row.score, -row.key_hi, row.key_lo, change))
        if len(self._best) <= self._room:
            return None
        heapq.heappop(self._best)
        return Reason.HOST_QUEUE_FULL

    def admitted(self) -> Iterator[UrlChange]:
        return (change for *_, change in self._best)

    def _covers(self, row: StagedUrl) -> bool:
        if row.kind == Kind.IMAGE:  # it is a part of the page that names it
            return True
        return self._is_in_scope and (row.kind != Kind.PAGE or is_page_in_scope(self._scope, row.url, self._folders))
