"""Records to Arrow and back. Schemas come from the records' annotations, so that each is declared once."""

import dataclasses
import types
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cache
from inspect import signature
from itertools import accumulate, chain, islice, starmap
from operator import attrgetter
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.records.rows import Instant

R = TypeVar("R")

TIMESTAMP = pa.timestamp("us", tz="UTC")
_SCALARS = {
    Instant: TIMESTAMP,
    date: pa.date32(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    str: pa.string(),
    bytes: pa.binary(),
}


@cache
def schema_of(record: Any) -> pa.Schema:
    return pa.schema([(name, _arrow_type(hint)) for name, hint in _hints(record).items()])


def to_table(record: type, rows: Sequence[Any]) -> pa.Table:
    return pa.Table.from_arrays(_columns(record, rows), schema=schema_of(record))


def from_table(record: type[R], table: pa.Table | pa.RecordBatch) -> Iterator[R]:
    """Read rows as records. A null or missing column gives the field's default, and other columns are ignored."""
    batches = table.to_batches() if isinstance(table, pa.Table) else [table]
    return chain.from_iterable(from_structs(record, batch.to_struct_array()) for batch in batches)


def from_structs(record: type[R], structs: pa.StructArray) -> list[R]:
    """Read a column of structs as records. A null gives None."""
    return _values(record, structs)


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table with this schema. Columns that it lacks, as when an older release wrote it, are null."""
    columns = [table[name] if name in table.column_names else pa.nulls(table.num_rows) for name in schema.names]
    return pa.table(columns, schema.names).cast(schema)


@cache
def _hints(record: Any) -> dict[str, Any]:
    def required(hint: Any) -> Any:
        return get_args(hint)[0] if get_origin(hint) in (Union, types.UnionType) else hint

    if get_origin(record) is Annotated:  # a plain tuple, and the names of its fields
        fields, *names = get_args(record)
        return dict(zip(names, map(required, get_args(fields)), strict=True))
    hints = get_type_hints(record, include_extras=True)
    return {name: required(hints[name]) for name in signature(record).parameters}


@cache
def _arrow_type(hint: Any) -> pa.DataType:
    if get_origin(hint) is list:
        return pa.list_(pa.field("element", _arrow_type(get_args(hint)[0])))
    if get_origin(hint) is dict:
        return pa.map_(*map(_arrow_type, get_args(hint)))
    return _SCALARS[hint] if hint in _SCALARS else pa.struct(schema_of(hint))


def _columns(record: type, rows: Sequence[Any]) -> list[pa.Array]:
    """It visits each row once. A pass for each column would fetch all the rows from memory again."""
    hints = _hints(record)
    values = map(attrgetter(*hints), rows)
    cells = list(chain.from_iterable(values) if len(hints) > 1 else values)
    return [_column(hint, cells[place :: len(hints)]) for place, hint in enumerate(hints.values())]


def _column(hint: Any, values: list[Any]) -> pa.Array:
    if values.count(None) == len(values):
        return pa.nulls(len(values), _arrow_type(hint))
    if hint == Instant:
        microseconds = pc.round(pc.multiply(pa.array(values, pa.float64()), 1e6))
        return microseconds.cast(pa.int64()).cast(TIMESTAMP)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return pa.StructArray.from_arrays(_columns(hint, values), fields=list(schema_of(hint)))
    if get_origin(hint) is list and dataclasses.is_dataclass(get_args(hint)[0]):
        offsets = pa.array(accumulate(map(len, values), initial=0), pa.int32())
        items = _column(get_args(hint)[0], list(chain.from_iterable(values)))
        return pa.ListArray.from_arrays(offsets, items, _arrow_type(hint))
    try:
        return pa.array(values, _arrow_type(hint))
    except UnicodeEncodeError:
        return pa.array(_without_surrogates(values), _arrow_type(hint))


def _without_surrogates(value: Any) -> Any:
    """The value with U+FFFD for each lone surrogate. An escape in a page can give one, and UTF-8 cannot hold it."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return dict(map(_without_surrogates, value.items()))
    return tuple(map(_without_surrogates, value)) if isinstance(value, list | tuple) else value


def _values(hint: Any, column: pa.Array) -> list[Any]:
    """A column's values in Python. It converts whole columns, which is several times faster than going by rows."""
    if column.null_count == len(column):
        return [None] * len(column)
    values: list[Any]
    if hint == Instant:
        microseconds = column.cast(TIMESTAMP, safe=False).cast(pa.int64())
        values = pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6).to_pylist()
    elif hint in _SCALARS:
        values = column.to_pylist()
    elif get_origin(hint) is dict:
        values = column.to_pylist(maps_as_pydicts="lossy")
    elif get_origin(hint) is list:
        items = iter(_values(get_args(hint)[0], column.flatten()))
        lengths = pc.list_value_length(column).to_pylist()
        values = [None if length is None else list(islice(items, length)) for length in lengths]
    elif column.null_count:
        records = iter(_records(hint, column.drop_null()))
        values = [next(records) if is_valid else None for is_valid in column.is_valid().to_pylist()]
    else:
        values = _records(hint, column)
    return values


def _records(record: Any, structs: pa.StructArray) -> list[Any]:
    stored = dict(zip((one.name for one in structs.type), structs.flatten(), strict=True))
    defaults = _defaults(record)
    columns = []
    for name, hint in _hints(record).items():
        column = stored[name] if name in stored else pa.nulls(len(structs))
        values = _values(hint, column)
        if column.null_count and name in defaults:
            values = [defaults[name]() if value is None else value for value in values]
        columns.append(values)
    rows = zip(*columns, strict=True)
    if get_origin(record) is Annotated:
        return list(rows)
    if _takes_keywords(record):
        return [record(**dict(zip(_hints(record), row, strict=True))) for row in rows]
    return list(starmap(record, rows))


@cache
def _defaults(record: Any) -> dict[str, Callable[[], Any]]:
    """What makes the default of each field that has one other than None."""

    def constant(value: Any) -> Callable[[], Any]:
        return lambda: value

    if not dataclasses.is_dataclass(record):
        given = {} if get_origin(record) is Annotated else record._field_defaults
        return {name: constant(value) for name, value in given.items() if value is not None}
    makers: dict[str, Callable[[], Any]] = {}
    for one in dataclasses.fields(record):
        if one.default_factory is not dataclasses.MISSING:
            makers[one.name] = one.default_factory
        elif one.default not in (dataclasses.MISSING, None):
            makers[one.name] = constant(one.default)
    return makers


def _takes_keywords(record: Any) -> bool:
    return dataclasses.is_dataclass(record) and any(one.kw_only for one in dataclasses.fields(record))
