"""Records to Arrow and back. Schemas come from the records' annotations, so that each is declared once."""

import dataclasses
import types
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from inspect import signature
from itertools import accumulate, chain
from operator import attrgetter, itemgetter
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.records.rows import Instant

R = TypeVar("R")

TIMESTAMP = pa.timestamp("us", tz="UTC")
_SCALARS = {
    Instant: TIMESTAMP,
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
    kind: type = record
    return map(_builder(kind), table.to_pylist())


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
    return {name: required(hint) for name, hint in get_type_hints(record, include_extras=True).items()}


def _arrow_type(hint: Any) -> pa.DataType:
    if get_origin(hint) is list:
        return pa.list_(pa.field("element", _arrow_type(get_args(hint)[0])))
    if get_origin(hint) is dict:
        return pa.map_(*map(_arrow_type, get_args(hint)))
    return _SCALARS[hint] if hint in _SCALARS else pa.struct(schema_of(hint))


def _columns(record: type, rows: Sequence[Any]) -> list[pa.Array]:
    return [_column(hint, list(map(attrgetter(name), rows))) for name, hint in _hints(record).items()]


def _column(hint: Any, values: list[Any]) -> pa.Array:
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


@cache
def _builder(hint: Any) -> Callable[[Any], Any]:
    if hint == Instant:
        return lambda moment: moment.timestamp()
    if get_origin(hint) is list:
        item = _builder(get_args(hint)[0])
        return lambda values: list(map(item, values))
    if get_origin(hint) is dict:
        return dict
    if hint in _SCALARS:
        return lambda value: value
    if get_origin(hint) is Annotated:
        return itemgetter(*_hints(hint))
    fields = {name: _builder(field) for name, field in _hints(hint).items()}
    required = {name: None for name, one in signature(hint).parameters.items() if one.default is one.empty}
    return lambda row: hint(
        **required | {name: fields[name](value) for name, value in row.items() if value is not None and name in fields}
    )
