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
    return values | {"tokenizer": options.tokenizer and public_source(options.tokenizer)}


def public_source(source: str) -> str:
    """A model's file without its folders or its bucket. A name on the model hub stays whole."""
    is_own_file = source.startswith(("/", "~", ".", "s3://", "s3a://")) or os.path.exists(source)
    return source.rpartition("/")[2] if is_own_file else source


def _with_public_patterns(values: Mapping[str, Any], hosts: Collection[str]) -> dict[str, Any]:
    def shown(pattern: str) -> str:
        host = re.sub(r":\d+$", "", pattern.partition("/")[0])
        return pattern if host == "*" or any(fnmatchcase(one, host) for one in hosts) else _WITHHELD

    return {name: list(map(shown, value)) if name in _PATTERNS else value for name, value in values.items()}
