"""The steps that several kinds of round have: taking the inbox, and the way from stored pages into the tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from crawler_lib.extract.step import run_parse
from crawler_lib.frontier.inbox import Inbox
from crawler_lib.frontier.merge.sources import ChangeStager
from crawler_lib.logs import log
from crawler_lib.records.vocabulary import Decision
from crawler_lib.rounds import publish
from crawler_lib.rounds.faults import refuse_if_blocked
from crawler_lib.rounds.gate.step import run_checks
from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.settings.model import Settings
from crawler_lib.storage import blocked_round, steps
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.steps import Parsed, Sealed, StagedFiles


def take_inbox(this: OpenRound) -> None:
    spec = this.spec
    if spec.relink:
        log.info("The stored links are judged again: a setting has changed, or a cap had turned some away.")
    if spec.inbox or spec.relink or spec.take_pending:
        inbox = Inbox(this.lake.store)
        staged = this.step(
            steps.INBOX, lambda: this.stager("inbox").from_inbox(inbox.without_damaged(spec.inbox), spec)
        )
        this.merge(steps.INBOX_MERGE, staged)
        inbox.remove(spec.inbox)


@dataclass(frozen=True)
class StoredPages:
    files: dict[int, list[DataFile]]  # by their round
    settings: Settings
    stage: Callable[[ChangeStager, Parsed], StagedFiles]
    stage_discarded: Callable[[ChangeStager], StagedFiles] | None = None  # what is merged even if they are discarded
    sealed: Sealed | None = None  # the fetch that gave them
    restored: dict[int, list[DataFile]] = field(default_factory=dict)  # the bodies of those that are patches


def parse_and_publish(this: OpenRound, pages: StoredPages) -> tuple[Parsed, StagedFiles] | None:
    """Take stored pages through the gate into the tables. Returns what was published, if anything was."""
    lake = this.lake
    work = this.work
    readable = {number: [*files, *pages.restored.get(number, ())] for number, files in pages.files.items()}
    parsed = this.step(steps.PARSE, partial(run_parse, lake, work, pages.settings, readable))
    staged = this.step(steps.STAGE, partial(pages.stage, ChangeStager(lake, work, pages.settings, "round"), parsed))
    files = list(chain(*pages.files.values()))
    this.step(
        steps.CHECK, partial(run_checks, lake, pages.settings, files, parsed, staged, pages.sealed, this.pending.last)
    )
    refuse_if_blocked(work)
    decision = work.once(steps.PUBLISHING, partial(blocked_round.decision_on, work))  # it is final from here on
    repairing = ChangeStager(lake, work, pages.settings, "decided", repair=True)
    if decision == Decision.DISCARD:
        if pages.stage_discarded is None:
            return None
        parsed = Parsed()
        staged = this.step(steps.STAGE_DECIDED, partial(pages.stage_discarded, repairing))
    elif decision and not blocked_round.is_only_an_outage(work):
        staged = this.step(steps.STAGE_DECIDED, partial(pages.stage, repairing, parsed))
    this.step(steps.MERGE, partial(publish.publish_round, lake, work, parsed, staged, list(pages.files)))
    this.result.merged.append(staged)
    this.result.outcomes = staged.outcomes
    return parsed, staged
