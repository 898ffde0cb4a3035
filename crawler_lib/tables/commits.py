"""Commits that need no JVM."""

import json
import time
from collections.abc import Sequence

from deltalake import write_deltalake
from deltalake.transaction import AddAction, RemoveAction

from crawler_lib.records.arrow import to_table
from crawler_lib.records.rows import Round
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.queries import data_files


def replace_round(store: Store, name: str, round_number: int, files: Sequence[DataFile]) -> None:
    """Makes these files, which already lie in the table's folder, the whole of a round's partition.

    A path is never removed and added in one commit: Spark would lose its rows in silence.
    """
    current = {file.key: file for file in data_files(store, name, round_number)}
    wanted = {file.key: file for file in files}
    now_ms, partition = int(time.time() * 1000), {"round": str(round_number)}
    actions: list[AddAction | RemoveAction] = [
        AddAction(
            key.removeprefix(f"{name}/"), file.size, partition, now_ms, True, json.dumps({"numRecords": file.rows})
        )
        for key, file in wanted.items()
        if key not in current
    ]
    actions += [
        RemoveAction(key.removeprefix(f"{name}/"), True, now_ms, file.size, {**partition})
        for key, file in current.items()
        if key not in wanted
    ]
    if actions:
        table = open_delta(store, name)
        table.create_write_transaction(actions, "append", table.schema(), partition_by=["round"])


def append_round(store: Store, finished: Round) -> None:
    """The commit point: with this row the round is over, and the next one has the next number."""
    write_deltalake(open_delta(store, "rounds"), to_table(Round, [finished]), mode="append")
