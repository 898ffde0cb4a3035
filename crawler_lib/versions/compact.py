"""The step of a `compact` round: it writes the files of `pages` that have old versions anew, with patches."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from crawler_lib.corpus.job import CURATION
from crawler_lib.storage import lease
from crawler_lib.storage.steps import Rewrite
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables.lake import Lake
from crawler_lib.versions.chains import TASKS_PER_CORE, gathered, stored_versions, to_compact
from crawler_lib.versions.task import make_patches, rewrite

_FILES_BEFORE = "files_before.json"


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
    folders = {file.rpartition("/")[0] for file in patches_for}
    store.put(work.key(_FILES_BEFORE), {folder: store.keys(folder) for folder in folders})
    tasks = spark.parallelize(list(patches_for.items()), min(len(patches_for), TASKS_PER_CORE * lake.cores) or 1)
    return tasks.map(partial(rewrite, store)).collect()


def delete_replaced(store: Store, rewrites: Sequence[Rewrite]) -> None:
    """Free the room at once, unless a query or an export may still read the old files. Then a later vacuum does."""
    if not _is_read(store):
        store.delete_all(one.old.key for one in rewrites)


def _is_read(store: Store) -> bool:
    return store.may_have_readers("pages") or lease.is_held(store, CURATION.lease)


def _delete_abandoned(work: Workspace) -> None:
    """Delete what a try that was killed has written."""
    store = work.store
    for folder, earlier in (store.get(work.key(_FILES_BEFORE)) or {}).items():
        store.keep_only(folder, set(earlier))
