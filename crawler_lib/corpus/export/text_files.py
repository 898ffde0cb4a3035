"""Shards of rows. Each writer returns how many it wrote."""

import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from zlib_ng import gzip_ng

from crawler_lib.records.arrow import schema_of
from crawler_lib.records.curation import Exported

GROUP_BYTES = 64 << 20
# JSON allows these in a string, but some readers would end the line at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def write_jsonl(path: Path, batches: Iterable[pa.RecordBatch]) -> int:
    """Write gzipped JSON Lines.

    No value is null or a list: readers that guess a type from the first rows would fail on later ones.
    """
    rows = 0
    with path.open("wb") as raw, gzip_ng.GzipNGFile("", "wb", 6, raw, mtime=0) as file:
        for batch in batches:
            for row in batch.to_pylist():
                row["fetched_at"] = f"{row['fetched_at']:%Y-%m-%dT%H:%M:%SZ}"
                flat = {name: ",".join(value) if isinstance(value, list) else value for name, value in row.items()}
                line = json.dumps(flat, ensure_ascii=False)
                for character, escape in _LINE_BREAKS.items():
                    line = line.replace(character, escape)
                file.write(f"{line}\n".encode())
            rows += batch.num_rows
    return rows


def write_parquet(path: Path, batches: Iterable[pa.RecordBatch]) -> int:
    schema, rows, group, group_bytes = schema_of(Exported), 0, [], 0
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            group.append(batch.cast(schema))
            rows, group_bytes = rows + batch.num_rows, group_bytes + batch.nbytes
            if group_bytes >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, group_bytes = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
    return rows
