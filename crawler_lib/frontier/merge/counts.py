"""The counts of a merge that `status` and the `rounds` row show."""

from collections import Counter
from dataclasses import dataclass, field

from crawler_lib.frontier.merge.urls import UrlChange
from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Kind, Reason, Status
from crawler_lib.web.media import PDF

# Counted beside the statuses of pages
REVISITS = "revisits"
SKIPPED_PDFS = "skipped_pdfs"


@dataclass
class MergeCounts:
    new_urls: int = 0
    shortened: int = 0  # pages whose links have come nearer to the seeds
    statuses: Counter[str] = field(default_factory=Counter)  # how the frontier's counts move
    outcomes: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)

    def add(self, change: UrlChange) -> None:
        row = change.row
        if change.stored:
            self._count(change.stored, -1)
        else:
            self.new_urls += 1
        if row.status != Status.DELETED:
            self._count(row, 1)
        elif row.reason:
            self.rejected[row.reason] += 1
        if change.shortened and row.status in (Status.PARSED, Status.REDIRECTED):
            self.shortened += 1
        if not change.only_linked and (change.stored or row.status != Status.QUEUED or row.reason):
            name = row.status if row.kind == Kind.PAGE else f"{row.kind}_{row.status}"
            self.outcomes[f"{name}:{row.reason}" if row.reason else name] += 1

    def update(self, other: "MergeCounts") -> None:
        self.new_urls += other.new_urls
        self.shortened += other.shortened
        self.statuses.update(other.statuses)
        self.outcomes.update(other.outcomes)
        self.rejected.update(other.rejected)

    def _count(self, row: FrontierRow, sign: int) -> None:
        if row.kind == Kind.PAGE:
            self.statuses[row.status] += sign
            if row.status == Status.QUEUED and row.is_revisit:
                self.statuses[REVISITS] += sign
        elif row.kind == Kind.IMAGE:
            self.statuses["images" if row.status == Status.PARSED else "other_images"] += sign
        else:
            self.statuses["listings"] += sign
        if row.skipped_type == PDF and row.status == Status.SKIPPED and row.reason == Reason.NOT_HTML:
            self.statuses[SKIPPED_PDFS] += sign
