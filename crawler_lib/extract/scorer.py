"""Gives each line its chance of being main text. `train` makes the weights.

Words in class names and in the line have learned weights. A small network reads those with the line's shape, and a
second one reads the first one's opinion of the lines around it.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from crawler_lib.extract.features import (
    Floats,
    Geometry,
    context_features,
    label_words,
    shape_features,
    text_words,
    word_features,
)
from crawler_lib.extract.outline import Outline

WEIGHTS = Path(__file__).with_name("scorer.npz")
MAX_REMEMBERED_LABELS = 20_000

Network = list[tuple[Floats, Floats]]  # the weights and biases of each layer


@dataclass
class Vocabulary:
    # A label word has two weights, packed in one number: for all lines inside its box (the real part), and for
    # the lines that stand directly in it (the imaginary part).
    labels: dict[str, complex]
    words: dict[str, float]
    _sums: dict[str, complex] = field(default_factory=dict)

    def features(self, outline: Outline, page: Geometry) -> Floats:
        if len(self._sums) > MAX_REMEMBERED_LABELS:
            self._sums.clear()
        boxes = np.array([sum(map(self._weigh, labels)) for labels in outline.box_labels], np.complex64)
        weight = self.words.get
        words = np.array([sum(filter(None, map(weight, text_words(line)))) for line in outline.lines], np.float32)
        return word_features(page, boxes.real, boxes.imag, words)

    def _weigh(self, label: str) -> complex:
        if (known := self._sums.get(label)) is None:
            known = self._sums[label] = sum(filter(None, map(self.labels.get, sorted(label_words(label)))))
        return known


@dataclass
class Scorer:
    vocabulary: Vocabulary
    first: Network
    second: Network

    def chances(self, outline: Outline, page: Geometry, title: str) -> Floats:
        seen = np.vstack([shape_features(outline, page, title), self.vocabulary.features(outline, page)])
        return predict(self.second, np.vstack([seen, context_features(page, predict(self.first, seen))]))

    def save(self, path: Path) -> None:
        labels, words = self.vocabulary.labels, self.vocabulary.words
        arrays = {"labels": np.array(list(labels)), "label_weights": np.array(list(labels.values()), np.complex64)}
        arrays |= {"words": np.array(list(words)), "word_weights": np.array(list(words.values()), np.float32)}
        for name, network in (("first", self.first), ("second", self.second)):
            for number, (weights, biases) in enumerate(network):
                arrays |= {f"{name}_weights_{number}": weights, f"{name}_biases_{number}": biases}
        np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def load_scorer(path: Path = WEIGHTS) -> Scorer:
    with np.load(path, allow_pickle=False) as saved:

        def network(name: str) -> Network:
            layers = sum(key.startswith(f"{name}_weights") for key in saved)
            return [(saved[f"{name}_weights_{n}"], saved[f"{name}_biases_{n}"]) for n in range(layers)]

        labels = dict(zip(saved["labels"].tolist(), saved["label_weights"].tolist(), strict=True))
        words = dict(zip(saved["words"].tolist(), saved["word_weights"].tolist(), strict=True))
        return Scorer(Vocabulary(labels, words), network("first"), network("second"))


def predict(network: Network, features: Floats) -> Floats:
    """`features` has a column for each line."""
    values = features.T
    for weights, biases in network[:-1]:
        values = np.maximum(values @ weights + biases, 0)
    weights, biases = network[-1]
    chances: Floats = 0.5 + 0.5 * np.tanh((values @ weights + biases)[:, 0] / 2)
    return chances
