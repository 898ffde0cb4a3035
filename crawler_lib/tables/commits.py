"""Commits that need no JVM."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any

from deltalake import CommitProperties, write_deltalake
from deltalake.transaction import AddAction, RemoveAction

from crawler_lib.records.arrow import to_table
from crawler_lib.records.rounds import Round
from crawler_lib.storage.parquet import DataFile, keys_of
from crawler_lib.storage.steps import Rewrite
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import latest_version, open_delta
from crawler_lib.tables.queries import data_files

# A commit that was held up until its driver lost the lease must fail, and not follow those of the next driver.
_NEXT_VERSION_ONLY = CommitProperties(max_commit_retries=0)


def replace_round(store: Store, name: str, round_number: int, files: Sequence[DataFile]) -> None:
    """Makes these files, which already lie in the table's folder, the whole of a round's partition."""
    stored = data_files(store, name, [round_number])
    wanted = {file.key for file in files}
    _commit(store, name, [file for file in stored if file.key not in wanted], _not_among(files, stored))


def append_files(store: Store, name: str, files: Sequence[DataFile]) -> None:
    """Add files that the table is known to lack, in a time that does not depend on its size.

    It writes the commit itself, since `deltalake` loads the list of all files first. Upkeep makes the checkpoints.
    """
    if not files:
        return
    now_ms = int(time.time() * 1000)
    actions: list[dict[str, Any]] = [{"commitInfo": {"timestamp": now_ms, "operation": "WRITE", "isBlindAppend": True}}]
    for file in files:
        path, partition = _place(name, file)
        facts = {"size": file.size, "modificationTime": now_ms, "dataChange": True, "stats": _statistics(file)}
        actions.append({"add": {"path": path, "partitionValues": partition, **facts}})
    with store.writing(f"{name}/_delta_log/{latest_version(store, name) + 1:020}.json", replace=False) as draft:
        draft.write_text("".join(f"{json.dumps(action)}\n" for action in actions))


def swap_files(store: Store, name: str, old: Sequence[DataFile], new: Sequence[DataFile]) -> None:
    """Remove and add files in one commit, skipping what is done. Removing and adding one path would lose its rows."""
    if old or new:
        current = {file.key: file for file in data_files(store, name)}
        _commit(store, name, [file for file in old if file.key in current], _not_among(new, current.values()))


def swap_rewrites(store: Store, name: str, rewrites: Sequence[Rewrite]) -> None:
    """Commit those of the rewritten files that are this table's."""
    own = [one for one in rewrites if one.old.key.startswith(f"{name}/")]
    swap_files(store, name, [one.old for one in own], [one.new for one in own if one.new])


def append_round(store: Store, finished: Round) -> None:
    """Append the round's row. This is the commit point: the round is over, and the next has the next number."""
    with store.syncing("rounds"):
        write_deltalake(
            open_delta(store, "rounds"),
            to_table(Round, [finished]),
            mode="append",
            commit_properties=_NEXT_VERSION_ONLY,
        )


def _not_among(files: Iterable[DataFile], others: Iterable[DataFile]) -> list[DataFile]:
    keys = set(keys_of(others))
    return [file for file in files if file.key not in keys]


def _commit(store: Store, name: str, old: Sequence[DataFile], new: Sequence[DataFile]) -> None:
    now_ms = int(time.time() * 1000)
    actions = list[AddAction | RemoveAction]()
    for file in new:
        path, partition = _place(name, file)
        actions.append(AddAction(path, file.size, partition, now_ms, True, _statistics(file)))
    for file in old:
        path, partition = _place(name, file)
        actions.append(RemoveAction(path, True, now_ms, file.size, partition))
    if actions:
        table = open_delta(store, name)
        with store.syncing(name):
            table.create_write_transaction(
                actions,
                "append",
                table.schema(),
                table.metadata().partition_columns or None,
                commit_properties=_NEXT_VERSION_ONLY,
            )


def _place(name: str, file: DataFile) -> tuple[str, dict[str, str | None]]:
    """A file's path in its table, and its partition."""
    path = file.key.removeprefix(f"{name}/")
    return path, {"round": path.partition("/")[0].removeprefix("round=")} if "/" in path else {}


def _statistics(file: DataFile) -> str:
    return json.dumps({"numRecords": file.rows})
