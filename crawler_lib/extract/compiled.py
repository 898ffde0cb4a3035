"""Chooses between the reader's two forms: the one that `setup.py` has compiled, and its source, which gives the same.

The compiled one runs only if it was built from the source as that is now. `setup.py` reads this file too.
"""

import hashlib
import logging
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

FOLDER = Path(__file__).parent
STAMP = FOLDER / f"compiled.{sys.implementation.cache_tag}.sha256"
FROM_SOURCE = "LAKECRAWL_UNCOMPILED"  # an environment variable
_MODULES = (
    *("blocks", "change", "gist", "html/elements", "html/links", "writers/escaping", "writers/markdown"),
    *(f"html/main_text/{name}" for name in ("measures", "page", "regions")),
    *(f"html/reading/{name}" for name in "endings inline line lists outline paragraphs roles tables walk".split()),
)


def sources() -> list[Path]:
    return [FOLDER / f"{name}.py" for name in _MODULES]


def digest() -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sources())).hexdigest()


@cache
def is_compiled() -> bool:
    return not os.environ.get(FROM_SOURCE) and STAMP.exists() and STAMP.read_text() == digest()


def choose_form() -> None:
    if not is_compiled():
        sys.meta_path.insert(0, _SourceFinder())


@cache
def warn_if_slow() -> None:
    if not is_compiled() and not os.environ.get(FROM_SOURCE):
        cause = "has changed since it was compiled" if STAMP.exists() else "was installed without a C compiler"
        logging.getLogger("lakecrawl").warning(
            "The HTML reader %s, so it is slower. With a compiler at hand, install lakecrawl again.", cause
        )


class _SourceFinder:
    """Python would take a compiled module before the source beside it."""

    def __init__(self) -> None:
        self._paths = {
            ".".join([__package__, *path.relative_to(FOLDER).with_suffix("").parts]): path for path in sources()
        }

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._paths[name]) if name in self._paths else None
