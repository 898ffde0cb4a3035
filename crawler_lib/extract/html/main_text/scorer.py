"""Gives each line its chance of being main text. `train` makes the weights.

Words in class names and in the line have learned weights. A small network reads those with the line's shape, and a
second one reads the first one's opinion of the lines around it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from crawler_lib.extract.html.main_text.features import (
    END,
    Floats,
    Geometry,
    context_features,
    integers,
    opening_words,
    shape_features,
    word_features,
    words_in_labels,
)
from crawler_lib.extract.html.main_text.measures import distinct, known_words
from crawler_lib.extract.html.reading.outline import Outline

WEIGHTS = Path(__file__).with_name("scorer.npz")
MOST_LINES_AT_ONCE = 20_000  # the features of a line take 4 KB

Network = list[tuple[Floats, Floats]]  # the weights and biases of each layer


class Vocabulary:
    """`labels` and `words` start with `END`.

    A label word has two weights: for all lines inside its box, and for the lines that stand directly in it.
    """

    def __init__(self, labels: list[bytes], label_weights: Floats, words: list[bytes], word_weights: Floats) -> None:
        self.labels, self.label_weights, self.words, self.word_weights = labels, label_weights, words, word_weights
        self._label_numbers, self._word_numbers = numbering(labels), numbering(words)

    def features(self, outline: Outline, page: Geometry) -> Floats:
        names, name_of_box = distinct(outline.box_labels)
        places, labels = locate(words_in_labels(names), self._label_numbers)
        by_box = integers(name_of_box)
        lines, words = locate(opening_words(outline), self._word_numbers)
        inherited, own = (_sums(places, weights[labels], len(names))[by_box] for weights in self.label_weights)
        return word_features(page, inherited, own, _sums(lines, self.word_weights[words], page.count))


def _sums(places: NDArray[np.intp], weights: Floats, count: int) -> Floats:
    return np.bincount(places, weights, count).astype(np.float32)


def numbering(known: list[bytes]) -> dict[bytes, int]:
    return {word: number for number, word in enumerate(known)}


def locate(words: list[bytes], numbers: dict[bytes, int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each known word: the box or line that it is in, and its number."""
    places, found = known_words(words, numbers)
    return integers(places), integers(found)


@dataclass
class Scorer:
    vocabulary: Vocabulary
    first: Network
    second: Network

    def chances(self, outline: Outline, page: Geometry, title: str, description: str) -> Floats:
        if page.count > MOST_LINES_AT_ONCE:
            parts = _parts(outline, page)
            return np.concatenate([self.chances(part, Geometry(part), title, description) for part in parts])
        seen = np.concatenate(
            [shape_features(outline, page, title, description), self.vocabulary.features(outline, page)]
        )
        with _blas().limit(limits=1):  # on matrices this small, more threads only spin and double the CPU
            return predict(self.second, np.concatenate([seen, context_features(page, predict(self.first, seen))]))

    def save(self, path: Path) -> None:
        known = self.vocabulary
        arrays = {"labels": np.array(known.labels[1:]), "label_weights": known.label_weights.astype(np.float32)}
        arrays |= {"words": np.array(known.words[1:]), "word_weights": known.word_weights.astype(np.float32)}
        for name, network in (("first", self.first), ("second", self.second)):
            for number, (weights, biases) in enumerate(network):
                arrays |= {f"{name}_weights_{number}": weights.astype(np.float32)}
                arrays |= {f"{name}_biases_{number}": biases.astype(np.float32)}
        np.savez_compressed(path, allow_pickle=False, **arrays)


def _parts(outline: Outline, page: Geometry) -> Iterator[Outline]:
    """A very long page as several of equal length, each with its share of the boxes."""
    edges = np.linspace(0, page.count, -(-page.count // MOST_LINES_AT_ONCE) + 1, dtype=int).tolist()
    for start, end in pairwise(edges):
        boxes = np.flatnonzero((page.starts < end) & (page.ends > start))
        lines = slice(start, end)
        part = Outline()
        part.blocks = outline.blocks[lines]
        part.tags = outline.tags[lines]
        part.linked = outline.linked[lines]
        part.bold = outline.bold[lines]
        part.box_starts = (np.maximum(page.starts[boxes], start) - start).tolist()
        part.box_ends = (np.minimum(page.ends[boxes], end) - start).tolist()
        part.box_labels = [outline.box_labels[box] for box in boxes.tolist()]
        yield part


@cache
def load_scorer(path: Path = WEIGHTS) -> Scorer:
    with np.load(path, allow_pickle=False) as saved:

        def network(name: str) -> Network:
            layers = sum(key.startswith(f"{name}_weights") for key in saved)
            return [(saved[f"{name}_weights_{n}"], saved[f"{name}_biases_{n}"]) for n in range(layers)]

        labels, words = [END, *saved["labels"].tolist()], [END, *saved["words"].tolist()]
        vocabulary = Vocabulary(labels, saved["label_weights"], words, saved["word_weights"])
        return Scorer(vocabulary, network("first"), network("second"))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def predict(network: Network, features: Floats) -> Floats:
    """`features` has a column for each line."""
    values = features.T
    for weights, biases in network[:-1]:
        values = values @ weights
        values += biases
        np.maximum(values, 0, out=values)
    weights, biases = network[-1]
    chances: Floats = 0.5 + 0.5 * np.tanh((values @ weights + biases)[:, 0] / 2)
    return chances
