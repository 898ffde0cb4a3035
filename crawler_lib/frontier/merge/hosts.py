"""What a round changes in one host's row of `hosts`."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from crawler_lib.frontier.merge.inputs import HostEvent, HostInput, MergeContext, Reading
from crawler_lib.records.hosts import Host, Yield
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import NO_ANSWER, Status
from crawler_lib.web.scope import folders_of_seed

_HOST_FIELDS = attrgetter(*Host.__slots__)


class HostTotals:
    """How the changes to a host's URLs move its counts."""

    def __init__(self) -> None:
        self.has_changes = False
        self.has_seed = False
        self.known = 0
        self.queued = 0
        self.revisits = 0
        self.rank = 0.0
        self.patterns: list[str] = []  # one for each page that was parsed for the first time

    def add(self, stored: FrontierRow | None, row: FrontierRow) -> None:
        self.has_changes = True
        self.has_seed = self.has_seed or row.depth == 0
        if stored:
            self._count(stored, -1)
        if row.status != Status.DELETED:
            self._count(row, 1)

    def count_pages(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            if reading.pattern is not None and reading.change is None and reading.round is None:
                self.patterns.append(reading.pattern)

    def _count(self, row: FrontierRow, sign: int) -> None:
        self.known += sign
        self.rank += sign * (row.rank or 0.0)
        if row.status == Status.QUEUED:
            self.queued += sign
            if row.is_revisit:
                self.revisits += sign


def update_host(domain: str, host: HostInput, totals: HostTotals, context: MergeContext) -> Host | None:
    """A host's new row, or None if nothing has happened to it."""
    if not (totals.has_changes or totals.patterns or host.snapshots or host.file_requests or host.events or host.seeds):
        return None
    latest = max(host.snapshots, key=lambda snapshot: snapshot.step).state if host.snapshots else host.stored
    row = Host(*_HOST_FIELDS(latest)) if latest else Host(host.host, domain)
    row.last_round = context.round
    row.folders = seed_folders(host, context)
    _add_totals(row, totals, host.fresh_patterns)
    if host.file_requests:
        row.errands = [*row.errands, *dict.fromkeys(host.file_requests)]  # each snapshot of its sender repeats one
    if HostEvent.REFRESHED in host.events:
        _expire_site_files(row, context.now)
    _set_clock(row, host.events, context)
    if context.erasing:  # these can hold a page's path
        row.yields = []
        row.parameters = row.parameters and []
        row.failing_url = None
    if context.repair:
        row.queued = max(min(row.queued, row.known), 0)
    row.due_at = _due_at(row, host.events, context)
    return row


def seed_folders(host: HostInput, context: MergeContext) -> list[str] | None:
    """The folders of a host's seeds. One can be a seed's whole path, so an erasure keeps only those of `host.seeds`."""
    stored = host.stored.folders if host.stored and not context.erasing else None
    if context.settings.scope != "path":
        return stored
    new = (folder for seed in host.seeds for folder in folders_of_seed(*seed))
    return list(dict.fromkeys([*(stored or ()), *new]))


def _add_totals(row: Host, totals: HostTotals, fresh_patterns: list[str]) -> None:
    row.seeded = row.seeded or totals.has_seed
    row.known += totals.known
    row.queued += totals.queued
    row.revisits += totals.revisits
    row.rank += totals.rank
    if totals.patterns:
        fresh = Counter(fresh_patterns)
        new_yields = [Yield(pattern, pages, fresh[pattern]) for pattern, pages in Counter(totals.patterns).items()]
        row.yields = [*row.yields, *new_yields]
        row.pages += len(totals.patterns)
        row.fresh += len(fresh_patterns)


def _expire_site_files(row: Host, now: float) -> None:
    row.robots = [one._replace(expires_epoch_s=now) for one in row.robots]
    row.tdm = [one._replace(expires_epoch_s=now) for one in row.tdm]
    row.licenses = row.licenses and [one._replace(expires_epoch_s=now) for one in row.licenses]


def _set_clock(row: Host, events: list[str], context: MergeContext) -> None:
    delay_s = max(row.delay_s or 0.0, context.settings.delay_s)
    if row.last_error in NO_ANSWER and (context.outage or HostEvent.ABSENT in events):
        # One failure stays, so that the same hosts cannot prove an outage twice: they may really be down.
        row.failures = 1
        row.next_allowed_at = context.now + delay_s
    if HostEvent.LOST in events:
        row.last_request_at = max(row.last_request_at or 0.0, context.quiet_at)
        row.next_allowed_at = max(row.next_allowed_at or 0.0, context.quiet_at + delay_s)


def _due_at(row: Host, events: list[str], context: MergeContext) -> float | None:
    """When the host next has work. The time of an untouched host stays, so its priority grows."""
    rested_at = context.now if row.next_allowed_at is None else row.next_allowed_at
    if row.demand == 0:  # the plan passed it over, and it would keep its place in every plan
        rested_at = max(rested_at, context.now)
    if HostEvent.ABSENT in events:
        rested_at = max(rested_at, context.absent_until)
    if row.errands:
        return rested_at
    return max(rested_at, row.closed_until or 0.0) if row.queued > 0 else None
