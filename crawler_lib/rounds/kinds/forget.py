"""A round that erases all that the settings name as forgotten."""

from crawler_lib.erasure import step as erasure
from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.rounds.shared_steps import take_inbox
from crawler_lib.storage import steps
from crawler_lib.storage.parquet import describe
from crawler_lib.storage.steps import StagedFiles
from crawler_lib.tables.jobs import holding_all_leases
from crawler_lib.web.forgotten import forgotten


def run(this: OpenRound) -> None:
    lake = this.lake
    work = this.work

    def stage() -> StagedFiles:
        rows = describe(lake.store, lake.store.keys(work.key("entries")))
        return this.stager("erasure").from_rows(rows, erasing=True)

    take_inbox(this)
    with holding_all_leases(lake.store):
        gone = forgotten(this.settings.forgotten)
        erasable = this.step(steps.ERASE_SURVEY, lambda: erasure.find_erasable(lake, gone, work))
        this.merge(steps.MERGE, this.step(steps.STAGE, stage))
        this.step(steps.ERASE, lambda: erasure.erase(lake, work, erasable))
        this.step(steps.ERASE_FILES, lambda: erasure.purge(lake))
    this.result.outcomes = erasable.counts
    this.result.state.erased = this.spec.forgotten
