"""Computes labels and confirms near-duplicate pairs, on an executor."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from threadpoolctl import threadpool_limits

from crawler_lib.corpus.labels.label import label_of, signed_without_repeated
from crawler_lib.corpus.labels.minhash import SIMILAR, similarities
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.curation import Label


def label_texts(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with threadpool_limits(1):
        for batch in batches:
            yield from to_table(Label, [label_of(**row) for row in batch.to_pylist()]).to_batches()


def sign_again(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For labels, each with its text, whose `repeated` has changed."""
    for batch in batches:
        labels = map(signed_without_repeated, from_table(Label, batch), batch["text"].to_pylist())
        yield from to_table(Label, list(labels)).to_batches()


def confirm_pairs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        estimates = similarities(batch["signature"].to_pylist(), batch["other_signature"].to_pylist())
        pairs = batch.select(["text_hash", "other_hash"]).append_column("similarity", pa.array(estimates))
        yield pairs.filter(pa.array(estimates >= SIMILAR))
