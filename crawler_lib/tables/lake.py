"""A crawl's tables and staged files, as Spark reads them.

Spark's Delta reader spends about a second on a table's log, and a quarter more on each scan, whatever the size.
So a small table takes a short cut: `deltalake` lists its files, and Spark reads them as plain Parquet.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from delta.tables import DeltaTable
from deltalake.exceptions import TableNotFoundError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from crawler_lib.records.arrow import schema_of
from crawler_lib.storage.batches import write_batches
from crawler_lib.storage.parquet import describe, rows_in, write_table
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.machine import task_slots
from crawler_lib.tables.queries import plain_files
from crawler_lib.tables.sql import for_spark, tables_in

SMALL_BYTES = 32 << 20
TINY_ROWS = 30_000
# For so few rows, generating and compiling code takes far longer than running a query without it.
FOR_TINY_QUERIES = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
}


@cache
def spark_schema(record: type) -> StructType:
    return from_arrow_schema(schema_of(record))


class Lake:
    def __init__(self, spark: SparkSession, store: Store) -> None:
        self.spark, self.store, self.small_bytes = spark, store, SMALL_BYTES

    @property
    def cores(self) -> int:
        return task_slots(self.spark)

    @contextmanager
    def tuned_for(self, new_rows: int) -> Iterator[None]:
        """Turn code generation off during the block, if the frontier and `new_rows` are both tiny."""
        limit = self.small_bytes // 16
        tiny = new_rows <= TINY_ROWS and plain_files(self.store, "frontier", limit) is not None
        with self.configured(FOR_TINY_QUERIES if tiny else {}):
            yield

    @contextmanager
    def configured(self, options: Mapping[str, str]) -> Iterator[None]:
        """Set options of the session, which may be the user's own, for the block alone."""
        before = {name: self.spark.conf.get(name) for name in options}
        for name, value in options.items():
            self.spark.conf.set(name, value)
        try:
            yield
        finally:
            for name, earlier in before.items():
                self.spark.conf.set(name, str(earlier))

    def table(self, name: str, version: int | None = None) -> DataFrame:
        """A table with today's columns, also if an older release wrote it. Without a version, it follows writes."""
        if not catalog.exists(self.store, name):
            return self.part_of(name, [])
        options = {} if version is None else {"versionAsOf": version}
        frame = self.spark.read.format("delta").options(**options).load(self.store.spark_uri(name))
        schema = from_arrow_schema(TABLES[name].schema)
        return frame if frame.schema.simpleString() == schema.simpleString() else frame.to(schema)

    def query(self, query: str, **frames: DataFrame) -> DataFrame:
        """Run a query in the SQL of `tables.sql`. A table that is not among `frames` is read as a snapshot."""
        sources: dict[str, Any] = {
            name: frames[name] if name in frames else self.snapshot(name) for name in tables_in(query)
        }
        return self.spark.sql(for_spark(query), **sources)

    def snapshot(self, name: str, version: int | None = None) -> DataFrame:
        """One version of a table. Without a number, nothing may write to the table while the frame is in use."""
        files = self.small_files(name, version)
        return self.table(name, version) if files is None else self.part_of(name, files)

    def part_of(self, name: str, files: Sequence[str]) -> DataFrame:
        """Files in a table's folder, committed or not, with the table's columns."""
        options = {"basePath": self.store.spark_uri(name)} if TABLES[name].by_round and files else {}
        return self._parquet(from_arrow_schema(TABLES[name].schema), files, **options)

    def small_files(self, name: str, version: int | None = None) -> list[str] | None:
        """A table's files if it is small enough to be read as plain Parquet, and otherwise None."""
        try:
            return plain_files(self.store, name, self.small_bytes, version)
        except TableNotFoundError:  # an older release had no such table
            return []

    def read(self, record: type, keys: Sequence[str]) -> DataFrame:
        """Plain Parquet files, or folders of them."""
        return self._parquet(spark_schema(record), keys)

    def stage(self, frame: DataFrame, key: str, partition_by: str | None = None) -> None:
        """Make a frame's rows the whole of a folder of Parquet files. `partition_by` is a number or a boolean."""
        store = self.store
        if store.renames:
            frame.write.parquet(store.spark_uri(key), mode="overwrite", partitionBy=partition_by)
            return
        if any(store.listing(key)):
            store.delete_folder(key)
        # Spark's own writer renames each file, which on S3 copies it.
        files = frame.mapInArrow(partial(write_batches, store, key, partition_by), "key string")
        written = [row.key for row in files.collect()]
        # A task that was run twice has left two files. Spark needs a file, or at least a folder, to read no rows from.
        store.delete_all(store.keys_below(key) - {*written})
        if not written and partition_by:
            store.put(f"{key}/_SUCCESS", True)
        elif not written:
            write_table(store, f"{key}/empty.parquet", to_arrow_schema(frame.schema).empty_table())

    def staged(self, frame: DataFrame, key: str) -> DataFrame:
        """Write a frame to files and read it back, so that it is computed only once."""
        self.stage(frame, key)
        return self._parquet(frame.schema, [key])

    def staged_rows(self, key: str) -> int:
        return rows_in(describe(self.store, self.store.keys(key)))

    def delta(self, name: str) -> DeltaTable:
        return DeltaTable.forPath(self.spark, self.store.spark_uri(name))

    def _parquet(self, schema: StructType, keys: Sequence[str], **options: str) -> DataFrame:
        """Read Parquet files with a schema. No keys give an empty frame, which Spark plans away."""
        frame = self.spark.read.schema(schema).options(**options).parquet(*map(self.store.spark_uri, keys))
        return frame if keys else frame.limit(0)
