"""A logistic regression over hashed features."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from crawler_lib.focus.clues import ALWAYS, WANTED_SHARE, Features

SIZE = 1 << 20
STEPS = 150
STEP_SIZE = 0.5
PULL = 0.5  # towards the prior, in examples
# Before there are verdicts, a URL is as good as its parents.
BY_THE_PARENTS = {ALWAYS: -2.5, WANTED_SHARE: 4.0}
RARELY = {ALWAYS: -2.5}

Floats = NDArray[np.float64]
Weights = NDArray[np.float32]


class Matrix(NamedTuple):
    """The features of some URLs, as a sparse matrix with a row for each."""

    height: int
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: Floats


def matrix_of(urls: Sequence[Features]) -> Matrix:
    rows = np.repeat(np.arange(len(urls)), [len(features) for features in urls])
    columns = _columns(name for features in urls for name in features)
    values = np.fromiter((value for features in urls for value in features.values()), np.float64)
    return Matrix(len(urls), rows, columns, values)


def fit(examples: Matrix, labels: Floats, prior: Features) -> Weights:
    """Minimise the log loss with AdaGrad. A label lies between 0 and 1."""
    weights = np.zeros(SIZE, np.float32)
    weights[_columns(prior)] = list(prior.values())
    used, columns = np.unique(examples.columns, return_inverse=True)
    examples = examples._replace(columns=columns)
    start = weights[used].astype(np.float64)
    current = start.copy()
    squares = np.full(len(used), 1e-8)
    for _ in range(STEPS):
        errors = predict(examples, current) - labels
        gradient = np.bincount(columns, errors[examples.rows] * examples.values, len(used)) + PULL * (current - start)
        squares += gradient**2
        current -= STEP_SIZE * gradient / np.sqrt(squares)
    weights[used] = current
    return weights


def predict(urls: Matrix, weights: Weights | Floats) -> Floats:
    logits = np.bincount(urls.rows, effects(urls, weights), urls.height)
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


def effects(urls: Matrix, weights: Weights | Floats) -> Floats:
    """What each feature of each URL adds to its logit."""
    return np.asarray(weights[urls.columns] * urls.values)


def _columns(names: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter((xxh3_64_intdigest(name.encode(errors="replace")) % SIZE for name in names), np.int64)
