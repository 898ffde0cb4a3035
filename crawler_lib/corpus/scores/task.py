"""Scores texts on an executor, and checks that a function gives each text a score of its own."""

import math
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

TEXTS_TRIED_ALONE = 4
TOLERANCE = 1e-3  # a model's arithmetic differs a little with the size of its batch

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
                        is_trusted = len(texts) >= TEXTS_TRIED_ALONE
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
    """Score a few texts alone. A function that sorts a copy of its list then gives them other scores."""
    for index in range(0, len(texts), math.ceil(len(texts) / TEXTS_TRIED_ALONE)):
        alone = score([texts[index]])
        if not _are_close(alone, [scores[index]]) and _are_close(alone, score([texts[index]])):
            raise CrawlError(
                f"it gave a text {scores[index]:g} in a list and {alone[0]:g} alone. It has to give the scores in the "
                "order in which it got the texts, each for its own text"
            )


def _are_close(these: list[float], those: list[float]) -> bool:
    pairs = zip(these, those, strict=True)
    return all(math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE) for one, other in pairs)
