"""The step of a `compact` round: it writes the files of `pages` that have old versions anew, with patches."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from crawler_lib.storage import lease
from crawler_lib.storage.parquet import keys_of
from crawler_lib.storage.steps import Rewrite
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files
from crawler_lib.versions.chains import TASKS_PER_CORE, gathered, stored_versions, to_compact
from crawler_lib.versions.task import make_patches, rewrite

_REWRITING = "rewriting.json"


def patch_old_versions(lake: Lake, work: Workspace, after_round: int) -> list[Rewrite]:
    """Nothing is committed here. The new files lie beside the old ones until the round swaps them."""
    store, spark = work.store, lake.spark.sparkContext
    _delete_abandoned(work)
    versions, ranges = gathered(lake, work, to_compact(stored_versions(lake), lake.snapshot("frontier"), after_round))
    patch = partial(make_patches, store, work.key("patches"), versions)
    patches_for = defaultdict[str, list[str]](list)
    for patch_file, files in spark.parallelize(ranges, len(ranges) or 1).flatMap(patch).collect():
        for file in files:
            patches_for[file].append(patch_file)
    store.put(work.key(_REWRITING), sorted({file.rpartition("/")[0] for file in patches_for}))
    tasks = spark.parallelize(list(patches_for.items()), min(len(patches_for), TASKS_PER_CORE * lake.cores) or 1)
    return tasks.map(partial(rewrite, store)).collect()


def delete_replaced(store: Store, rewrites: Sequence[Rewrite]) -> None:
    """Free the room at once, unless an export may still read the old files. Then upkeep does, some hours later."""
    if not lease.is_held(store, lease.CURATION):
        store.delete_all(one.old.key for one in rewrites)


def _delete_abandoned(work: Workspace) -> None:
    """Delete what a try that was killed has written."""
    store = work.store
    if (folders := store.get(work.key(_REWRITING))) and not lease.is_held(store, lease.CURATION):
        live = set(keys_of(data_files(store, "pages")))
        for folder in folders:
            store.keep_only(folder, live)
