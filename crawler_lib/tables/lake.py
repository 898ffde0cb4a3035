"""A crawl's tables and staged files, as Spark reads them.

Spark's Delta reader spends about a second on a table's log, and a quarter more on each scan, whatever the size.
So a small table takes a short cut: `deltalake` lists its files, and Spark reads them as plain Parquet.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import pyarrow as pa
from delta.tables import DeltaTable
from deltalake.exceptions import TableNotFoundError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import AtomicType, StructType

from crawler_lib.memory import give_back
from crawler_lib.records.arrow import schema_of
from crawler_lib.storage.batches import WRITTEN, read_batches, write_batches
from crawler_lib.storage.parquet import DataFile, describe, keys_of, rows_in, write_table
from crawler_lib.storage.store import Store
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.machine import task_slots
from crawler_lib.tables.queries import plain_files
from crawler_lib.tables.session import get_session
from crawler_lib.tables.sql import for_spark, tables_in

SMALL_BYTES = 32 << 20
SMALL_FILE_BYTES = 1 << 20
FEW_FILES = 8
TINY_ROWS = 30_000
# For so few rows, generating and compiling code takes far longer than running a query without it.
FOR_TINY_QUERIES = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.optimizer.disableHints": "true",  # a broadcast is a job of its own
    "spark.sql.maxSinglePartitionBytes": str(2**63 - 1),  # Spark's estimate of a join's size is far too high
}


# A session's batches suit long texts. With short rows, Python would spend its time on the batches themselves.
NARROW_ROWS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "4096",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(8 << 20),
}


# Under any other limit of bytes, Spark measures the whole batch after each row, which costs more than all else does.
UNMEASURED_ROWS = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "2048",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1),
}


def _has_short_rows(schema: StructType) -> bool:
    return all(isinstance(one.dataType, AtomicType) and one.name not in ("text", "body") for one in schema)


@cache
def spark_schema(record: type) -> StructType:
    return from_arrow_schema(schema_of(record))


class Lake:
    def __init__(self, spark: SparkSession, store: Store) -> None:
        self.spark = spark
        self.store = store
        self.small_bytes = SMALL_BYTES
        self.is_tiny = False

    @staticmethod
    def open(store: Store, *other_stores: Store) -> "Lake":
        """Start Spark if it is not running, with access to all these stores."""
        return Lake(get_session(store, *other_stores), store)

    @property
    def cores(self) -> int:
        return task_slots(self.spark)

    def give_back_memory(self) -> None:
        """Shrink the driver and its JVM after a merge, since they only wait while the next fetch needs the room."""
        give_back()
        pa.default_memory_pool().release_unused()
        self.spark._jvm.System.gc()  # type: ignore[union-attr]

    @contextmanager
    def tuned_for(self, new_rows: int) -> Iterator[None]:
        """If the frontier and `new_rows` are both tiny, run queries in one task and with no code generation."""
        was_tiny = self.is_tiny
        self.is_tiny = new_rows <= TINY_ROWS and plain_files(self.store, "frontier", self.small_bytes // 16) is not None
        try:
            with self.configured(FOR_TINY_QUERIES if self.is_tiny else {}):
                yield
        finally:
            self.is_tiny = was_tiny

    @contextmanager
    def configured(self, options: Mapping[str, str]) -> Iterator[None]:
        """Set options of the session, which may be the user's own, for the block alone."""
        # Spark knows Delta's options only once Delta has been used, and raises for an unknown one without a default.
        before = {name: self.spark.conf.get(name, None) for name in options}
        for name, value in options.items():
            self.spark.conf.set(name, value)
        try:
            yield
        finally:
            for name, earlier in before.items():
                if earlier is None:
                    self.spark.conf.unset(name)
                else:
                    self.spark.conf.set(name, earlier)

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

    def read_files(self, record: type, files: Sequence[DataFile], columns: Sequence[str] = ()) -> DataFrame:
        """Some or all columns of a round's files. Each slot leaves several, and in a short round they are small.

        Spark makes seven requests to S3 for such a file, so our own tasks read those, with one.
        """
        schema = schema_of(record)
        schema = pa.schema(map(schema.field, columns)) if columns else schema
        are_small = sum(file.size for file in files) < SMALL_FILE_BYTES * len(files)
        if not (self.store.is_remote and are_small and len(files) > FEW_FILES):
            return self._parquet(from_arrow_schema(schema), keys_of(files))
        numbers = self.spark.range(len(files), numPartitions=min(len(files) // FEW_FILES, self.cores))
        task = partial(read_batches, self.store, keys_of(files), schema)
        return self.narrowed(numbers).mapInArrow(task, from_arrow_schema(schema))

    def stage(self, frame: DataFrame, key: str, partition_by: str | None = None) -> list[DataFile]:
        """Make a frame's rows the whole of a folder of Parquet files. `partition_by` is a number or a boolean.

        The tasks write the files, since Spark's own writer renames each one, which on S3 copies it.
        """
        store = self.store
        with self.configured(UNMEASURED_ROWS if _has_short_rows(frame.schema) else NARROW_ROWS):
            written = frame.mapInArrow(partial(write_batches, store, key, partition_by), WRITTEN).collect()
        files = [DataFile(*row) for row in written]
        store.delete_all(store.keys_below(key) - {*keys_of(files)})  # of an earlier try, or of a task that ran twice
        if not files and not partition_by:  # so that the folder can be read
            write_table(store, f"{key}/empty.parquet", to_arrow_schema(frame.schema).empty_table())
        return files

    def staged(self, frame: DataFrame, key: str) -> DataFrame:
        """Write a frame to files and read it back, so that it is computed only once."""
        return self.read_staged(frame.schema, self.stage(frame, key))

    def read_staged(self, schema: StructType, files: Sequence[DataFile]) -> DataFrame:
        return self._parquet(schema, keys_of(files))

    def staged_rows(self, key: str) -> int:
        return rows_in(describe(self.store, self.store.keys(key)))

    def delta(self, name: str) -> DeltaTable:
        return DeltaTable.forPath(self.spark, self.store.spark_uri(name))

    def _parquet(self, schema: StructType, keys: Sequence[str], **options: str) -> DataFrame:
        """Read Parquet files with a schema. No keys give an empty frame, which Spark plans away."""
        frame = self.spark.read.schema(schema).options(**options).parquet(*map(self.store.spark_uri, keys))
        if not keys:
            return frame.limit(0)
        return self.narrowed(frame)

    def narrowed(self, frame: DataFrame) -> DataFrame:
        """In a tiny query, the frame as one partition. That needs no shuffle to be joined or grouped."""
        return frame.coalesce(1) if self.is_tiny else frame
