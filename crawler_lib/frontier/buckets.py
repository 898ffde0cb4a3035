"""Has a large crawl's rounds take the frontier one bucket at a time, so that a round costs what it fetches.

The buckets go round all the domains in turn, and each is as wide as it takes to fill the slots. They are right whatever
the layout of the files. Sorting the files by domain is what makes them quick to read. They are not
partitions, so that they can have any width.
"""

import math

import pyarrow.compute as pc
from pyspark.sql import DataFrame, DataFrameWriter
from pyspark.sql import functions as F

from crawler_lib.logs import log
from crawler_lib.records.bucket import EVERYTHING, Bucket
from crawler_lib.records.rows import PendingLink
from crawler_lib.records.vocabulary import Layer, Status
from crawler_lib.storage.parquet import describe, rows_in
from crawler_lib.storage.steps import StagedFiles
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import add_actions, data_files

CHOICE = 2  # a bucket has this many times the domains that a round takes, so that priorities still count
LEAST_ROWS_PER_FILE = 50_000
MOST_LAYERS = 12  # files that overlap at one domain
_STATISTICS = {"delta.dataSkippingStatsColumns": "key_hi,domain"}


def next_bucket(due: DataFrame, after: str, hosts_per_round: int) -> Bucket:
    """The bucket that begins `after` a domain. It is everything while the `due` hosts are few."""
    domains = due.select("domain").distinct().orderBy(F.col("domain") <= after, "domain")
    last_two = domains.offset(CHOICE * hosts_per_round - 1).limit(2).collect()
    return Bucket(after, last_two[0].domain if len(last_two) == 2 else after)


def update_pending(lake: Lake, changes: StagedFiles, round_number: int) -> None:
    """Take the links that `changes` has merged out of `pending`, and add those that it left."""
    if changes.pending is None:
        return
    store = lake.store
    rows = rows_in(describe(lake.store, changes.pending))
    with store.syncing("pending"):
        if data_files(store, "pending"):  # this round's own are there if it is repeated
            lake.delta("pending").delete(f"{changes.bucket.condition()} or round = {round_number}")
        if rows:
            links = lake.read(PendingLink, changes.pending).withColumn("round", F.lit(round_number).cast("long"))
            links = links.fillna({"status": Status.QUEUED, "attempts": 0, "duplicate": False, "layer": Layer.BASE})
            _by_domain(links, rows).mode("append").save(store.spark_uri("pending"))


def sort_frontier(lake: Lake, bucket: Bucket) -> None:
    """Write the frontier anew by domain if it is not sorted, or only this bucket if its rounds have left many files."""
    store = lake.store
    files = add_actions(open_delta(store, "frontier"))
    total = pc.sum(files["num_records"]).as_py() or 0
    covering = files
    if "min.domain" in files.column_names:
        covers = (pc.field("min.domain") < bucket.last) & (pc.field("max.domain") > bucket.last)
        covering = files.filter(covers | pc.field("min.domain").is_null())
    is_unsorted = (pc.sum(covering["num_records"]).as_py() or 0) > max(total / 4, 2 * total / files_for(total))
    if not is_unsorted and covering.num_rows <= MOST_LAYERS:
        return
    log.info("Sorting %s by domain.", "the frontier" if is_unsorted else "the last round's bucket")
    with store.syncing("frontier"):
        # Only now, since the statistics put names of domains in the table's log.
        if not _STATISTICS.items() <= (table := open_delta(store, "frontier")).metadata().configuration.items():
            table.alter.set_table_properties(_STATISTICS)
            is_unsorted = True
        condition = (EVERYTHING if is_unsorted else bucket).condition()
        rows = lake.table("frontier").where(condition)
        options = {} if is_unsorted else {"replaceWhere": condition}
        _by_domain(rows, rows.count()).mode("overwrite").options(**options).save(store.spark_uri("frontier"))


def _by_domain(rows: DataFrame, count: int) -> DataFrameWriter:
    return rows.repartitionByRange(files_for(count), "domain").sortWithinPartitions("domain").write.format("delta")


def files_for(rows: int) -> int:
    """Files grow with the table, as the buckets do. 20 million rows make about 100, and 50 billion under 6,000."""
    return max(min(rows // LEAST_ROWS_PER_FILE, math.isqrt(rows) // 40), 1)
