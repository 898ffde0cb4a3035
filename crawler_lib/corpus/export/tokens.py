"""Counts the tokens of texts with a tokenizer of Hugging Face's."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from crawler_lib.corpus.hub import hub_file
from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.tables.jars import cache_folder

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Spark's workers are forked, and each has one core

FILE = "tokenizer.json"
PIECE_CHARACTERS = 20_000  # some tokenizers take quadratic time
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?(?:@[\w.%-]+)?")
# Just before a single space between two words, where tokenizers start a new token anyway.
_LAST_BREAK = re.compile(r"(?s:.*\w)(?= \w)|(?s:.*\S)(?=\n)")


def read_tokenizer(name: str) -> str:
    """The JSON of a tokenizer that is known to load: from a file, a folder, S3, or a model's name on the hub."""
    path, hub_name = Path(name).expanduser(), name.removeprefix("hf://")
    if name.startswith(("s3://", "s3a://")):
        from crawler_lib.storage.files import cached_copy

        path = cached_copy(name, cache_folder())
    elif not path.exists() and _HUB_NAME.fullmatch(hub_name) and path.suffix != ".json":
        path = hub_file(hub_name, FILE)
    try:
        with (path / FILE if path.is_dir() else path).open("rb") as file:
            definition = open_text(file).read()
    except OSError as error:
        raise InputError(
            f"Cannot read the tokenizer {name}: {error.strerror}. Give a {FILE}, or a model's name."
        ) from None
    try:
        _compiled(definition)
    except Exception as error:  # the library raises no narrower class
        raise InputError(f"{name} is not a {FILE} ({str(error)[:200]}). Give one, or a model's name.") from None
    return definition


def count_tokens(definition: str, text: str) -> int:
    """No special token is added, and one that a text spells out counts as plain text."""
    options = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
    return sum(len(_compiled(definition).encode(piece, **options)) for piece in _pieces(text))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PIECE_CHARACTERS:
        last_break = _LAST_BREAK.match(text, start + PIECE_CHARACTERS // 2, start + PIECE_CHARACTERS)
        yield text[start : (start := last_break.end() if last_break else start + PIECE_CHARACTERS)]
    yield text[start:]


@lru_cache(maxsize=1)
def _compiled(definition: str) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(definition).compile()
