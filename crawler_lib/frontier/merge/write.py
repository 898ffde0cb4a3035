"""Merges staged changes into `frontier`, `hosts`, and the small tables beside them."""

from functools import partial

from crawler_lib.frontier.buckets import update_pending
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.rows import Entry
from crawler_lib.records.vocabulary import Status
from crawler_lib.records.work import Change
from crawler_lib.storage.steps import Changes
from crawler_lib.tables import merges
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.parallel import run_in_parallel

_ENTRY = merges.from_source(schema_of(Entry).names)
_WAY = ("depth", "status", "reason", "found_via", "found_on", "seed_key", "kind", "modified_at", "scheduled_at")
_SHORTER_WAY = merges.from_source(_WAY) | {
    "score": "case when old.score < 0 then old.score else new.score end",  # a postponed URL stays postponed
    "final_url": "case when new.status = old.status then old.final_url end",  # one that is queued again starts anew
}
_FRONTIER = merges.Merge(
    table="frontier",
    source=Change,
    key=("key_hi", "key_lo"),
    insert=_ENTRY,
    updates=(
        ("new.only_linked and (new.shortened or new.status != old.status or new.kind != old.kind)", _SHORTER_WAY),
        ("new.only_linked", merges.from_source(["modified_at", "scheduled_at"])),
        (None, _ENTRY),
    ),
    delete=f"new.status = '{Status.DELETED}'",
    is_known="old_status is not null",
)
_HOSTS = merges.upsert("hosts", "host")
_REMOVALS = merges.insert_only("removals", "key_hi", "key_lo", "round")
_REPLACEMENTS = merges.insert_only("replacements", "key_hi", "key_lo", "round", "document_round")


_SEED_METADATA = merges.upsert("seed_metadata", "key_hi", "key_lo")
_IMPORTS = merges.insert_only("imports", "fingerprint", "round")
_SITE_FILES = merges.insert_only("site_files", "url", "fetched_at")


def merge_changes(lake: Lake, changes: Changes, round_number: int) -> None:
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
