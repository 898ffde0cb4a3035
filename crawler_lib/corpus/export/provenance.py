"""What an export's manifest says of how it was made. Users publish it, so it has nothing of their own set-up."""

import os
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any

from crawler_lib.settings.export import ExportOptions
from crawler_lib.settings.model import Settings

_DESCRIBING = {
    "scope",
    "include",
    "exclude",
    "media",
    "max_depth",
    "max_pages",
    "max_pages_per_host",
    "delay_s",
    "keep_links",
    "recrawl_days",
    "extractor",
    "text_format",
    "near_duplicate_similarity",
}
_PATTERNS = ("include", "exclude", "prefer")
_WITHHELD = "(a pattern for a host that is not in this export)"


def public_settings(settings: Settings, hosts: Collection[str]) -> dict[str, Any]:
    return _with_public_patterns(settings.model_dump(mode="json", include=_DESCRIBING), hosts)


def public_options(options: ExportOptions, hosts: Collection[str]) -> dict[str, Any]:
    values = _with_public_patterns(options.model_dump(mode="json"), hosts)
    places = {name: list(map(public_place, values[name])) for name in ("without", "decontaminate")}
    return values | places | {"tokenizer": options.tokenizer and public_source(options.tokenizer)}


def public_place(place: str) -> str:
    return place.rstrip("/").rpartition("/")[2]


def public_matches(matches: Mapping[str, Mapping[str, int]]) -> dict[str, dict[str, int]]:
    """Files of one name, such as several benchmarks' test.jsonl, are told apart by a number."""
    public: dict[str, dict[str, int]] = {}
    for step, counts in matches.items():
        names = list(map(public_place, counts))
        public[step] = {
            name if names.count(name) == 1 else f"{name} ({number})": count
            for number, (name, count) in enumerate(zip(names, counts.values(), strict=True), 1)
        }
    return public


def public_source(source: str) -> str:
    """A model's file without its folders or its bucket. A name on the model hub stays whole."""
    is_own_file = source.startswith(("/", "~", ".", "s3://", "s3a://")) or os.path.exists(source)
    return source.rpartition("/")[2] if is_own_file else source


def _with_public_patterns(values: Mapping[str, Any], hosts: Collection[str]) -> dict[str, Any]:
    def shown(pattern: str) -> str:
        host = re.sub(r":\d+$", "", pattern.partition("/")[0])
        return pattern if host == "*" or any(fnmatchcase(one, host) for one in hosts) else _WITHHELD

    return {name: list(map(shown, value)) if name in _PATTERNS else value for name, value in values.items()}
