"""A round that turns old versions of pages into patches."""

from collections import Counter
from functools import partial

from crawler_lib.rounds.open_round import OpenRound
from crawler_lib.storage import steps
from crawler_lib.tables.commits import swap_rewrites
from crawler_lib.versions.compact import delete_replaced, patch_old_versions


def run(this: OpenRound) -> None:
    store = this.lake.store
    result = this.result
    rewrites = this.step(steps.COMPACT, partial(patch_old_versions, this.lake, this.work, result.state.compacted_to))
    this.step(steps.MERGE, partial(swap_rewrites, store, "pages", rewrites))
    result.outcomes = dict(sum((Counter(one.removed) for one in rewrites), Counter[str]()))
    result.state.compacted_to = this.work.round
    result.after_commit = partial(delete_replaced, store, rewrites)
