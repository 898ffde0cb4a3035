"""An export's filters, in the order in which a page meets them. A new one is its option and its entry here."""

from collections.abc import Callable
from typing import NamedTuple

from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.patterns import pattern_regex
from crawler_lib.tables.sql import literal


class Filter(NamedTuple):
    option: str  # of `ExportOptions`. The filter is in force if that is set, and its removals are counted by this name.
    fails: Callable[[ExportOptions], str]  # Spark SQL that holds for a page to leave out
    counted_as: Callable[[ExportOptions], str] | None = None  # Spark SQL for a name of its own


def matches(patterns: tuple[str, ...], column: str = "url") -> str:
    return f"({' or '.join(f'{column} rlike {literal(pattern_regex(one))}' for one in patterns)})"


def _one_of(words: tuple[str, ...]) -> str:
    return f"({', '.join(map(literal, words))})"


def _failed_rule(options: ExportOptions) -> str:
    return f"get(filter(quality_failures, rule -> rule in {_one_of(options.rules)}), 0)"


FILTERS = (
    Filter("exclude", lambda options: f"{matches(options.exclude)} or {matches(options.exclude, 'landed_on')}"),
    Filter("include", lambda options: f"not {matches(options.include)}"),
    Filter("where", lambda options: "fails_where"),
    Filter("without", lambda options: "is_in_other_corpus"),
    Filter("decontaminate", lambda options: "is_contaminated"),
    Filter("language", lambda options: f"language not in {_one_of(options.language)}"),
    Filter("min_language_score", lambda options: f"language_score < {options.min_language_score!r}D"),
    Filter("min_words", lambda options: f"words < {options.min_words}"),
    Filter("max_words", lambda options: f"words > {options.max_words}"),
    Filter("quality", lambda options: f"{_failed_rule(options)} is not null", counted_as=_failed_rule),
)


def failed_filter(options: ExportOptions) -> str:
    """Spark SQL for the name of the first filter that a page fails, or null."""
    cases = [
        f"when {one.fails(options)} then {one.counted_as(options) if one.counted_as else literal(one.option)}"
        for one in FILTERS
        if getattr(options, one.option)
    ]
    return f"case {' '.join(cases)} end" if cases else "cast(null as string)"
