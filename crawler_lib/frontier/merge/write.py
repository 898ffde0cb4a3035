"""Merges staged changes into `frontier`, `hosts`, and the small tables beside them."""

from functools import partial

from crawler_lib.frontier.buckets import update_pending
from crawler_lib.records.vocabulary import Status
from crawler_lib.records.work import StagedUrl
from crawler_lib.storage.steps import StagedFiles
from crawler_lib.tables import merges
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.parallel import run_in_parallel

_FRONTIER = merges.upsert("frontier", "key_hi", "key_lo")._replace(
    source=StagedUrl, delete=f"new.status = '{Status.DELETED}'", is_known="old_status is not null"
)
_HOSTS = merges.upsert("hosts", "host")
_REMOVALS = merges.insert_only("removals", "key_hi", "key_lo", "round")
_REPLACEMENTS = merges.insert_only("replacements", "key_hi", "key_lo", "round", "document_round")


_SEED_METADATA = merges.upsert("seed_metadata", "key_hi", "key_lo")
_IMPORTS = merges.insert_only("imports", "fingerprint", "round")
_SITE_FILES = merges.insert_only("site_files", "url", "fetched_at")


def merge_changes(lake: Lake, changes: StagedFiles, round_number: int) -> None:
    run_in_parallel(
        partial(merges.run_merge, lake, _FRONTIER._replace(bucket=changes.bucket), changes.frontier),
        partial(update_pending, lake, changes, round_number),
        partial(merges.run_merge, lake, _HOSTS, changes.hosts),
        partial(merges.run_merge, lake, _REMOVALS, changes.removals),
        partial(merges.run_merge, lake, _REPLACEMENTS, changes.replacements),
        partial(merges.run_merge, lake, _SEED_METADATA, changes.seed_metadata),
        partial(merges.run_merge, lake, _IMPORTS, changes.imports),
        partial(merges.run_merge, lake, _SITE_FILES, changes.site_files),
    )
