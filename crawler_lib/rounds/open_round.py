"""A round that is under way, and what it hands to its row in `rounds`.

Recovery needs no code of its own: the next driver walks the same steps, and skips those that have a stored result.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from crawler_lib.frontier.merge.sources import ChangeStager
from crawler_lib.frontier.merge.write import merge_changes
from crawler_lib.frontier.pending_work import PendingWork
from crawler_lib.records.rounds import DriverState
from crawler_lib.rounds.progress import Reporter
from crawler_lib.settings.model import Settings
from crawler_lib.storage.steps import ParseCounts, RoundSpec, StagedFiles
from crawler_lib.storage.workspace import Step, Workspace
from crawler_lib.tables.lake import Lake

T = TypeVar("T")


@dataclass
class RoundResult:
    """Each kind of round fills in what it has."""

    state: DriverState  # for the next round
    merged: list[StagedFiles] = field(default_factory=list)
    outcomes: dict[str, int] = field(default_factory=dict)
    rejected: Counter[str] = field(default_factory=Counter)
    counts: ParseCounts = field(default_factory=ParseCounts)  # of its new pages
    hosts: int = 0
    requests: int = 0
    answers: dict[str, int] = field(default_factory=dict)  # by their HTTP status
    ended_by: str | None = None
    outage: str | None = None
    relinked: bool = False  # it has judged stored links again
    after_commit: Callable[[], None] | None = None


@dataclass(frozen=True)
class OpenRound:
    lake: Lake
    settings: Settings
    pending: PendingWork
    spec: RoundSpec
    result: RoundResult
    reporter: Reporter
    stop_reason: Callable[[], str | None]
    revoked_at: float  # when this driver revoked any permit of an earlier one

    @property
    def work(self) -> Workspace:
        return self.pending.work

    def step(self, step: Step[T], run: Callable[[], T]) -> T:
        """Run a step, unless an earlier driver has."""
        self.reporter.stage(step.name.partition("_")[0])
        return self.work.once(step, run)

    def stager(self, name: str) -> ChangeStager:
        return ChangeStager(self.lake, self.work, self.settings, name)

    def merge(self, step: Step[None], staged: StagedFiles) -> None:
        self.step(step, lambda: merge_changes(self.lake, staged, self.work.round))
        self.result.merged.append(staged)
