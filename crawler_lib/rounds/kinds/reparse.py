"""A round that parses the stored pages of earlier rounds again."""

from functools import partial

from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.rounds.shared_steps import StoredPages, parse_and_publish
from crawler_lib.storage import steps
from crawler_lib.tables.queries import data_files
from crawler_lib.versions.restore import restore_bodies


def run(this: OpenRound) -> None:
    rounds = this.spec.reparse or []
    pages = StoredPages(
        files={number: data_files(this.lake.store, "pages", [number]) for number in rounds},
        settings=this.settings,
        stage=lambda stager, parsed: stager.from_reparse(rounds, parsed),
        restored=this.step(steps.RESTORE, partial(restore_bodies, this.lake, this.work, rounds)),
    )
    parse_and_publish(this, pages)
