"""From format 2 to 3. No table is rewritten: it upgrades the settings, and readies a round that was left open."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from crawler_lib.records.arrow import from_table
from crawler_lib.records.rows import FrontierRow, Key
from crawler_lib.records.work import StagedUrl
from crawler_lib.storage import steps
from crawler_lib.storage.parquet import read_records, read_table, write_records
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace, workspaces
from crawler_lib.tables.migrations.stored_settings import upgrade_settings
from crawler_lib.tables.queries import select

KEYS_AT_ONCE = 10_000
_WAY = ("depth", "status", "reason", "found_via", "found_on", "seed_key", "kind")


@dataclass(slots=True)
class _Format2Row(StagedUrl):
    """If it is `only_linked`, only some of its columns were meant to replace the stored row's."""

    only_linked: bool = False
    shortened: bool = False


def migrate(store: Store, on_progress: Callable[[str], None]) -> None:
    upgrade_settings(store)
    for work in workspaces(store):
        on_progress(f"Readying round {work.round}, which is open.")
        for table in ("pages", "documents"):  # a driver of format 1 left no such mark before it committed to them
            if not store.exists(work.key(f"tried/{table}")):
                store.put(work.key(f"tried/{table}"), True)
        for key in _staged_files(work):
            _make_rows_whole(store, key)


def _staged_files(work: Workspace) -> list[str]:
    """Those that are still to be merged."""
    merged_by = {steps.INBOX: steps.INBOX_MERGE, steps.STAGE: steps.MERGE, steps.STAGE_DECIDED: steps.MERGE}
    results = (work.result(step) for step, merge in merged_by.items() if not work.is_done(merge))
    return [key for staged in results if staged for key in staged.frontier]


def _make_rows_whole(store: Store, key: str) -> None:
    columns = read_table(store, key, ["key_hi", "only_linked"])
    if "only_linked" not in columns.column_names:
        return
    linked = columns.filter(columns["only_linked"])["key_hi"].to_pylist()
    stored: dict[Key, FrontierRow] = {}
    for start in range(0, len(linked), KEYS_AT_ONCE):
        keys = ", ".join(map(str, linked[start : start + KEYS_AT_ONCE]))
        rows = from_table(FrontierRow, select(store, f"select * from $frontier where key_hi in ({keys})"))
        stored |= {row.key: row for row in rows}
    if linked:
        staged = read_records(store, key, _Format2Row)
        write_records(
            store, key, StagedUrl, (_whole(row, stored[row.key]) if row.only_linked else row for row in staged)
        )


def _whole(new: _Format2Row, old: FrontierRow) -> StagedUrl:
    row = replace(StagedUrl.of(old, old), modified_at=new.modified_at, scheduled_at=new.scheduled_at)
    if new.shortened or new.status != old.status or new.kind != old.kind:
        row = replace(row, **{name: getattr(new, name) for name in _WAY})
        row.score = old.score if old.score < 0 else new.score
        row.final_url = old.final_url if new.status == old.status else None
    return row
