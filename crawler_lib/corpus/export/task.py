"""Writes one shard, on an executor. A second attempt writes the same rows under the same name."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from crawler_lib.corpus.export.masks import mask
from crawler_lib.corpus.export.text_files import write_jsonl, write_parquet
from crawler_lib.corpus.export.tokens import count_tokens
from crawler_lib.corpus.export.warc import write_warc
from crawler_lib.records.arrow import schema_of
from crawler_lib.records.curation import Exported
from crawler_lib.records.facts import FACTS
from crawler_lib.records.rows import Page
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.store import Store

_ENDINGS = {"jsonl": "jsonl.gz", "parquet": "parquet", "warc": "warc.gz"}


# A row has a shard's `name`, or the `tokens` of a language and a host, or the `replacements` of a `mask`.
COUNTS = (
    "name string, rows long, longest long, language string, host string, tokens long, mask string, replacements long"
)
_COUNTS = pa.schema(
    (name, {"string": pa.string(), "long": pa.int64()}[kind]) for name, kind in map(str.split, COUNTS.split(","))
)
_MASKED_FACTS = [
    name
    for name in FACTS
    if name not in ("media_type", "license") and schema_of(Exported).field(name).type == pa.string()
]


class ShardFormat(NamedTuple):
    options: ExportOptions
    schema: pa.Schema
    tokenizer: str | None  # its JSON


def write_shard(
    root: Store, out: Store, folder: str, form: ShardFormat, number: int, shards: int, batches: Iterable[pa.RecordBatch]
) -> pa.RecordBatch:
    """Write one shard, and return its `COUNTS`. Hugging Face's `datasets` finds shards by such names."""
    options, tokens = form.options, Counter[tuple[str, str]]()
    name = f"train-{number:05}-of-{shards:05}.{_ENDINGS[options.format]}"

    masked = Counter[str]()

    def finished(batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = _masked(batch, options.mask, masked) if options.mask else batch
        if not form.tokenizer:
            return batch
        counts = [count_tokens(form.tokenizer, text) for text in batch["text"].to_pylist()]
        for language, host, count in zip(batch["language"].to_pylist(), batch["host"].to_pylist(), counts, strict=True):
            tokens[language, host] += count
        return batch.append_column("tokens", pa.array(counts, pa.int64()))

    longest = 0
    with out.writing(f"{folder}/{name}") as draft:
        if options.format == "warc":
            rows = write_warc(draft, name, _pages(root, batches))
        elif options.format == "jsonl":
            rows, longest = write_jsonl(draft, map(finished, batches))
        else:
            rows = write_parquet(draft, map(finished, batches), form.schema)
    counts: list[dict[str, str | int]] = [{"name": name, "rows": rows, "longest": longest}]
    counts += [{"language": language, "host": host, "tokens": count} for (language, host), count in tokens.items()]
    counts += [{"mask": kind, "replacements": count} for kind, count in masked.items()]
    return pa.RecordBatch.from_pylist(counts, _COUNTS)


def _masked(batch: pa.RecordBatch, kinds: tuple[str, ...], counts: Counter[str]) -> pa.RecordBatch:
    """Mask the facts and the fields. The texts come masked."""
    for name in (*_MASKED_FACTS, "fields"):
        masking = _mask_fields if name == "fields" else mask
        masked = pa.array([text and masking(text, kinds, counts) for text in batch[name].to_pylist()], pa.string())
        batch = batch.set_column(batch.schema.get_field_index(name), name, masked)
    return batch


def _mask_fields(fields: str, kinds: tuple[str, ...], counts: Counter[str]) -> str:
    masked = [{key: mask(text, kinds, counts) for key, text in field.items()} for field in json.loads(fields)]
    return json.dumps(masked, ensure_ascii=False, separators=(",", ":"))


def _pages(root: Store, batches: Iterable[pa.RecordBatch]) -> Iterator[Page]:
    for place in (place for batch in batches for place in batch.to_pylist()):
        wanted = {(request["key_hi"], request["microseconds"]) for request in place["requests"]}
        for page in read_records(root, f"{pages_folder(place['round'])}/{place['file']}", Page):
            if (page.key_hi, round(page.fetched_at * 1e6)) in wanted:
                yield page
