"""Computes labels and confirms near-duplicate pairs, on an executor."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from crawler_lib.corpus.labels.label import label_of, signed_without_repeated
from crawler_lib.corpus.labels.lead import open_differently
from crawler_lib.corpus.labels.minhash import similarities
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.curation import Label, Lead
from crawler_lib.storage.batches import write_batches
from crawler_lib.storage.store import Store


def save_labels(store: Store, folder: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Write the labels of a task's texts to a file, and give its key."""
    return write_batches(store, folder, None, _labels(batches))


def _labels(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with threadpool_limits(1):
        for batch in batches:
            yield from to_table(Label, [label_of(**row) for row in batch.to_pylist()]).to_batches()


def sign_again(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For labels, each with its text, whose `repeated` has changed."""
    for batch in batches:
        labels = map(signed_without_repeated, from_table(Label, batch), batch["text"].to_pylist())
        yield from to_table(Label, list(labels)).to_batches()


def confirm_pairs(similarity: float, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        estimates = similarities(batch["signature"].to_pylist(), batch["other_signature"].to_pylist())
        similar = batch.append_column("similarity", pa.array(estimates)).filter(pa.array(estimates >= similarity))
        openings = similar.select(["leads", "paragraphs", "other_leads", "other_paragraphs"]).to_pydict().values()
        are_one = [
            not open_differently(_leads(leads), paragraphs, _leads(other_leads), others)
            for leads, paragraphs, other_leads, others in zip(*openings, strict=True)
        ]
        yield similar.select(["text_hash", "other_hash", "similarity"]).filter(pa.array(are_one, pa.bool_()))


def _leads(rows: list[dict[str, Any]]) -> list[Lead]:
    return [Lead(**row) for row in rows]
