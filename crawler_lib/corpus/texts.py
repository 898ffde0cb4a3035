"""Joins rows with their texts, for the tasks that label or score them."""

from pyspark.sql import DataFrame

from crawler_lib.tables.columns import semi_join
from crawler_lib.tables.lake import Lake

TEXTS_PER_TASK = 50_000


def with_texts(lake: Lake, texts: DataFrame, rows: DataFrame, count: int) -> DataFrame:
    """`rows` with their texts, in tasks of an even size."""
    tasks = max(count // TEXTS_PER_TASK, lake.cores if count > 1_000 else 1)
    wanted = semi_join(texts, rows.select("text_hash"), count).repartition(tasks, "text_hash")
    return wanted.join(rows.hint("shuffle_hash"), "text_hash", "inner")
