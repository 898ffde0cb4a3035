"""The other columns of a seed's row, as text by their headings."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

MAX_CHARACTERS = 100_000  # of one seed's


class Cell(NamedTuple):
    place: str  # such as "line 3"
    text: str  # what should be a URL
    metadata: dict[str, str] | None = None


def column_names(headings: Sequence[str], width: int) -> list[str]:
    """A name for each column. One without a heading of its own is `column_3`, by its place."""
    names: dict[str, None] = {}
    for index in range(width):
        heading = " ".join(headings[index].split()) if index < len(headings) else ""
        names[heading if heading and heading not in names else f"column_{index + 1}"] = None
    return list(names)


def metadata_of(columns: Iterable[tuple[str, Any]], seed_column: str | None) -> dict[str, str] | None:
    """Empty cells are left out. None means that the row has no other column."""
    others = [(name, _as_text(value)) for name, value in columns if name != seed_column]
    return {_as_text(name): text for name, text in others if text} if others else None


def _as_text(value: Any) -> str:
    """A value as a spreadsheet shows it, so that one list gives the same text in every format."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value).strip().encode(errors="replace").decode()
