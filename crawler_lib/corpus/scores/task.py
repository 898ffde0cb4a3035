"""Scores texts on an executor, and checks that a function gives each text a score of its own."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from crawler_lib.corpus.scores.process import scoring
from crawler_lib.corpus.scores.scorers import Scorer
from crawler_lib.errors import CrawlError
from crawler_lib.records.arrow import schema_of
from crawler_lib.storage.batches import write_batches
from crawler_lib.storage.store import Store

ENOUGH_TO_TRUST = 16  # texts in a batch whose order made no difference
TOLERANCE = 1e-2  # of the scores' range. A model's arithmetic differs a little from batch to batch.

Scoring = Callable[[list[str]], list[float]]


@dataclass(slots=True)
class TextScore:
    text_hash: str
    score: float


def save_scores(
    store: Store, folder: str, scorer: Scorer, find_model: Callable[[str], str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Write the scores of a task's texts to a file. Gives the fault of a scorer, which Spark would only try again."""
    faults = []

    def scored(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with scoring(scorer._replace(model=find_model(scorer.file_hash)) if scorer.model else scorer) as score:
            is_trusted = bool(scorer.model)
            for batch in batches:
                texts = batch["text"].to_pylist()
                try:
                    scores = score(texts)
                    if not is_trusted and len(texts) > 1:
                        _check_order(score, texts, scores)
                        is_trusted = len(texts) >= ENOUGH_TO_TRUST
                except CrawlError as error:
                    faults.append(str(error))
                    return
                yield pa.record_batch([batch["text_hash"], pa.array(scores, pa.float64())], schema_of(TextScore))

    batches = iter(batches)
    if (first := next(batches, None)) is not None:
        list(write_batches(store, folder, None, scored(chain([first], batches))))
    yield pa.record_batch({"fault": pa.array(faults, pa.string())})


def gives_other_scores(scorer: Scorer, stored: list[tuple[str, float]]) -> bool:
    """Whether a function now gives these texts other scores, and the same ones when it is asked twice."""
    texts, before = [text for text, _ in stored], [score for _, score in stored]
    with suppress(CrawlError), scoring(scorer) as score:  # a fault is reported when a text needs its score
        now = score(texts)
        return not _are_close(now, before) and _are_close(now, score(texts))
    return False


def _check_order(score: Scoring, texts: list[str], scores: list[float]) -> None:
    """Score the texts once more, backwards. A function that sorts a copy of its list then gives them other scores."""
    backwards = score(texts[::-1])[::-1]
    if not _are_close(scores, backwards) and _are_close(scores, score(texts)):  # one that draws lots cannot be checked
        raise CrawlError(
            "its scores depend on the order of its list. It has to give them in the order in which it got the texts"
        )


def _are_close(these: list[float], those: list[float]) -> bool:
    margin = TOLERANCE * max(max(these) - min(these), TOLERANCE * abs(these[0]))
    return all(abs(one - other) <= margin for one, other in zip(these, those, strict=True))
