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
COSTLY_COLUMNS = {"text", "tokens", "copies"}  # they are worked out only for a condition that names them
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_OF_THE_SYSTEM = ("08", "5", "KD", "XX")  # classes of SQLSTATE


def check_best_by(pages: DataFrame, labels: DataFrame, best_by: str, scores: Collection[str]) -> None:
    """Refuse an expression that cannot run, or by which nothing can be sorted."""
    with explaining_mistakes(best_by, scores, "best_by"):
        _with_all_columns(pages, labels, scores).select(F.expr(best_by).alias("merit")).orderBy("merit")


def check_where(pages: DataFrame, labels: DataFrame, where: str, scores: Collection[str], has_tokenizer: bool) -> None:
    """Refuse a condition that cannot run. Spark only analyses it, and reads no row."""
    if not has_tokenizer and names_in(where, {"tokens"} - {*scores}):
        raise InputError(f"Bad value for where ({where!r}): it names tokens, so give --tokenizer too.")
    check_condition(_with_all_columns(pages, labels, scores), where, scores, "where")


def check_condition(rows: DataFrame, condition: str, scores: Collection[str], option: str) -> None:
    with explaining_mistakes(condition, scores, option):
        if not isinstance(rows.select(F.expr(condition)).schema[0].dataType, BooleanType):
            raise InputError(f'Bad value for {option} ({condition!r}): give a condition, such as "words > 100".')
        rows.where(F.expr(condition))


def names_in(where: str | None, names: Collection[str]) -> list[str]:
    """Those of the names that the condition has outside its strings."""
    words = set(re.findall(r"\w+", _STRING.sub(" ", where or "").lower()))
    return [name for name in names if name.lower() in words]


@contextmanager
def explaining_mistakes(where: str | None, scores: Collection[str], option: str = "where") -> Iterator[None]:
    """Spark's own conditions, such as a cast that fails, are the mistakes of a query. Faults of the system are not."""
    try:
        with _without_java_traces():
            yield
    except (PySparkException, Py4JJavaError) as error:
        if not where or not (cause := _mistake_in(error)):
            raise
        names = ", ".join([*FILTER_COLUMNS, *sorted(COSTLY_COLUMNS), *scores])
        raise InputError(
            f"Bad value for {option} ({where!r}): {cause}. It can name {names}, as in \"metadata['source'] = 'news'\"."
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


def passing(labelled: DataFrame, where: str, scores: Collection[str]) -> DataFrame:
    """The keys of the pages that meet the condition."""
    return nameable(labelled, scores).where(F.expr(where)).select(*KEY)


def _with_all_columns(pages: DataFrame, labels: DataFrame, scores: Collection[str]) -> DataFrame:
    costly = {"text": F.lit(""), "tokens": F.lit(0), "copies": F.lit(1)}
    return nameable(pages.join(labels, "text_hash", "left").withColumns(costly), scores).drop(*KEY)


def nameable(labelled: DataFrame, scores: Collection[str]) -> DataFrame:
    """The pages' keys, and the columns that a user's SQL can name."""
    costly = COSTLY_COLUMNS.intersection(labelled.columns).difference(scores)
    return labelled.select(
        *KEY, *FILTER_COLUMNS, *costly, *(F.try_element_at("scores", F.lit(name)).alias(name) for name in scores)
    )
