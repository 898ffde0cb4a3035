"""Gathers settings. Flags beat the environment, which beats a file, which beats what the crawl has stored."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.settings.access import Access
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sections import FieldRule, HostSettings, Region, SiteRule

Values = dict[str, Any]
ENV_PREFIX = "LAKECRAWL_"
MAX_FILE_BYTES = 10_000_000
_PATHS = ("block_file", "ca_file")
_WHOLE = {"access", "regions"}  # a header that is taken out of the file must not live on in the stored settings
_UNSET = ("none", "")
_SECTIONS: dict[str, tuple[str, type[BaseModel]]] = {
    "hosts": ('[hosts."example.org"]', HostSettings),
    "access": ('[access."https://example.org"]', Access),
    "regions": ("[regions.europe]", Region),
    "rules": ("[[rules]]", SiteRule),
}


def resolve(stored: Values, file: str | Path | None, environ: Mapping[str, str], given: Values) -> Settings:
    in_file = _from_file(Path(file)) if file else {}
    layers = [
        ("the stored settings", {key: value for key, value in stored.items() if key not in _WHOLE & in_file.keys()}),
        (str(file), in_file),
        ("the environment", _anchored(_from_environment(environ), Path.cwd())),
        ("the options given", _anchored(given, Path.cwd())),
    ]
    if any("forgotten" in layer for _, layer in layers[1:]):
        raise InputError("`forgotten` is not a setting. Only `lakecrawl forget` adds to it, and nothing takes away.")
    values: Values = {}
    for _, layer in layers:
        values = overlay(values, layer)
    try:
        return Settings(**values)
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0], layers)) from None


def from_assignments(assignments: Iterable[str]) -> Values:
    """The values of `--set KEY=VALUE` flags. A VALUE is TOML, or else plain text."""
    values: Values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"--set {assignment!r} is not KEY=VALUE. For example: --set delay_s=2")
        value = _parse_value(text)
        if nested := re.fullmatch(r"(hosts|regions|access)\.(.+)\.(\w+)", key):
            key = nested[1]
            value = {nested[2].strip("\"'"): {nested[3]: value}}
        values = overlay(values, {key: value})
    return values


def overlay(below: Values, above: Values) -> Values:
    merged = dict(below)
    for key, value in above.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = overlay(merged[key], value) if both_tables else value
    return merged


def _parse_value(text: str) -> Any:
    if text.lower() in _UNSET:
        return None
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _from_file(path: Path) -> Values:
    try:
        with path.open("rb") as file:
            text = open_text(file).read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 10 MB, too large for a settings file. Put long lists in block_file.")
        return _anchored(tomllib.loads(text), path.absolute().parent)
    except OSError as error:
        raise InputError(f"Cannot read the settings file {path}: {error.strerror}. Check the path.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path} is not valid TOML: {error}. A line looks like: scope = "host"') from None


def _from_environment(environ: Mapping[str, str]) -> Values:
    named = {name[len(ENV_PREFIX) :].lower(): text for name, text in environ.items() if name.startswith(ENV_PREFIX)}
    # Near misses are kept so that they are reported. The prefix also serves variables that are no settings.
    return {
        key: _parse_value(text)
        for key, text in named.items()
        if text and difflib.get_close_matches(key, Settings.model_fields, cutoff=0.8)
    }


def _anchored(values: Values, folder: Path) -> Values:
    """Paths made absolute, since the crawl may go on from another working directory."""
    return {
        key: str(folder / Path(value).expanduser()) if key in _PATHS and isinstance(value, str | Path) else value
        for key, value in values.items()
    }


def _explain(problem: ErrorDetails, layers: list[tuple[str, Values]]) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    path = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    source = next(name for name, layer in reversed(layers) if path[0] in layer)
    name = re.sub(r"//.*@", "//", ".".join(path))
    if problem["type"] != "extra_forbidden":
        may_be_secret = path[0] in ("access", "proxy") or "@" in str(problem["input"])
        shown = "" if may_be_secret or isinstance(problem["input"], dict) else f" ({problem['input']!r})"
        return f"Bad value for {name}{shown} in {source}: {message[0].lower()}{message[1:]}."
    if len(path) > 1:
        example, section = ("a field", FieldRule) if "fields" in path[1:-1] else _SECTIONS[path[0]]
        return (
            f"Unknown setting {name} in {source}. A section such as {example} takes {', '.join(section.model_fields)}."
        )
    close = difflib.get_close_matches(name.lower(), Settings.model_fields, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(Settings.model_fields)}."
    return f"Unknown setting {name} in {source}. {hint}"
