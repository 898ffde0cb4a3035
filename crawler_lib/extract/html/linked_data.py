"""A page's JSON-LD, as the things that it describes."""

from typing import Any

import orjson
from selectolax.lexbor import LexborNode

Thing = dict[str, Any]

MOST_SCRIPTS = 12
MOST_THINGS = 200
LONGEST_SCRIPT = 1_000_000
_BREAKS_AS_SPACES = str.maketrans("\n\r\t", "   ")  # JSON allows none in a string, but many pages have them
_ARTICLES = ("Article", "Posting", "Report", "Recipe", "HowTo", "Question", "Review", "Thesis", "Chapter")


class LinkedData:
    """The things at the top of each script and of its graph, and what each page among them is mainly about."""

    def __init__(self, all_scripts: list[LexborNode]) -> None:
        self.things: list[Thing] = []
        scripts = [one for one in all_scripts if "ld+json" in (one.attributes.get("type") or "")]
        for script in scripts[:MOST_SCRIPTS]:
            source = script.text()
            if len(source) <= LONGEST_SCRIPT:
                self._add(_parsed(source), depth=0)
        self.articles = [one for one in self.things if is_a(one, _ARTICLES)]
        self.pages = [one for one in self.things if is_a(one, ("Page",))]

    def named(self, identifier: object) -> Thing:
        """The thing that another refers to by its `@id`."""
        return next((one for one in self.things if identifier and one.get("@id") == identifier), {})

    def _add(self, value: object, depth: int) -> None:
        for one in value[:MOST_THINGS] if isinstance(value, list) else [value]:
            if isinstance(one, dict) and depth < 3 and len(self.things) < MOST_THINGS:
                self.things.append(one)
                self._add(one.get("@graph"), depth + 1)
                if isinstance(one.get("mainEntity"), dict):
                    self._add(one["mainEntity"], depth + 1)


def is_a(thing: Thing, endings: tuple[str, ...]) -> bool:
    types = thing.get("@type")
    return any(
        isinstance(one, str) and one.endswith(endings) for one in (types if isinstance(types, list) else [types])
    )


def string_of(thing: Thing, key: str) -> str:
    value = thing.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, str) else ""


def _parsed(source: str) -> object:
    for attempt in (source, None):
        try:
            return orjson.loads(attempt or source.translate(_BREAKS_AS_SPACES).strip().removesuffix(";"))
        except orjson.JSONDecodeError:
            continue
    return None
