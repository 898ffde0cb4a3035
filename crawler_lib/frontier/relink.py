"""Judges the stored links again, a part of the crawl in each round, so that a crash costs one part."""

from functools import partial
from itertools import accumulate

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.extract.task import rediscover
from crawler_lib.frontier.views import CURRENT_DOCUMENTS
from crawler_lib.records.work import FoundUrl
from crawler_lib.settings.model import Settings
from crawler_lib.storage.steps import RoundSpec
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.queries import rows

PAGES_PER_CORE = 200_000  # far more than a round fetches, so that the parts catch up with the crawl


def end_of_part(lake: Lake, after: int) -> int | None:
    """The last round of the part that begins `after` a round, or None if it takes all the rest."""
    later = rows(lake.store, f'select "round", pages from $rounds where "round" > {after} and pages > 0 order by 1')
    so_far = zip(later[:-1], accumulate(row["pages"] for row in later), strict=False)
    return next((row["round"] for row, pages in so_far if pages >= PAGES_PER_CORE * lake.cores), None)


def links_of_part(lake: Lake, work: Workspace, opening: RoundSpec, settings: Settings) -> DataFrame:
    """Rows of `FoundUrl`, from the current documents of the round's part."""

    def in_part(table: str, column: str) -> DataFrame:
        later = lake.snapshot(table).where(F.col(column) > opening.relink_after)
        return later if opening.relink_last is None else later.where(F.col(column) <= opening.relink_last)

    part = {"frontier": in_part("frontier", "read_round"), "documents": in_part("documents", "round")}
    return lake.query(CURRENT_DOCUMENTS, **part).mapInArrow(partial(rediscover, work, settings), spark_schema(FoundUrl))
