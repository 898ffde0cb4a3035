"""Reads `--score NAME=...`, and finds the model or the function that it names."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import xxhash

from crawler_lib.corpus.hub import fasttext_file_of, hub_file
from crawler_lib.errors import InputError
from crawler_lib.records.curation import FILTER_COLUMNS
from crawler_lib.tables.jars import cache_folder

FORGET = "none"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_FUNCTION = re.compile(r"(?:[^\W\d]\w*\.)*[^\W\d]\w*:[^\W\d][\w.]*")
_EXAMPLES = "as in quality=model.bin#hq, quality=hf://OWNER/REPO#hq or size=my_module:my_function"


class Choice(NamedTuple):
    """A score as the crawl remembers it."""

    source: str
    folder: str | None = None  # where its module was found
    revision: int = 0  # goes up when a function gives other scores though its own files are the same


class Scorer(NamedTuple):
    name: str
    choice: Choice
    file_hash: str  # of the model, or of the function's module or package
    model: str | None = None  # a local file. Without one, `choice` names a function.
    label: str | None = None

    @property
    def fingerprint(self) -> str:
        part = self.label if self.model else self.choice.source
        revision = f" {self.choice.revision}" if self.choice.revision else ""
        return xxhash.xxh3_64_hexdigest(f"{self.file_hash} {part or self.name}{revision}".encode())


def read_choices(given: str | Iterable[str] | Mapping[str, object]) -> dict[str, Choice]:
    if isinstance(given, Mapping):
        if not all(isinstance(source, str | os.PathLike) for source in given.values()):
            raise InputError(f"Give a score as text, which each worker can load it by, {_EXAMPLES}.")
        given = [f"{name}={source}" for name, source in given.items()]
    choices = {}
    for text in [given] if isinstance(given, str) else given:
        name, _, source = (part.strip() for part in text.partition("="))
        if not (_NAME.fullmatch(name) and source):
            raise InputError(f"Bad value for --score ({text!r}): give a name of letters, digits and _, {_EXAMPLES}.")
        if name.lower() in FILTER_COLUMNS:
            raise InputError(
                f"A score cannot be named {name}, since --where has a column of that name. Choose another."
            )
        is_path = source != FORGET and "://" not in source and not _FUNCTION.fullmatch(source)
        choices[name] = Choice(os.path.abspath(os.path.expanduser(source)) if is_path else source)
    return choices


def find_scorer(name: str, choice: Choice) -> Scorer:
    """A model is fetched if it is not here yet. No code of a function's module runs."""
    if _FUNCTION.fullmatch(choice.source):
        folder, file = _find_module(choice.source.partition(":")[0], choice.folder)
        top = Path(folder, choice.source.partition(":")[0].partition(".")[0])
        sources = sorted(top.rglob("*.py")) if top in file.parents else [file]  # a function may call the rest
        return Scorer(
            name, choice._replace(folder=folder), xxhash.xxh3_64_hexdigest("".join(map(_hash_of, sources)).encode())
        )
    place, _, label = choice.source.rpartition("#") if re.search("#[^/]*$", choice.source) else (choice.source, "", "")
    if not (file := _model_file(place)).is_file():
        raise InputError(f"There is no model file {place}. Give a fastText model or a function, {_EXAMPLES}.")
    return Scorer(name, choice, _hash_of(file), str(file), label or None)


def _find_module(module: str, known_folder: str | None) -> tuple[str, Path]:
    """The folder that a module is imported from, and its file."""
    stem = Path(*module.split("."))
    invalidate_caches()
    for folder in filter(None, (known_folder, os.getcwd(), *sys.path)):
        found = PathFinder.find_spec(stem.name, [str(Path(folder, stem.parent))])
        if found and found.origin and os.path.isfile(found.origin):
            return os.path.abspath(folder), Path(found.origin)
    try:
        found = find_spec(module)  # such as one that is installed as editable
    except (ImportError, ValueError):
        found = None
    if not (found and found.origin and os.path.isfile(found.origin)):
        raise InputError(f"There is no module {module}. Put {stem}.py in this folder, or its folder on PYTHONPATH.")
    return os.getcwd(), Path(found.origin)


def _model_file(place: str) -> Path:
    if place.startswith("hf://"):
        owner, _, rest = place.removeprefix("hf://").partition("/")
        name, _, file = rest.partition("/")
        repository = f"{owner}/{name}"
        return hub_file(repository, file or fasttext_file_of(repository))
    if "://" not in place:
        return Path(place)
    from crawler_lib.storage.files import cached_copy

    return cached_copy(place, cache_folder())


def _hash_of(file: Path) -> str:
    try:
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, xxhash.xxh3_64)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    return digest.hexdigest()
