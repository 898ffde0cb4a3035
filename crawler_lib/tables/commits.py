"""Commits that need no JVM."""

import json
import time
from collections.abc import Sequence

from deltalake import write_deltalake
from deltalake.transaction import AddAction, RemoveAction

from crawler_lib.records.arrow import to_table
from crawler_lib.records.rounds import Round
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.queries import data_files


def replace_round(store: Store, name: str, round_number: int, files: Sequence[DataFile]) -> None:
    """Makes these files, which already lie in the table's folder, the whole of a round's partition."""
    wanted = {file.key for file in files}
    swap_files(store, name, [file for file in data_files(store, name, round_number) if file.key not in wanted], files)


def swap_files(store: Store, name: str, old: Sequence[DataFile], new: Sequence[DataFile]) -> None:
    """Remove and add files in one commit, skipping what is done. Removing and adding one path would lose its rows."""
    if not (old or new):
        return
    current, now_ms = {file.key for file in data_files(store, name)}, int(time.time() * 1000)

    def place(file: DataFile) -> tuple[str, dict[str, str | None]]:
        path = file.key.removeprefix(f"{name}/")
        return path, {"round": path.partition("/")[0].removeprefix("round=")} if "/" in path else {}

    actions: list[AddAction | RemoveAction] = []
    for file in new:
        if file.key not in current:
            path, partition = place(file)
            actions.append(AddAction(path, file.size, partition, now_ms, True, json.dumps({"numRecords": file.rows})))
    for file in old:
        if file.key in current:
            path, partition = place(file)
            actions.append(RemoveAction(path, True, now_ms, file.size, partition))
    if actions:
        table = open_delta(store, name)
        with store.syncing(name):
            table.create_write_transaction(
                actions, "append", table.schema(), table.metadata().partition_columns or None
            )


def append_round(store: Store, finished: Round) -> None:
    """Append the round's row. This is the commit point: the round is over, and the next has the next number."""
    with store.syncing("rounds"):
        write_deltalake(open_delta(store, "rounds"), to_table(Round, [finished]), mode="append")
