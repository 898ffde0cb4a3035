"""Which hosts the settings `block` and `block_file` deny. A name covers its subdomains."""

from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.settings.model import Settings
from crawler_lib.storage.control import BLOCK_LIST
from crawler_lib.tables.columns import host_suffixes
from crawler_lib.tables.lake import Lake
from crawler_lib.web.forgotten import forgotten


def blocked_names(lake: Lake, settings: Settings) -> DataFrame | None:
    """The column `name`, with the domains that were erased. None if nothing is blocked."""
    lists = []
    if names := [*settings.block, *forgotten(settings.forgotten).domains]:
        lists.append(lake.spark.range(1).select(F.explode(F.lit(names)).alias("name")))
    if settings.block_file:
        lists.append(lake.spark.read.schema("name string").parquet(lake.store.spark_uri(BLOCK_LIST)))
    return reduce(DataFrame.union, lists) if lists else None


def blocked_hosts(rows: DataFrame, names: DataFrame) -> DataFrame:
    """The distinct `host` of those rows that the names cover."""
    suffixes = rows.select("host").distinct().select("host", F.explode(host_suffixes()).alias("name"))
    return names.join(F.broadcast(suffixes), "name", "inner").select("host").distinct()
