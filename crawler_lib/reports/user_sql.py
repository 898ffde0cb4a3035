"""`lakecrawl sql`: a user's query over the tables and views, run by DataFusion with no JVM."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from deltalake import QueryBuilder
from deltalake.exceptions import DeltaError

from crawler_lib.errors import InputError
from crawler_lib.reports.views import HISTORY_VIEWS, STORED, VIEWS, check_rounds, query_for
from crawler_lib.storage.store import Store
from crawler_lib.tables.published import published
from crawler_lib.tables.queries import register
from crawler_lib.tables.sql import for_deltalake, tables_in

NAMES = (*VIEWS, *HISTORY_VIEWS, *STORED)
_PUBLISHED = "published_"
_STRING_OR_COMMENT = re.compile(r"""("[^"]*")|'[^']*'|--.*|/\*(?s:.*?)\*/""")  # a quoted name is neither
_DESCRIBE = re.compile(r"(?:\s|--[^\r\n]*\n)*+desc(?:ribe)?\s+\w+(?:[\s;]|--[^\r\n]*+)*+", re.IGNORECASE)
_ONLY_READ = 'Queries only read. Give one SELECT, such as "select url from corpus", or "describe corpus".'
_NO_SUCH_TABLE = re.compile(r"table 'datafusion\.public\.(.*)' not found")
_NOT_THE_QUERYS_FAULT = re.compile(r"object store|parquet error|io error", re.IGNORECASE)
_PREFIXES = re.compile(
    r"^(?:(?:Generic DeltaTable error|SQL error|Error during planning|External error): |C Data.*?: )+"
)


def names_in(query: str) -> list[str]:
    """The tables and views that a query may read."""
    words = set(re.findall(r"\w+", _STRING_OR_COMMENT.sub(r" \1", query).lower()))
    return [name for name in NAMES if name in words]


def run_query(store: Store, query: str, since: int | None = None, until: int | None = None) -> pa.RecordBatchReader:
    """Stream a query's result. Tables are as they are now, and views as the last finished round left them."""
    if not _DESCRIBE.fullmatch(query):
        _require_a_query(query)
    check_rounds(store, since, until)
    builder, names = QueryBuilder(), names_in(query)
    if (since, until) != (None, None) and not HISTORY_VIEWS.keys() & names:
        raise InputError(
            "Only changed_content and changed_links take --since and --until, and this query names neither. For the "
            "corpus, join it to changed_content by url, or use `lakecrawl export --since`."
        )
    views = {
        name: query_for(store, name, *(since, until) * (name in HISTORY_VIEWS)) for name in names if name not in STORED
    }
    versions = published(store).versions if views else {}
    for table in {table for view in views.values() for table in tables_in(view)}:
        register(builder, store, table, versions.get(table), _PUBLISHED)
    for name in names:
        if name in views:
            builder.execute(f"create view {name} as {for_deltalake(views[name], _PUBLISHED)}")
        else:
            register(builder, store, name)
    builder.execute("set datafusion.sql_parser.enable_ident_normalization = true")  # as Spark, it then ignores case
    with _explaining_mistakes():
        result = pa.RecordBatchReader.from_stream(builder.execute(query))
    if not result.schema.names:  # as of SELECT INTO
        raise InputError(_ONLY_READ)
    schema = pa.schema(map(_without_views, result.schema))

    def batches() -> Iterator[pa.RecordBatch]:
        with _explaining_mistakes():
            yield from (batch.cast(schema) for batch in result)

    return pa.RecordBatchReader.from_batches(schema, batches())


def _require_a_query(text: str) -> None:
    """Let DataFusion's parser decide: only a query can be the body of a view. No table is there, so nothing runs."""
    try:
        QueryBuilder().execute(f"create view checked as\n{text}")
    except DeltaError as error:
        if re.search(r"Expected: SELECT, VALUES|Query (?:INSERT|UPDATE|DELETE|MERGE)", str(error)):
            raise InputError(_ONLY_READ) from None
        if not _NO_SUCH_TABLE.match(_plain_message(error)):  # which comes only once the whole text is parsed
            with _explaining_mistakes():
                raise


@contextmanager
def _explaining_mistakes() -> Iterator[None]:
    try:
        yield
    except (DeltaError, pa.ArrowException) as error:
        message = _plain_message(error)
        if _NOT_THE_QUERYS_FAULT.search(message):
            raise
        message = re.sub(r"(?<=Line: )\d+", lambda line: str(max(int(line[0]) - 1, 1)), message)  # without the view's
        if missing := _NO_SUCH_TABLE.search(message):
            raise InputError(
                f"There is no table {missing[1]!r}. The views and tables are {', '.join(NAMES)}."
            ) from None
        raise InputError(f'The query failed: {message}. "describe NAME" lists the columns of a table.') from None


def _plain_message(error: Exception) -> str:
    return _PREFIXES.sub("", re.sub(r"\x1b\[\d+m", "", str(error)).strip())[:1_000].rstrip(".")


def _without_views(field: pa.Field) -> pa.Field:
    """Many of Arrow's functions, and of the libraries that read it, do not take DataFusion's string views."""
    plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    if pa.types.is_dictionary(field.type):
        return _without_views(field.with_type(field.type.value_type))
    return field.with_type(plain.get(field.type, field.type))
