"""What is known of a URL before it is requested, as the features of a linear model."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from crawler_lib.web.urls import split_origin

MOST_WORDS = 24  # of each kind
MOST_NAMED_PARENTS = 8
STEM_LENGTH = 5
ALWAYS = "always"
WANTED_SHARE = "share"
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]{2,30}")  # a script without spaces goes in pairs
_NUMBER = re.compile(r"\d+")

# A name is a kind and a value, as in `anchor physics`.
Features = dict[str, float]


class Parent(NamedTuple):
    """A page that links to a URL."""

    url: str
    anchor: str
    is_wanted: bool


@dataclass(slots=True)
class Clues:
    """A URL, and a sample of the pages that linked to it before it was requested."""

    url: str
    host: str
    domain: str
    found_via: str
    parents: list[Parent] = field(default_factory=list)


def features_of(clues: Clues) -> Features:
    target = split_origin(clues.url)[1]
    features = {ALWAYS: 1.0, f"host {clues.host}": 1.0, f"via {clues.found_via}": 1.0}
    if clues.domain != clues.host:
        features[f"domain {clues.domain}"] = 1.0
    if folder := _folder_of(target):
        features[f"folder {clues.host}{folder}"] = 1.0
    own_words = _words_in([unquote(target)])
    anchor_words = _words_in(parent.anchor for parent in clues.parents)
    _add(features, "url", own_words)
    _add(features, "anchor", anchor_words)
    _add(features, "stem", {word[:STEM_LENGTH]: None for word in own_words + anchor_words if len(word) > STEM_LENGTH})
    if clues.parents:
        _add_parents(features, clues.parents)
    return features


def _add_parents(features: Features, parents: list[Parent]) -> None:
    wanted = sum(parent.is_wanted for parent in parents)
    features[WANTED_SHARE] = wanted / (len(parents) + 1)
    features["wanted_parents"] = math.log1p(wanted)
    features["other_parents"] = math.log1p(len(parents) - wanted)
    # These two teach which pages are good hubs, though they are not wanted themselves.
    named = [parent.url for parent in parents[:MOST_NAMED_PARENTS]]
    _add(features, "parent", named)
    _add(features, "parent_word", _words_in(unquote(split_origin(url)[1]) for url in named))


def _folder_of(target: str) -> str:
    first, slash, _ = target.partition("?")[0][1:].partition("/")
    return f"/{_NUMBER.sub('0', first)}/" if slash else ""


def _words_in(texts: Iterable[str]) -> list[str]:
    words = (word for text in texts for word in _WORD.findall(text.lower()))
    return list(dict.fromkeys(words))[:MOST_WORDS]


def _add(features: Features, kind: str, values: Iterable[str]) -> None:
    """Add features that together count as one."""
    names = [f"{kind} {value}" for value in values]
    for name in names:
        features[name] = len(names) ** -0.5
