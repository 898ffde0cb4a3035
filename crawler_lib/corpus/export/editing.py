"""Makes texts as an export writes them, on an executor: without what their hosts repeat, and masked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from crawler_lib.corpus.export.masks import mask
from crawler_lib.corpus.export.tokens import count_tokens
from crawler_lib.corpus.labels.language import language_of
from crawler_lib.corpus.labels.lines import lines_of, unmarked
from crawler_lib.corpus.labels.paragraphs import without_paragraphs
from crawler_lib.corpus.labels.quality import quality_failures
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.arrow import to_table
from crawler_lib.settings.export import ExportOptions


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
    """For `mapInArrow` on `text_hash`, `text` and the paragraphs that are `repeated`."""
    for batch in batches:
        edited = (_edited(options, **row) for row in batch.to_pylist())
        yield from to_table(EditedText, [one for one in edited if one]).to_batches()


def count_all_tokens(tokenizer: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        counts = [count_tokens(tokenizer, text) for text in batch["text"].to_pylist()]
        yield pa.record_batch({"text_hash": batch["text_hash"], "tokens": pa.array(counts, pa.int64())})


def _edited(options: ExportOptions, text_hash: str, text: str, repeated: list[int] | None) -> EditedText | None:
    masked = Counter[str]()
    new = without_paragraphs(text, repeated) if options.drop_repeated and repeated else text
    new = mask(new, options.mask, masked)
    if new == text:
        return None
    lines = list(lines_of(new))
    language, score = language_of(lines)
    words = len(Words(unmarked(new)))
    return EditedText(text_hash, new, language, score, words, len(new), quality_failures(lines, language), masked)
