"""Expressions that several transformations share."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from crawler_lib.records.arrow import schema_of
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow

KEY = ["key_hi", "key_lo"]
FRONTIER_COLUMNS: list[str] = schema_of(FrontierRow).names
HOST_COLUMNS: list[str] = schema_of(Host).names
MAX_BROADCAST_ROWS = 2_000_000
MAX_BROADCAST_HASHES = 20_000_000
QUANTILE_ERROR = 1e-4


def struct_of(names: Sequence[str], *expressions: str) -> Column:
    """`F.struct` as one expression. `F.struct` itself calls the JVM several times for each name."""
    return F.expr(f"struct({', '.join([*(f'`{name}`' for name in names), *expressions])})")


def only(rows: DataFrame, names: Sequence[str]) -> DataFrame:
    """`select` as one expression, which saves calls to the JVM."""
    return rows.select(struct_of(names).alias("row")).select("row.*")


def instant(epoch_s: float) -> Column:
    return F.timestamp_seconds(F.lit(epoch_s))


def without_scheme(url: Column | str) -> Column:
    """A URL without its scheme, which is what its key is made of."""
    return F.regexp_replace(url, "^https?://", "")


def host_suffixes() -> Column:
    """The suffixes of `host`: for www.example.org, that and example.org and org."""
    labels = F.size(F.split("host", r"\."))
    return F.transform(
        F.sequence(F.lit(1), labels),
        lambda count: F.call_function("substring_index", F.col("host"), F.lit("."), -count),
    )


def is_revisit() -> Column:
    return F.col("scheduled_at").isNotNull()


def with_tie_break(score: Column) -> Column:
    """A score with a tiny offset from the key, so that a threshold can divide URLs of equal score."""
    return score * (1 + F.col("key_hi") * 1e-28)


def where_true(condition: Column, values: dict[str, Column]) -> dict[str, Column]:
    """Columns for `withColumns` that set these values where the condition holds, and leave other rows alone."""
    return {name: F.when(condition, value).otherwise(F.col(name)) for name, value in values.items()}


def semi_join(table: DataFrame, keys: DataFrame, most_keys: int) -> DataFrame:
    """The rows of a large table that have these keys. While the keys are few, the table is scanned and not shuffled."""
    return table.join(F.broadcast(keys) if most_keys <= MAX_BROADCAST_ROWS else keys, keys.columns, "left_semi")


def semi_join_prefiltered(table: DataFrame, keys: DataFrame, most_keys: int) -> DataFrame:
    """`semi_join` for a table such as `texts`, which no bucket narrows. Keys too many to send go as hashes."""
    if MAX_BROADCAST_ROWS < most_keys <= MAX_BROADCAST_HASHES:
        hashes = F.broadcast(keys.select(F.xxhash64(*keys.columns).alias("hash")))
        table = table.join(hashes, F.xxhash64(*keys.columns) == F.col("hash"), "left_semi")
    return semi_join(table, keys, most_keys)
