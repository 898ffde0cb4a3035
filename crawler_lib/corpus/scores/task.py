"""Scores texts on an executor. A model or a module is loaded once in each worker."""

import importlib
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import pyarrow as pa

from crawler_lib.corpus.scores.scorers import Scorer
from crawler_lib.errors import CrawlError
from crawler_lib.records.arrow import schema_of
from crawler_lib.storage.batches import write_batches
from crawler_lib.storage.store import Store

LABEL_PREFIX = "__label__"
Score = Callable[[list[str]], Any]

_LOADED: dict[str, tuple[str, Score]] = {}  # by name: the fingerprint, and what has it
_MODULE_VERSIONS: dict[str, str] = {}


@dataclass(slots=True)
class TextScore:
    text_hash: str
    score: float


def save_scores(
    store: Store, folder: str, scorer: Scorer, find_model: Callable[[str], str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Write the scores of a task's texts to a file. Gives the fault of a scorer, which Spark would only try again."""
    faults = []

    def scored() -> Iterator[pa.RecordBatch]:
        for batch in batches:
            try:
                scores = _checked(_load(scorer, find_model), batch["text"].to_pylist())
            except (Exception, SystemExit) as error:
                faults.append(str(error) if isinstance(error, CrawlError) else _described(error))
                return
            yield pa.record_batch([batch["text_hash"], pa.array(scores, pa.float64())], schema_of(TextScore))

    list(write_batches(store, folder, None, scored()))
    yield pa.record_batch({"fault": pa.array(faults, pa.string())})


def _checked(score: Score, texts: list[str]) -> list[float]:
    count, result = len(texts), score(texts)
    if isinstance(result, str | bytes | dict) or not isinstance(result, Iterable):
        raise CrawlError(f"it gave a {type(result).__name__}, and has to give a list of floats")
    if len(values := list(result)) != count:
        raise CrawlError(f"it gave {len(values)} scores for {count} texts, and has to give one for each")
    for value in values:
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise CrawlError(f"it gave {value!r:.50}, which is not a finite number")
    return list(map(float, values))


def _described(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"it raised {type(error).__name__}: {str(error)[:300]} (at {os.path.basename(place.filename)}:{place.lineno})"
    )


def _load(scorer: Scorer, find_model: Callable[[str], str]) -> Score:
    if _LOADED.get(scorer.name, ("",))[0] != scorer.fingerprint:
        score = _fasttext(scorer, find_model(scorer.file_hash)) if scorer.model else _function(scorer)
        _LOADED[scorer.name] = scorer.fingerprint, score
    return _LOADED[scorer.name][1]


def _function(scorer: Scorer) -> Score:
    name, _, attribute = scorer.choice.source.partition(":")
    importlib.invalidate_caches()
    search_path, sys.path = sys.path, [*filter(None, [scorer.choice.folder]), *sys.path]
    try:
        if _MODULE_VERSIONS.setdefault(name, scorer.file_hash) != scorer.file_hash:  # edited while this worker lived
            _MODULE_VERSIONS[name] = scorer.file_hash
            for loaded in [one for one in sys.modules if one.partition(".")[0] == name.partition(".")[0]]:
                del sys.modules[loaded]
        module = importlib.import_module(name)
    finally:
        sys.path = [*search_path, *(folder for folder in sys.path if folder not in search_path)]
    try:
        function: Score = reduce(getattr, attribute.split("."), module)  # type: ignore[assignment]
    except AttributeError:
        raise CrawlError(f"the module {name} has no function {attribute}") from None
    return function


def _fasttext(scorer: Scorer, path: str) -> Score:
    import fasttext

    try:
        model = fasttext.load_model(path)
    except ValueError:
        raise CrawlError("its file is not a fastText model") from None
    wanted = (scorer.label or scorer.name).removeprefix(LABEL_PREFIX)
    labels = {label.removeprefix(LABEL_PREFIX): label for label in model.get_labels()}
    if wanted not in labels:
        choices = ", ".join(list(labels)[:30])
        raise CrawlError(f"name one of its labels after a #, as in MODEL#{next(iter(labels), '')}. It has {choices}")
    return partial(_probabilities, model, labels[wanted])


def _probabilities(model: Any, label: str, texts: list[str]) -> list[float]:
    """fastText takes one line, and adds the line feed that ends it. Its probabilities can be a little over 1."""
    predictions = (dict(zip(*model.predict(" ".join(text.split("\n")), k=-1), strict=True)) for text in texts)
    return [min(float(prediction.get(label, 0.0)), 1.0) for prediction in predictions]
