"""Trains the scorer from a folder of labelled pages: NAME.html, with its main text in NAME.txt.

    python -m crawler_lib.extract.train FOLDER [OUT.npz]

It needs the `train` extra. Each model learns from what the one before it says of pages which that one has not
seen, since that is all it will get in use.
"""

import argparse
import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import sparse
from selectolax.lexbor import LexborHTMLParser
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from crawler_lib.extract.features import Floats, Geometry, context_features, label_words, shape_features, text_words
from crawler_lib.extract.outline import Outline, outline_of
from crawler_lib.extract.scorer import WEIGHTS, Network, Scorer, Vocabulary, predict
from crawler_lib.extract.text import title_of
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import host_of, normalize_url

M = TypeVar("M")

FOLDS = 4
LEAST_SITES = 8  # a word must be in use on this many sites, which keeps the names of sites out
SHINGLE = 4
LAYERS = (48, 16)
MEMBERS = 3
EPOCHS = 6


@dataclass
class Example:
    site: str
    outline: Outline
    page: Geometry
    features: Floats
    is_main: np.ndarray
    weights: Floats


def make_example(html: str, main_text: str, name: str) -> Example | None:
    tree = LexborHTMLParser(html)
    if not (tree.body and main_text.strip() and (outline := outline_of(tree.body)).lines):
        return None
    page = Geometry(outline)
    is_main = _label(outline.lines, main_text)
    # A line counts by its share of its page's score. Short ones count for more, since they carry the structure.
    weights = (page.size + 15) / ((page.size * is_main).sum() + 500)
    own = tree.css_first("link[rel=canonical], meta[property='og:url']")
    url = own and normalize_url(own.attrs.get("href") or own.attrs.get("content") or "")
    features = shape_features(outline, page, title_of(tree) or "")
    return Example(domain_of(host_of(url)) if url else name, outline, page, features, is_main, np.minimum(weights, 0.2))


def train(examples: Sequence[Example]) -> Scorer:
    vocabulary, held_out = _cross_fit(examples, _fit_vocabulary)
    for example, other in zip(examples, held_out, strict=True):
        example.features = np.vstack([example.features, other.features(example.outline, example.page)])
    first, held_out_networks = _cross_fit(examples, _fit_network)
    for example, network in zip(examples, held_out_networks, strict=True):
        context = context_features(example.page, predict(network, example.features))
        example.features = np.vstack([example.features, context])
    return Scorer(vocabulary, first, _fit_network(examples))


