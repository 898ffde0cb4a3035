"""Shards of rows. Each writer returns how many it wrote."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from zlib_ng import gzip_ng

from crawler_lib.records.arrow import TIMESTAMP, schema_of
from crawler_lib.records.curation import EXPORTED_COLUMNS, Exported

GROUP_BYTES = 64 << 20
_MAPS = ("metadata", "scores")
# JSON allows these in a string, but some readers would end the line at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


CHUNK_COLUMNS = [pa.field("chunk", pa.int64()), pa.field("headings", pa.list_(pa.string()))]


def file_schema(
    metadata_keys: Sequence[str], scores: Sequence[str], has_tokens: bool, has_chunks: bool = False
) -> pa.Schema:
    """The columns of a Parquet shard. A map is a struct with a field for each key, since `datasets` reads no maps."""
    structs = {"metadata": dict.fromkeys(metadata_keys, pa.string()), "scores": dict.fromkeys(scores, pa.float64())}
    types = {name: pa.struct(fields) if fields else pa.null() for name, fields in structs.items()}
    columns = [one.with_type(types.get(one.name, one.type)) for one in map(schema_of(Exported).field, EXPORTED_COLUMNS)]
    if has_tokens:
        columns.append(pa.field("tokens", pa.int64()))
    return pa.schema(columns + CHUNK_COLUMNS if has_chunks else columns)


def jsonl_types(schema: pa.Schema) -> dict[str, str]:
    numbers = {pa.int64(): "int64", pa.float64(): "float64", TIMESTAMP: "timestamp[s]"}
    return {one.name: numbers.get(one.type, "string") for one in schema}


def write_jsonl(path: Path, batches: Iterable[pa.RecordBatch]) -> tuple[int, int]:
    """Write gzipped JSON Lines. It also returns the bytes of the longest.

    No value is a list or a map: readers that guess a type from the first rows would fail on later ones.
    """
    rows = longest = 0
    with path.open("wb") as raw, gzip_ng.GzipNGFile("", "wb", 6, raw, mtime=0) as file:
        for batch in batches:
            for row in batch.to_pylist(maps_as_pydicts="lossy"):
                row |= {name: json.dumps(row[name], ensure_ascii=False, sort_keys=True) for name in _MAPS}
                if "headings" in row:  # they can have commas
                    row["headings"] = json.dumps(row["headings"], ensure_ascii=False)
                row["fetched_at"] = f"{row['fetched_at']:%Y-%m-%dT%H:%M:%SZ}"
                row["published_on"] = row["published_on"] and row["published_on"].isoformat()
                flat = {name: ",".join(value) if isinstance(value, list) else value for name, value in row.items()}
                line = json.dumps(flat, ensure_ascii=False)
                for character, escape in _LINE_BREAKS.items():
                    line = line.replace(character, escape)
                longest = max(longest, file.write(f"{line}\n".encode()))
            rows += batch.num_rows
    return rows, longest


def write_parquet(path: Path, batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> int:
    rows, group, group_bytes = 0, [], 0
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            for name in _MAPS:
                wanted, maps = schema.field(name).type, batch[name].to_pylist(maps_as_pydicts="lossy")
                column = pa.nulls(len(maps)) if pa.types.is_null(wanted) else pa.array(maps, wanted)
                batch = batch.set_column(batch.schema.get_field_index(name), name, column)
            group.append(batch.cast(schema))
            rows, group_bytes = rows + batch.num_rows, group_bytes + batch.nbytes
            if group_bytes >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, group_bytes = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
    return rows
