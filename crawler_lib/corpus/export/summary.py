"""Sums up an export's rows for its manifest and its dataset card."""

from datetime import UTC, datetime
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from crawler_lib.storage.store import Store
from crawler_lib.tables import queries

MOST_HOSTS = 10_000
OTHERS = "(others)"
NO_LICENSE = "(none stated)"


class Totals(NamedTuple):
    """Rows or tokens, the largest first."""

    by_language: dict[str, int]
    by_host: dict[str, int]


class Span(NamedTuple):
    first_fetched: datetime
    last_fetched: datetime
    metadata_keys: list[str]


def span_of(chosen: DataFrame) -> Span:
    seconds, keys = F.unix_seconds("fetched_at"), F.array_distinct(F.flatten(F.collect_set(F.map_keys("metadata"))))
    first, last, names = chosen.agg(F.min(seconds), F.max(seconds), keys).collect()[0]
    return Span(datetime.fromtimestamp(first, UTC), datetime.fromtimestamp(last, UTC), sorted(names))


def rows_by_license(chosen: DataFrame) -> dict[str, int]:
    counts = chosen.groupBy(F.coalesce("license", F.lit(NO_LICENSE))).count().collect()
    return dict(sorted(map(tuple, counts), key=lambda pair: (-pair[1], pair[0])))


def common_crawl_sets(store: Store) -> list[str]:
    """Those that the names of the imported files show, such as CC-MAIN-2024-10."""
    name = "regexp_match(source, '(CC-MAIN-[0-9]{4}-[0-9]{2}|CC-NEWS)[^0-9]')[1]"
    return sorted(
        row["name"] for row in queries.rows(store, f"select distinct {name} as name from $imports") if row["name"]
    )


def totals_of(rows: DataFrame | None, measure: str) -> Totals:
    """Beyond the `MOST_HOSTS` largest hosts, the rest are counted as one."""
    if rows is None:
        return Totals({}, {})

    def largest(column: str) -> dict[str, int]:
        totals = rows.groupBy(column).agg(F.sum(F.expr(measure)).alias("total")).orderBy(F.desc("total"), column)
        return {row[0]: row[1] for row in totals.limit(MOST_HOSTS).collect()}

    by_language, by_host = largest("language"), largest("host")
    rest = sum(by_language.values()) - sum(by_host.values())
    return Totals(by_language, by_host | ({OTHERS: rest} if rest else {}))
