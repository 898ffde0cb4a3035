"""Trains the scorer from a folder of labelled pages, as `examples` reads it.

    python -m crawler_lib.extract.html.main_text.train FOLDER [OUT.npz]

It needs the `train` extra. Each model learns from what the one before it says of pages which that one has not
seen, since that is all it will get in use.
"""

import argparse
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from crawler_lib.extract.html.main_text.examples import Example, read_folder
from crawler_lib.extract.html.main_text.features import (
    END,
    Floats,
    context_features,
    label_words,
    opening_words,
)
from crawler_lib.extract.html.main_text.regions import Choice
from crawler_lib.extract.html.main_text.scorer import WEIGHTS, Network, Scorer, Vocabulary, locate, numbering, predict
from crawler_lib.extract.html.reading.outline import Outline

M = TypeVar("M")

FOLDS = 4
LEAST_SITES = 8  # a word must be in use on this many sites, which keeps the names of sites out
LAYERS = (48, 16)
FIRST_MEMBERS, MEMBERS = 2, 6
EPOCHS = 8
DECAY = 0.5
WORDLESS_PERCENT = 25
WORD_FREEDOM = 0.005  # the inverse of the penalty on the weights of words


def train(examples: Sequence[Example]) -> Scorer:
    vocabulary, held_out = _cross_fit(examples, _fit_vocabulary)
    for example, other in zip(examples, held_out, strict=True):
        # Some pages are read as if in an unknown language, so that the networks can also do without its words.
        if zlib.crc32(example.features.tobytes()) % 100 < WORDLESS_PERCENT:
            other = Vocabulary(other.labels, other.label_weights, other.words[:1], other.word_weights[:1])
        example.features = np.vstack([example.features, other.features(example.outline, example.page)])
    first, held_out_networks = _cross_fit(examples, partial(_fit_network, count=FIRST_MEMBERS))
    for example, network in zip(examples, held_out_networks, strict=True):
        context = context_features(example.page, predict(network, example.features))
        example.features = np.vstack([example.features, context])
    return Scorer(vocabulary, first, _fit_network(examples, MEMBERS))


def _cross_fit(examples: Sequence[Example], fit: Callable[[Sequence[Example]], M]) -> tuple[M, list[M]]:
    """The model of all examples, and for each example a model that has seen no page of its site."""
    folds = [zlib.crc32(example.site.encode()) % FOLDS for example in examples]
    models = [fit([one for one, own in zip(examples, folds, strict=True) if own != fold]) for fold in range(FOLDS)]
    return fit(examples), [models[fold] for fold in folds]


def _fit_vocabulary(examples: Sequence[Example]) -> Vocabulary:
    labels, words = _common(examples, label_words), _common(examples, opening_words)
    label_numbers, word_numbers, blocks = numbering(labels), numbering(words), []
    for example in examples:
        page, here = example.page, np.arange(example.page.count)[:, None]
        in_boxes = _counts(label_words(example.outline), label_numbers, len(page.starts))
        in_lines = _counts(opening_words(example.outline), word_numbers, page.count)
        inside = sparse.csr_array((page.starts <= here) & (here < page.ends), dtype=np.float32)
        blocks.append(sparse.hstack([inside @ in_boxes, in_boxes[page.own_box], in_lines], "csr")[example.weights > 0])
    shapes, is_main, weights = _stacked(examples)
    # The shapes are there so that words learn only what shapes do not tell.
    shapes = (shapes - shapes.mean(0)) / (shapes.std(0) + 1e-6)
    everything = sparse.hstack([sparse.vstack(blocks), sparse.csr_array(shapes)], format="csr")
    learned = LogisticRegression(C=WORD_FREEDOM, max_iter=100).fit(everything, is_main, weights).coef_[0]
    of_labels, of_words, _ = np.split(learned, [2 * len(labels), 2 * len(labels) + len(words)])
    return Vocabulary(labels, of_labels.reshape(2, -1), words, of_words)


def _common(examples: Sequence[Example], words_of: Callable[[Outline], list[bytes]]) -> list[bytes]:
    sites = defaultdict(set)
    for example in examples:
        for word in set(words_of(example.outline)) - {END}:
            sites[word].add(example.site)
    return [END, *sorted(word for word in sites if len(sites[word]) >= LEAST_SITES)]


def _counts(words: list[bytes], numbers: dict[bytes, int], rows: int) -> sparse.csr_array:
    cells = locate(words, numbers)
    return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (rows, len(numbers)))


def _stacked(examples: Sequence[Example]) -> tuple[Floats, Choice, Floats]:
    """The features, labels and weights of all the blocks whose label is known."""
    weights = np.concatenate([one.weights[one.weights > 0] for one in examples]).astype(np.float32)
    features = np.hstack([one.features[:, one.weights > 0] for one in examples]).T
    return features, np.concatenate([one.is_main[one.weights > 0] for one in examples]), weights / weights.mean()


def _fit_network(examples: Sequence[Example], count: int) -> Network:
    """`count` small networks, set side by side as one that gives their mean."""
    features, is_main, weights = _stacked(examples)
    mean, spread = features.mean(0), features.std(0) + 1e-6
    features, members = (features - mean) / spread, []
    for seed in range(count):
        member = MLPClassifier(LAYERS, alpha=DECAY, batch_size=512, max_iter=EPOCHS, random_state=seed)
        members.append(member.fit(features, is_main, weights))
    first, middle, last = zip(*(member.coefs_ for member in members), strict=True)
    biases = [np.concatenate(layer) for layer in zip(*(member.intercepts_ for member in members), strict=True)]
    inputs = np.hstack(first) / spread[:, None]
    return [
        (inputs, biases[0] - mean @ inputs),
        (sparse.block_diag(middle).toarray(), biases[1]),
        (np.vstack(last) / count, biases[2].mean(keepdims=True)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the main-text scorer.")
    parser.add_argument("folder", type=Path, help="pages as NAME.html, each with NAME.txt or NAME.json")
    parser.add_argument("out", type=Path, nargs="?", default=WEIGHTS, help="default: the weights in use")
    given = parser.parse_args()
    try:
        examples = list(read_folder(given.folder))
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing: every page needs its main text")
    if len({example.site for example in examples}) < 2 * LEAST_SITES:
        parser.error(f"{given.folder} needs labelled pages of {2 * LEAST_SITES} sites or more")
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
    train(examples).save(given.out)
    print(f"Trained on {len(examples)} pages, and wrote {given.out}.")


if __name__ == "__main__":
    main()
