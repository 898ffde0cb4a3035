"""Gives the patched pages of some rounds their bodies again, in the workspace, for `reparse`."""

from collections import defaultdict
from functools import partial

from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import last_round
from crawler_lib.versions.chains import gathered, stored_versions, to_restore
from crawler_lib.versions.task import restore


def restore_bodies(lake: Lake, work: Workspace, rounds: list[int]) -> dict[int, list[DataFile]]:
    """The files of each round. The parser passes over the patched rows themselves."""
    if not (last := last_round(work.store)) or last.carry.compacted_to < min(rounds):
        return {}
    versions, ranges = gathered(lake, work, to_restore(stored_versions(lake), rounds))
    task, files = partial(restore, work.store, work.key("restored"), versions, rounds), defaultdict(list)
    for number, file in lake.spark.sparkContext.parallelize(ranges, len(ranges) or 1).flatMap(task).collect():
        files[number].append(file)
    return dict(files)
