"""Writes one shard, on an executor. A second attempt writes the same rows under the same name."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from crawler_lib.corpus.export.chunks import chunk_rows
from crawler_lib.corpus.export.masks import mask
from crawler_lib.corpus.export.text_files import CHUNK_COLUMNS, write_jsonl, write_parquet
from crawler_lib.corpus.export.warc import write_warc
from crawler_lib.records.arrow import schema_of, to_table
from crawler_lib.records.curation import Exported
from crawler_lib.records.facts import FACTS
from crawler_lib.records.rows import Page
from crawler_lib.settings.export import ExportOptions
from crawler_lib.storage.parquet import read_records
from crawler_lib.storage.spool import pages_folder
from crawler_lib.storage.store import Store
from crawler_lib.web.domains import domain_of

_ENDINGS = {"jsonl": "jsonl.gz", "parquet": "parquet", "warc": "warc.gz"}
_MASKED_FACTS = [
    name
    for name in FACTS
    if name not in ("media_type", "license") and schema_of(Exported).field(name).type == pa.string()
]


class ShardFormat(NamedTuple):
    options: ExportOptions
    schema: pa.Schema
    tokenizer: str | None  # its JSON
    import_rounds: frozenset[int]


@dataclass(slots=True)
class Count:
    """What a shard has. One is of the shard by its `name`, of a `host` in a language, or of a `mask`."""

    name: str | None = None
    longest: int = 0  # the bytes of its longest line
    host: str | None = None
    domain: str | None = None
    language: str | None = None
    is_imported: bool = False
    pages: int = 0
    rows: int = 0
    size: int = 0  # bytes of text, or in a WARC of bodies
    tokens: int = 0
    mask: str | None = None
    replacements: int = 0


def write_shard(
    root: Store, out: Store, folder: str, form: ShardFormat, number: int, shards: int, batches: Iterable[pa.RecordBatch]
) -> list[pa.RecordBatch]:
    """Write one shard, and return its rows of `Count`. Hugging Face's `datasets` finds shards by such names."""
    name = f"train-{number:05}-of-{shards:05}.{_ENDINGS[form.options.format]}"
    shard = _Shard(form)
    longest = 0
    with out.writing(f"{folder}/{name}") as draft:
        if form.options.format == "warc":
            rows = write_warc(draft, name, shard.pages(root, batches))
        elif form.options.format == "jsonl":
            rows, longest = write_jsonl(draft, map(shard.finished, batches))
        else:
            rows = write_parquet(draft, map(shard.finished, batches), form.schema)
    counts = [Count(name=name, longest=longest, rows=rows, pages=sum(one.pages for one in shard.counts.values()))]
    counts += [Count(mask=kind, replacements=count) for kind, count in shard.masked.items()]
    return list(to_table(Count, [*counts, *shard.counts.values()]).to_batches())


class _Shard:
    """Makes a shard's rows as they are written, and counts them."""

    def __init__(self, form: ShardFormat) -> None:
        self._form = form
        self.masked = Counter[str]()
        self.counts: dict[tuple[str, str | None, bool], Count] = {}

    def finished(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        options = self._form.options
        batch = _masked(batch, options.mask, self.masked) if options.mask else batch
        if options.chunk_tokens and self._form.tokenizer:
            pages = batch.to_pylist()
            rows = [row for page in pages for row in chunk_rows(page, self._form.tokenizer, options.chunk_tokens)]
            batch = pa.RecordBatch.from_pylist(rows, pa.schema([*batch.schema, *CHUNK_COLUMNS]))
        counted = batch.select(
            [name for name in ("host", "language", "round", "tokens", "chunk") if name in batch.schema.names]
        )
        for row, size in zip(counted.to_pylist(), pc.binary_length(batch["text"]).to_pylist(), strict=True):
            count = self._count_of(row["host"], row["language"], row["round"])
            count.pages += 0 if row.get("chunk") else 1
            count.rows += 1
            count.size += size
            count.tokens += row.get("tokens", 0)
        return batch.drop_columns("round")

    def pages(self, root: Store, batches: Iterable[pa.RecordBatch]) -> Iterator[Page]:
        for place in (place for batch in batches for place in batch.to_pylist()):
            wanted = {(request["key_hi"], request["microseconds"]) for request in place["requests"]}
            for page in read_records(root, f"{pages_folder(place['round'])}/{place['file']}", Page):
                if (page.key_hi, round(page.fetched_at * 1e6)) in wanted:
                    count = self._count_of(page.host, None, place["round"])
                    count.pages += 1
                    count.rows += 1
                    count.size += len(page.body or b"")
                    yield page

    def _count_of(self, host: str, language: str | None, round_number: int) -> Count:
        key = (host, language, round_number in self._form.import_rounds)
        if key not in self.counts:
            self.counts[key] = Count(host=host, domain=domain_of(host), language=language, is_imported=key[2])
        return self.counts[key]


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
