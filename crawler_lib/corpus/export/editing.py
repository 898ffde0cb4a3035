"""Makes texts as an export writes them, on an executor: without unwanted paragraphs, and masked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from crawler_lib.corpus.export.benchmark_files import SHOWN_CHARACTERS
from crawler_lib.corpus.export.masks import mask
from crawler_lib.corpus.export.tokens import count_tokens
from crawler_lib.corpus.labels.language import language_of
from crawler_lib.corpus.labels.lines import LineKind, lines_of, unmarked
from crawler_lib.corpus.labels.paragraphs import paragraph_hash, without_paragraphs
from crawler_lib.corpus.labels.quality import quality_failures
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.arrow import to_table
from crawler_lib.settings.export import ExportOptions

LEAST_PASSAGE_BYTES = 200
PASSAGES = "text_hash string, passage long, item string"


@dataclass(slots=True)
class EditedText:
    """A text that differs from the stored one, with its own labels."""

    text_hash: str
    text: str
    language: str
    language_score: float
    words: int
    characters: int
    quality_failures: list[str]
    masked: dict[str, int]


def edit_texts(options: ExportOptions, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow` on `text_hash`, `text` and the hashes of the paragraphs that are `unwanted`."""
    for batch in batches:
        edited = (_edited(options, **row) for row in batch.to_pylist())
        yield from to_table(EditedText, [one for one in edited if one]).to_batches()


def count_all_tokens(tokenizer: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        counts = [count_tokens(tokenizer, text) for text in batch["text"].to_pylist()]
        yield pa.record_batch({"text_hash": batch["text_hash"], "tokens": pa.array(counts, pa.int64())})


def long_passages(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow` on `text_hash`, `text` and its `paragraphs`. It gives a row of `PASSAGES` for each long one."""
    for batch in batches:
        found = []
        for row in batch.to_pylist():
            lines = (line.content for line in lines_of(row["text"]) if line.kind == LineKind.PROSE)
            long = {paragraph_hash(line): line for line in lines if len(line.encode()) >= LEAST_PASSAGE_BYTES}
            found += [(row["text_hash"], one, long[one][:SHOWN_CHARACTERS]) for one in long.keys() & row["paragraphs"]]
        if found:
            yield pa.record_batch(list(map(list, zip(*found, strict=True))), ["text_hash", "passage", "item"])


def _edited(options: ExportOptions, text_hash: str, text: str, unwanted: list[int]) -> EditedText | None:
    masked = Counter[str]()
    new = without_paragraphs(text, unwanted) if unwanted else text
    new = mask(new, options.mask, masked)
    if new == text:
        return None
    lines = list(lines_of(new))
    language, score = language_of(lines)
    words = len(Words(unmarked(new)))
    return EditedText(text_hash, new, language, score, words, len(new), quality_failures(lines, language), masked)