def _label(lines: list[str], main_text: str) -> np.ndarray:
    """A line is main text if it is a line of it, or most of its words lie in runs that it has too."""

    def words(text: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", text.lower()))

    def runs(sequence: Sequence[str]) -> Iterator[tuple[str, ...]]:
        return zip(*(sequence[start:] for start in range(SHINGLE)), strict=False)

    wanted_lines, wanted_runs = set(map(words, main_text.splitlines())) - {()}, set(runs(words(main_text)))
    by_line = list(map(words, lines))
    covered = np.zeros(sum(map(len, by_line)))
    for start, run in enumerate(runs([word for line in by_line for word in line])):
        if run in wanted_runs:
            covered[start : start + SHINGLE] = 1
    parts = np.split(covered, np.cumsum([len(line) for line in by_line])[:-1])
    return np.array(
        [2 * part.sum() > len(line) or line in wanted_lines for line, part in zip(by_line, parts, strict=True)]
    )


def _cross_fit(examples: Sequence[Example], fit: Callable[[Sequence[Example]], M]) -> tuple[M, list[M]]:
    """The model of all examples, and for each example a model that has seen no page of its site."""
    folds = [zlib.crc32(example.site.encode()) % FOLDS for example in examples]
    models = [fit([one for one, own in zip(examples, folds, strict=True) if own != fold]) for fold in range(FOLDS)]
    return fit(examples), [models[fold] for fold in folds]


def _fit_vocabulary(examples: Sequence[Example]) -> Vocabulary:
    boxes = [
        [[w for label in labels for w in label_words(label)] for labels in one.outline.box_labels] for one in examples
    ]
    lines = [list(map(text_words, one.outline.lines)) for one in examples]
    label_columns, word_columns = _common(examples, boxes), _common(examples, lines)
    blocks = []
    for example, box_words, line_words in zip(examples, boxes, lines, strict=True):
        page, in_boxes = example.page, _counts(box_words, label_columns)
        here = np.arange(page.count)[:, None]
        inside = sparse.csr_array((page.starts <= here) & (here < page.ends), dtype=np.float32)
        blocks.append(sparse.hstack([inside @ in_boxes, in_boxes[page.own_box], _counts(line_words, word_columns)]))
    shapes, is_main, weights = _stacked(examples)
    # The shapes are there so that words learn only what shapes do not tell.
    everything = sparse.hstack(
        [sparse.vstack(blocks), (shapes - shapes.mean(0)) / (shapes.std(0) + 1e-6)], format="csr"
    )
    learned = LogisticRegression(C=0.004, max_iter=150).fit(everything, is_main, weights).coef_[0].tolist()
    count = len(label_columns)
    return Vocabulary(
        {word: complex(learned[column], learned[count + column]) for word, column in label_columns.items()},
        {word: learned[2 * count + column] for word, column in word_columns.items()},
    )


def _common(examples: Sequence[Example], words: list[list[list[str]]]) -> dict[str, int]:
    sites = defaultdict(set)
    for example, rows in zip(examples, words, strict=True):
        for word in {word for row in rows for word in row}:
            sites[word].add(example.site)
    return {word: column for column, word in enumerate(sorted(w for w in sites if len(sites[w]) >= LEAST_SITES))}


def _counts(rows: list[list[str]], columns: dict[str, int]) -> sparse.csr_array:
    cells = np.array([(n, columns[word]) for n, row in enumerate(rows) for word in row if word in columns], np.int32)
    return sparse.csr_array((np.ones(len(cells), np.float32), cells.reshape(-1, 2).T), (len(rows), len(columns)))


def _stacked(examples: Sequence[Example]) -> tuple[Floats, np.ndarray, Floats]:
    weights = np.concatenate([one.weights for one in examples])
    features = np.hstack([one.features for one in examples]).T
    return features, np.concatenate([one.is_main for one in examples]), weights / weights.mean()


def _fit_network(examples: Sequence[Example]) -> Network:
    """Several small networks, set side by side as one that gives their mean."""
    features, is_main, weights = _stacked(examples)
    mean, spread = features.mean(0), features.std(0) + 1e-6
    features, members = (features - mean) / spread, []
    for seed in range(MEMBERS):
        member = MLPClassifier(LAYERS, alpha=0.3, batch_size=512, max_iter=EPOCHS, random_state=seed)
        members.append(member.fit(features, is_main, weights))
    first, middle, last = zip(*(member.coefs_ for member in members), strict=True)
    biases = [np.concatenate(layer) for layer in zip(*(member.intercepts_ for member in members), strict=True)]
    inputs = np.hstack(first) / spread[:, None]
    return [
        (inputs, biases[0] - mean @ inputs),
        (sparse.block_diag(middle).toarray(), biases[1]),
        (np.vstack(last) / MEMBERS, biases[2].mean(keepdims=True)),
    ]


def read_folder(folder: Path) -> Iterable[Example]:
    for path in sorted(folder.glob("*.html")):
        html, main_text = (path.with_suffix(end).read_text("utf-8-sig", "replace") for end in (".html", ".txt"))
        if example := make_example(html, main_text, path.stem):
            yield example


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the main-text scorer.")
    parser.add_argument("folder", type=Path, help="pages as NAME.html, each with its main text as NAME.txt")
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
