"""Unpacks the crawls that `make` stored."""

import json
import tarfile
from pathlib import Path

FORMATS = sorted(
    int(path.name.split(".")[0].removeprefix("format-")) for path in Path(__file__).parent.glob("*.tar.xz")
)


def unpack(folder, version=FORMATS[0]):
    """Puts `finished`, `fetching` and `publishing` in the folder, and returns what the release read from the first."""
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def files_of(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def same_rows(found, expected):
    """Whether the rows agree in the columns that the release had, in any order."""
    names = sorted({name for row in expected for name in row})
    return sorted(repr([row.get(name) for name in names]) for row in found) == sorted(
        repr([row.get(name) for name in names]) for row in expected
    )


def without_scores(exported):
    """Exported rows without the labels that curation gives anew when its rules have changed."""
    relabelled = ("language_score", "quality_failures", "words")
    return [{name: value for name, value in row.items() if name not in relabelled} for row in exported]
