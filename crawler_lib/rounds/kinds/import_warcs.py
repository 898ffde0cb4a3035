"""A round that takes its pages from WARC files."""

from dataclasses import replace
from functools import partial

from crawler_lib.frontier.merge.sources import ChangeStager
from crawler_lib.importer.step import choose_captures, read_warcs
from crawler_lib.rounds import publish
from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.rounds.shared_steps import StoredPages, parse_and_publish
from crawler_lib.storage import steps
from crawler_lib.storage.steps import Parsed, StagedFiles


def run(this: OpenRound) -> None:
    work = this.work
    results = this.step(steps.IMPORT, partial(read_warcs, this.lake, work, this.settings, this.spec.warcs))
    captures = this.step(steps.IMPORT_CHOICE, partial(choose_captures, this.lake, work, this.settings, results))
    this.step(steps.STORE, partial(publish.store_pages, work, captures.pages))

    def stage(stager: ChangeStager, parsed: Parsed) -> StagedFiles:
        staged = stager.from_import(captures.outcomes, parsed)
        return replace(staged, imports=[captures.imports], site_files=captures.site_files)

    if published := parse_and_publish(this, StoredPages({work.round: captures.pages}, this.settings, stage)):
        this.result.counts = published[0].counts
    if this.result.outcomes:  # their links are still to be judged
        state = this.result.state
        state.relinked_to = state.relinked_to or work.round - 1
        if not state.relinked_to:
            state.link_rules = ""  # which has the links of all rounds judged
