"""The tables as the last finished round left them, which is what exports, side jobs and views read.

A round commits to its tables one by one, and then appends a row to `rounds` that names their versions.
"""

from collections.abc import Iterable
from typing import NamedTuple

from deltalake import DeltaTable

from crawler_lib.records.rounds import Round
from crawler_lib.storage import steps
from crawler_lib.storage.parquet import rows_in
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import ROUND_TABLES, TABLES, open_delta
from crawler_lib.tables.queries import data_files, last_round


class Published(NamedTuple):
    last: Round | None
    versions: dict[str, int]


def published(store: Store) -> Published:
    """The last finished round and its tables' versions. Raises if a table has lost a part of that."""
    last = last_round(store)
    check_logs(store, last)
    return Published(last, last.versions if last and last.versions else _unrecorded_versions(store, last))


def check_logs(store: Store, last: Round | None, tables: Iterable[str] = TABLES) -> None:
    """Raise if a table's log has an empty commit, ends too early, or disagrees with the round's count of texts."""
    recorded = (last and last.versions) or {}
    for name in tables:
        if empty := [key for key in store.empty_files(f"{name}/_delta_log") if key.endswith(".json")]:
            raise catalog.damaged(store, name, f"{empty[0]} is empty")
        if name in recorded and not store.exists(commit := f"{name}/_delta_log/{recorded[name]:020}.json"):
            raise catalog.damaged(store, name, f"{commit} is missing")
        if name == "texts" and last:
            stored = rows_in(data_files(store, name, version=recorded.get(name)))
            counted = last.totals.get(name, 0)
            if stored < counted and (recorded or not Workspace(store, last.round + 1).is_done(steps.OPEN)):
                raise catalog.damaged(
                    store, name, f"it has {stored:,} rows, and round {last.round} counted {counted:,}"
                )


def _unrecorded_versions(store: Store, last: Round | None) -> dict[str, int]:
    """The versions before the open round began, for a crawl with no round yet or with a last one of format 1."""
    tables = {name: open_delta(store, name) for name in ROUND_TABLES if catalog.exists(store, name)}
    if last is None:
        return dict.fromkeys(tables, 0)
    opening = Workspace(store, last.round + 1).result(steps.OPEN)
    if opening is None:
        return {name: table.version() for name, table in tables.items()}

    def version_before(table: DeltaTable) -> int:
        newest_first = list(table.history())
        earlier = (commit for commit in newest_first if commit["timestamp"] < opening.started_at * 1000)
        return int(next(earlier, newest_first[-1])["version"])

    return {name: version_before(table) for name, table in tables.items()}
