"""A crawl's tables and staged files, as Spark reads them.

Spark's Delta reader spends about a second on a table's log, and a quarter more on each scan, whatever the size.
So a small table takes a short cut: `deltalake` lists its files, and Spark reads them as plain Parquet.
"""

from collections.abc import Sequence

from delta.tables import DeltaTable
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from crawler_lib.records.arrow import schema_of
from crawler_lib.storage.store import Store
from crawler_lib.tables.catalog import TABLES
from crawler_lib.tables.queries import plain_files

SMALL_BYTES = 32 << 20


def spark_schema(record: type) -> StructType:
    return from_arrow_schema(schema_of(record))


class Lake:
    def __init__(self, spark: SparkSession, store: Store) -> None:
        self.spark, self.store, self.small_bytes = spark, store, SMALL_BYTES

    @property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def table(self, name: str) -> DataFrame:
        """The table as it changes."""
        return self.spark.read.format("delta").load(self.store.uri(name))

    def snapshot(self, name: str) -> DataFrame:
        """The table for one step of a round, during which nothing writes to it."""
        files = self.small_files(name)
        return self.table(name) if files is None else self.read(TABLES[name].record, files)

    def small_files(self, name: str) -> list[str] | None:
        """The files of a table that may take the short cut."""
        return None if TABLES[name].by_round else plain_files(self.store, name, self.small_bytes)

    def read(self, record: type, keys: Sequence[str]) -> DataFrame:
        """Plain Parquet files, or folders of them. No keys give an empty frame."""
        return self.spark.read.schema(spark_schema(record)).parquet(*map(self.store.uri, keys))

    def stage(self, frame: DataFrame, key: str, partition_by: str | None = None) -> None:
        frame.write.parquet(self.store.uri(key), mode="overwrite", partitionBy=partition_by)

    def delta(self, name: str) -> DeltaTable:
        return DeltaTable.forPath(self.spark, self.store.uri(name))
