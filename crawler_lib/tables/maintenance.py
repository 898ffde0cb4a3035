"""Compacts and vacuums one table, on the engine that suits its size."""

import threading

from crawler_lib.tables.catalog import TABLES, open_delta
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.retention import hours_to_keep, vacuum_plain_table

# Without these, Spark goes by the table's week in place of the hours that it is given. We know who reads the tables.
_BY_OUR_HOURS = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    "spark.databricks.delta.vacuum.retentionWindowIgnore.enabled": "false",
}
_ONE_AT_A_TIME = threading.Lock()  # since those options are the whole session's


def compact(lake: Lake, name: str) -> None:
    """Rewrites only files that are small, or mostly deleted."""
    with lake.store.syncing(name):
        if lake.small_files(name) is None:
            lake.delta(name).optimize().executeCompaction()
        else:
            open_delta(lake.store, name).optimize.compact()


def vacuum(lake: Lake, name: str) -> None:
    """Delete the files that left the table hours before any running side job began, and those of failed writes."""
    # Only a full vacuum finds files that the log has forgotten, and `deltalake`'s would take deletion vectors too.
    if TABLES[name].deletion_vectors and any(
        file.endswith(".bin") or "." not in file for file in _beside_log(lake, name)
    ):
        with _ONE_AT_A_TIME, lake.configured(_BY_OUR_HOURS):
            lake.delta(name).vacuum(hours_to_keep(lake.store))
    else:
        vacuum_plain_table(lake.store, name)


def _beside_log(lake: Lake, name: str) -> list[str]:
    return [file for file in lake.store.names(name) if file != "_delta_log"]
