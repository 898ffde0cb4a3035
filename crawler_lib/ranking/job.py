"""The side job `rank`."""

from typing import TYPE_CHECKING

from crawler_lib.records.curation import Rank
from crawler_lib.settings.model import Settings
from crawler_lib.storage.store import Store
from crawler_lib.tables.declarations import Holds, Job, Table

if TYPE_CHECKING:
    from crawler_lib.ranking.step import Ranked

SCRATCH = "_rank"


def _run(store: Store, settings: Settings) -> "Ranked":
    from crawler_lib.ranking.step import run_rank

    return run_rank(store, settings.max_ranked_urls)


RANKING = Job(
    name="rank",
    summary="compute the PageRank of the known URLs",
    more_help="The next round's plan goes by it.",
    lease="ranking",
    tables={"ranks": Table(Rank, "key_hi", Holds(urls=("url", "counts_for")))},
    scratch=(SCRATCH,),
    run=_run,
)
