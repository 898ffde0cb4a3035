"""Copies of JSON Lines shards in Parquet, for `datasets`. It reads JSON with pyarrow, which takes no line over 1 MB."""

import gzip
import io
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawler_lib.corpus.export.target import UNFINISHED, UNFINISHED_COPIES
from crawler_lib.storage.parquet import GROUP_BYTES
from crawler_lib.storage.store import Store

LONGEST_LINE_BYTES = 990_000


def copy_name(shard: str) -> str:
    return f"{shard.partition('.')[0]}.parquet"


def write_copy(out: Store, types: Mapping[str, str], shard: str) -> None:
    """On an executor. The copy has the values and the types that `datasets` would have made of the shard."""
    schema = pa.schema((name, pa.type_for_alias(kind)) for name, kind in types.items())
    with (
        out.open(f"{UNFINISHED}/{shard}") as source,
        out.writing(f"{UNFINISHED_COPIES}/{copy_name(shard)}") as draft,
        pq.ParquetWriter(draft, schema, compression="zstd") as writer,
    ):
        for rows in _groups(gzip.GzipFile(fileobj=io.BufferedReader(source, GROUP_BYTES))):
            for row in rows:
                row["fetched_at"] = datetime.fromisoformat(row["fetched_at"])
            writer.write_table(pa.Table.from_pylist(rows, schema))


def _groups(lines: gzip.GzipFile) -> Iterator[list[dict[str, Any]]]:
    while group := lines.readlines(GROUP_BYTES):
        yield list(map(json.loads, group))
