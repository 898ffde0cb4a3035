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
from crawler_lib.corpus.labels.lines import unmarked
from crawler_lib.corpus.labels.paragraphs import without_paragraphs
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.rows import Page
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.store import Store

_ENDINGS = {"jsonl": "jsonl.gz", "parquet": "parquet", "warc": "warc.gz"}


COUNTS = "name string, language string, host string, rows long, tokens long"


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

    def finished(batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = _masked(_rows(batch, options.drop_repeated), options.mask)
        if not form.tokenizer:
            return batch
        counts = [count_tokens(form.tokenizer, text) for text in batch["text"].to_pylist()]
        for language, host, count in zip(batch["language"].to_pylist(), batch["host"].to_pylist(), counts, strict=True):
            tokens[language, host] += count
        return batch.append_column("tokens", pa.array(counts, pa.int64()))

    with out.writing(f"{folder}/{name}") as draft:
        if options.format == "warc":
            rows = write_warc(draft, name, _pages(root, batches))
        elif options.format == "jsonl":
            rows = write_jsonl(draft, map(finished, batches))
        else:
            rows = write_parquet(draft, map(finished, batches), form.schema)
    counts = [(name, "", "", rows, 0), *(("", *group, 0, count) for group, count in tokens.items())]
    return pa.record_batch(list(map(list, zip(*counts, strict=True))), ["name", "language", "host", "rows", "tokens"])


def _rows(batch: pa.RecordBatch, drop_repeated: bool) -> pa.RecordBatch:
    """The rows as they are written. The column `repeated` has the paragraphs that each can lose."""
    if drop_repeated:
        rows = batch.select(["text", "words", "repeated"]).to_pylist()
        for row in rows:
            if row["repeated"]:
                row["text"] = without_paragraphs(row["text"], row["repeated"])
                row["words"] = len(Words(unmarked(row["text"])))
        for name in ("text", "words"):
            column = pa.array([row[name] for row in rows], batch[name].type)
            batch = batch.set_column(batch.schema.get_field_index(name), name, column)
    return batch.drop_columns("repeated")


def _masked(batch: pa.RecordBatch, kinds: tuple[str, ...]) -> pa.RecordBatch:
    for name, masking in (("title", mask), ("text", mask), ("fields", _mask_fields)) if kinds else ():
        masked = pa.array([masking(text, kinds) for text in batch[name].to_pylist()], pa.string())
        batch = batch.set_column(batch.schema.get_field_index(name), name, masked)
    return batch


def _mask_fields(fields: str, kinds: tuple[str, ...]) -> str:
    masked = [{key: mask(text, kinds) for key, text in field.items()} for field in json.loads(fields)]
    return json.dumps(masked, ensure_ascii=False, separators=(",", ":"))


def _pages(root: Store, batches: Iterable[pa.RecordBatch]) -> Iterator[Page]:
    for place in (place for batch in batches for place in batch.to_pylist()):
        wanted = {(request["key_hi"], request["microseconds"]) for request in place["requests"]}
        for page in read_records(root, f"{pages_folder(place['round'])}/{place['file']}", Page):
            if (page.key_hi, round(page.fetched_at * 1e6)) in wanted:
                yield page
