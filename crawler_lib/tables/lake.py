"""A crawl's tables and staged files, as Spark reads and merges them."""

from collections.abc import Sequence

from delta.tables import DeltaMergeBuilder, DeltaTable
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from crawler_lib.records.arrow import schema_of
from crawler_lib.records.rows import Entry
from crawler_lib.storage.store import Store

KEY = ["key_hi", "key_lo"]


def spark_schema(record: type) -> StructType:
    return from_arrow_schema(schema_of(record))


class Lake:
    def __init__(self, spark: SparkSession, store: Store) -> None:
        self.spark, self.store = spark, store

    @property
    def cores(self) -> int:
        return self.spark.sparkContext.defaultParallelism

    def table(self, name: str) -> DataFrame:
        return self.spark.read.format("delta").load(self.store.uri(name))

    def read(self, record: type, keys: Sequence[str]) -> DataFrame:
        """Plain Parquet files, or folders of them. No keys give an empty frame."""
        return self.spark.read.schema(spark_schema(record)).parquet(*map(self.store.uri, keys))

    def stage(self, frame: DataFrame, key: str, partition_by: str | None = None) -> None:
        frame.write.parquet(self.store.uri(key), mode="overwrite", partitionBy=partition_by)

    def append(self, name: str, rows: DataFrame) -> None:
        rows.write.format("delta").mode("append").save(self.store.uri(name))

    def merge_frontier(self, changes: DataFrame) -> None:
        """A change is a whole row, except for a known URL that was only found by a shorter way."""
        whole: dict[str, str | Column] = {name: f"new.{name}" for name in schema_of(Entry).names}
        shorter_way = {name: whole[name] for name in ("depth", "status", "reason", "found_via", "found_on")}
        shorter_way["score"] = F.when(F.col("old.score") < 0, F.col("old.score")).otherwise(F.col("new.score"))
        merge = self._merge("frontier", changes, KEY)
        merge = merge.whenMatchedUpdate(F.col("new.only_linked"), shorter_way).whenMatchedUpdate(set=whole)
        merge.whenNotMatchedInsert(values=whole).execute()

    def merge_hosts(self, hosts: DataFrame) -> None:
        self._merge("hosts", hosts, ["host"]).whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()

    def insert_texts(self, texts: DataFrame) -> None:
        self._merge("texts", texts.dropDuplicates(["text_hash"]), ["text_hash"]).whenNotMatchedInsertAll().execute()

    def delta(self, name: str) -> DeltaTable:
        return DeltaTable.forPath(self.spark, self.store.uri(name))

    def _merge(self, name: str, source: DataFrame, key: list[str]) -> DeltaMergeBuilder:
        same_key = " and ".join(f"old.{column} = new.{column}" for column in key)
        return self.delta(name).alias("old").merge(source.alias("new"), same_key)
