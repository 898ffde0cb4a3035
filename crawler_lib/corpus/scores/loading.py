"""Loads a score's model or function, and checks what it gives. This runs in the score's own process."""

import importlib
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

from crawler_lib.corpus.scores.scorers import Scorer
from crawler_lib.errors import CrawlError

LABEL_PREFIX = "__label__"

Score = Callable[[list[str]], Any]


def load(scorer: Scorer) -> Score:
    return _fasttext(scorer, scorer.model) if scorer.model else _function(scorer)


def checked_scores(score: Score, texts: list[str]) -> list[float]:
    given = list(texts)
    result = score(given)
    if isinstance(result, str | bytes | dict) or not isinstance(result, Iterable):
        raise CrawlError(f"it gave a {type(result).__name__}, and has to give a list of floats")
    if len(values := list(result)) != len(texts):
        raise CrawlError(f"it gave {len(values)} scores for {len(texts)} texts, and has to give one for each")
    if given != texts and sorted(map(str, given)) == sorted(texts):
        raise CrawlError("it reorders its list, and has to give the scores in the order in which it got the texts")
    for value in values:
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise CrawlError(f"it gave {value!r:.50}, which is not a finite number")
    return list(map(float, values))


def described(error: BaseException) -> str:
    if isinstance(error, CrawlError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"it raised {type(error).__name__}: {str(error)[:300]} (at {os.path.basename(place.filename)}:{place.lineno})"
    )


def _function(scorer: Scorer) -> Score:
    name, _, attribute = scorer.choice.source.partition(":")
    if scorer.choice.folder:
        sys.path.insert(0, scorer.choice.folder)
    sys.dont_write_bytecode = True  # a cached one hides an edit of the same length in the same second
    module = importlib.import_module(name)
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
