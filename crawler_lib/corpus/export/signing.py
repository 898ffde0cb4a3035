"""Gives texts just those labels by which near-duplicates are found, on an executor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from crawler_lib.corpus.labels.lead import leads_of
from crawler_lib.corpus.labels.lines import lines_of, unmarked_lines
from crawler_lib.corpus.labels.minhash import bands_of, signature_of
from crawler_lib.corpus.labels.paragraphs import paragraph_hashes
from crawler_lib.corpus.labels.words import Words
from crawler_lib.records.arrow import to_table
from crawler_lib.records.curation import Lead

LONGEST_ITEM = 2_048


@dataclass(slots=True)
class Signed:
    text_hash: str
    signature: bytes | None
    bands: list[int]
    paragraphs: list[int]
    lead: Lead | None
    later_leads: list[Lead]
    item: str  # what names the text in its own corpus


def sign_texts(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For `mapInArrow` on `text_hash`, `text` and `item`."""
    for batch in batches:
        yield from to_table(Signed, [_signed(**row) for row in batch.to_pylist()]).to_batches()


def _signed(text_hash: str, text: str, item: str) -> Signed:
    lines = list(lines_of(text))
    signature = signature_of(Words(unmarked_lines(lines)))
    leads = leads_of(lines, [])
    paragraphs = paragraph_hashes(lines, is_markdown=True)
    return Signed(
        text_hash, signature, bands_of(signature), paragraphs, leads[0] if leads else None, [], item[:LONGEST_ITEM]
    )
