"""`export --where`: a condition in Spark SQL on a page's labels, scores and metadata."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, ArithmeticException, IllegalArgumentException, PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from crawler_lib.errors import InputError
from crawler_lib.records.curation import FILTER_COLUMNS
from crawler_lib.tables.columns import KEY

_CONDITION = re.compile(r"\[[A-Z_][A-Z_.0-9]+\] (?P<words>.{1,2000}?)\s*SQLSTATE: (?P<state>\w{5})", re.DOTALL)
_OF_THE_SYSTEM = ("08", "5", "KD", "XX")  # classes of SQLSTATE


def with_where(pages: DataFrame, labels: DataFrame, where: str | None, scores: Collection[str]) -> DataFrame:
    """Add `fails_where`. A page for which the condition is null fails, as in SQL."""
    if not where:
        return pages.withColumn("fails_where", F.lit(False))
    passing = _passing(pages.join(labels, "text_hash", "left"), where, scores).withColumn("passes", F.lit(True))
    return pages.join(passing, KEY, "left").withColumn("fails_where", F.col("passes").isNull()).drop("passes")


def check_where(pages: DataFrame, labels: DataFrame, where: str, scores: Collection[str]) -> None:
    """Refuse a condition that cannot run. Spark only analyses it, and reads no row."""
    with explaining_mistakes(where, scores):
        rows = _columns(pages.join(labels, "text_hash", "left"), scores).drop(*KEY)
        if not isinstance(rows.select(F.expr(where)).schema[0].dataType, BooleanType):
            raise InputError(f'Bad value for where ({where!r}): give a condition, such as "words > 100".')
        rows.where(F.expr(where))


def scores_in(where: str | None, scores: Collection[str]) -> list[str]:
    words = set(re.findall(r"\w+", (where or "").lower()))
    return [name for name in scores if name.lower() in words]


@contextmanager
def explaining_mistakes(where: str | None, scores: Collection[str]) -> Iterator[None]:
    """Spark's own conditions, such as a cast that fails, are the mistakes of a query. Faults of the system are not."""
    try:
        with _without_java_traces():
            yield
    except (PySparkException, Py4JJavaError) as error:
        if not where or not (cause := _mistake_in(error)):
            raise
        raise InputError(
            f"Bad value for where ({where!r}): {cause}. It can name {', '.join([*FILTER_COLUMNS, *scores])}, as in "
            "\"metadata['source'] = 'news'\"."
        ) from None


def _mistake_in(error: PySparkException | Py4JJavaError) -> str | None:
    if found := _CONDITION.search(str(error)):
        return None if found["state"].startswith(_OF_THE_SYSTEM) else " ".join(found["words"].split()).rstrip(".")[:500]
    is_mistake = isinstance(error, AnalysisException | IllegalArgumentException | ArithmeticException)
    return str(error).strip().splitlines()[0].rstrip(".")[:500] if is_mistake else None


@contextmanager
def _without_java_traces() -> Iterator[None]:
    """PySpark logs each such error with its whole Java stack, through a handler of its own."""
    loggers = [PySparkLogger.getLogger(f"{api}QueryContextLogger") for api in ("SQL", "DataFrame")]
    for logger in loggers:
        logger.disabled = True
    try:
        yield
    finally:
        for logger in loggers:
            logger.disabled = False


def _passing(labelled: DataFrame, where: str, scores: Collection[str]) -> DataFrame:
    return _columns(labelled, scores).where(F.expr(where)).select(*KEY)


def _columns(labelled: DataFrame, scores: Collection[str]) -> DataFrame:
    return labelled.select(
        *KEY, *FILTER_COLUMNS, *(F.try_element_at("scores", F.lit(name)).alias(name) for name in scores)
    )
