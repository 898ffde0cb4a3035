"""Reads a folder of labelled pages for `train`, and labels each block.

A page is NAME.html. Its main text is NAME.txt, or NAME.json has snippets: {"with": [...], "without": [...]}.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crawler_lib.decoding import decode_page, open_text
from crawler_lib.extract.html.main_text.features import Floats, Geometry, shape_features
from crawler_lib.extract.html.main_text.regions import Choice
from crawler_lib.extract.html.reading.outline import Outline
from crawler_lib.extract.html.text import HtmlPage
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import host_of, normalize_url

SHINGLE = 4
MOST_WEIGHT = 0.2
SNIPPET_WEIGHT = 0.1
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # each character counts as a word
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")


@dataclass
class Example:
    site: str
    outline: Outline
    page: Geometry
    features: Floats
    is_main: Choice
    weights: Floats  # 0 for a block whose label is not known


def read_folder(folder: Path) -> Iterator[Example]:
    """The part of a name before `--` is its site, for a page that does not name its own."""
    for path in sorted(folder.glob("*.html")):
        html = HtmlPage(decode_page(path.read_bytes())[0])
        if not (outline := html.outline).blocks:
            continue
        page = Geometry(outline)
        if (snippets := path.with_suffix(".json")).exists():
            is_main, weights = _label_by_snippets(page, json.loads(snippets.read_bytes()))
        else:
            with path.with_suffix(".txt").open("rb") as file:
                is_main, weights = _label_by_text(page, open_text(file).read())
        outline.menus, outline.hidden, outline.bylines = [], [], []  # they would keep the tree in memory
        if is_main.any():
            features = shape_features(outline, page, html.title or "", html.description)
            yield Example(_site_of(html) or path.stem.partition("--")[0], outline, page, features, is_main, weights)


def _site_of(html: HtmlPage) -> str | None:
    own = html.tree.css_first("link[rel=canonical], meta[property='og:url']")
    url = own and normalize_url(own.attrs.get("href") or own.attrs.get("content") or "")
    return domain_of(host_of(url)) if url else None


def _label_by_text(page: Geometry, main_text: str) -> tuple[Choice, Floats]:
    """A block is main text if it is a line of it, or most of its words lie in runs that it has too."""
    wanted_lines = Counter(filter(None, map(_words, main_text.splitlines())))
    wanted_runs, blocks = set(_runs(_words(main_text))), list(map(_words, page.texts))
    ends = np.cumsum([len(block) for block in blocks])
    runs_over = np.zeros(ends[-1])
    for start, run in enumerate(_runs([word for block in blocks for word in block])):
        if run in wanted_runs:
            runs_over[start : start + SHINGLE] += 1
    parts = np.split(runs_over, ends[:-1])
    is_main = np.array([2 * np.count_nonzero(part) > len(part) for part in parts])
    # A heading is also in the table of contents. The copy that counts is the one whose neighbours match too.
    copies = defaultdict(list)
    for number, block in enumerate(blocks):
        if block in wanted_lines:
            copies[block].append(number)
    for block, numbers in copies.items():
        numbers.sort(key=lambda number: page.linked[number] - parts[number].sum())
        is_main[numbers[: wanted_lines[block]]] = True
        is_main[[one for one in numbers[wanted_lines[block] :] if page.linked[one] > 0.5]] = False
    # A block counts by its share of its page's score. Short ones count for more, since they carry the structure.
    weights = np.minimum((page.size + 15) / ((page.size * is_main).sum() + 500), MOST_WEIGHT)
    return is_main, weights * np.array([bool(block) for block in blocks])


def _label_by_snippets(page: Geometry, snippets: dict[str, list[str]]) -> tuple[Choice, Floats]:
    """Only the blocks that hold a snippet are known. A wanted one counts where it is in one block alone."""
    blocks = ["".join(_words(text)) for text in page.texts]
    is_main, weights = np.zeros(page.count, bool), np.zeros(page.count, np.float32)
    for key in ("without", "with"):
        for snippet in filter(None, ("".join(_words(one)) for one in snippets.get(key, ()))):
            holders = [number for number, block in enumerate(blocks) if snippet in block]
            if holders and (key == "without" or len(holders) == 1):
                is_main[holders], weights[holders] = key == "with", SNIPPET_WEIGHT / len(holders)
    return is_main, weights


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(SHINGLE)), strict=False)
