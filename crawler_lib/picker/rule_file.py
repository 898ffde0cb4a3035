"""Writes the picker's changes into a settings file, and leaves its comments and all else as they are."""

import re
import shutil
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.settings.access import Access
from crawler_lib.settings.patterns import is_within
from crawler_lib.settings.sections import SiteRule
from crawler_lib.storage.local import LocalStore

# A table's header, with the comments that stand just above it.
_HEADER = re.compile(r"(?m)(?:^[ \t]*#.*\n)*^[ \t]*(?P<header>\[.*)")
_OF_RULES = re.compile(r"""\[\[?\s*["']?rules\b["']?\s*(?P<rest>[.\]])""")


class Edit(NamedTuple):
    """What the user has made, and what they were shown before. Only the difference is written."""

    rule: SiteRule | None
    logins: Mapping[str, Access] = {}
    rule_before: SiteRule | None = None
    logins_before: Mapping[str, Access] = {}
    overrides: bool = False  # where the file has changed the same key meanwhile


class ConflictError(InputError):
    """The file has changed a key that the edit changes too."""


def save(path: Path, edit: Edit, page_url: str | None) -> None:
    """The file is read anew, so an edit that was made meanwhile stays. It is replaced whole or not at all."""
    path = path.resolve()
    try:
        text, newline = _read(path)
        with LocalStore(path.parent).writing(path.name) as draft:
            draft.write_text(edited(text, edit, page_url), encoding="utf-8", newline=newline)
            if path.exists():
                shutil.copymode(path, draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check its folder and its permissions.") from None
    except (TOMLKitError, ValueError) as error:
        raise InputError(f"{path} is no longer a valid settings file ({error}). Mend it, and save again.") from None


def edited(text: str, edit: Edit, page_url: str | None = None) -> str:
    text += "\n" * (text[-1:] not in ("", "\n"))
    if edit.rule:
        text = _with_rule(text, edit.rule, edit, page_url)
    document = tomlkit.parse(text)
    _change_logins(document, edit.logins_before, edit.logins)
    tomllib.loads(written := tomlkit.dumps(document))
    return written


def rule_values(rule: SiteRule) -> dict[str, Any]:
    """As a person would write them."""
    values = rule.model_dump(exclude_defaults=True)
    fields = {name: one["css"] if len(one) == 1 else one for name, one in values.pop("fields", {}).items()}
    return values | ({"fields": fields} if fields else {})


def _with_rule(text: str, rule: SiteRule, edit: Edit, page_url: str | None) -> str:
    document = tomlkit.parse(text)
    if isinstance(single := document.get("rules"), Table):  # `[rules]`, with one pair of brackets
        document["rules"] = AoT([single])
    rules = document.get("rules", [])
    stored = [SiteRule(**one.unwrap()) for one in rules]
    pattern = (edit.rule_before or rule).url
    if (same := next((place for place, one in enumerate(stored) if one.url == pattern), None)) is not None:
        _change_rule(rules[same], stored[same], edit)
        if rules[same].unwrap().keys() == {"url"} and rule_values(stored[same]).keys() != {"url"}:
            del rules[same]  # it would only hide the rules below it
        return tomlkit.dumps(document)
    place = _place_of(rule, stored, page_url)
    is_inline = "rules" in document and not isinstance(rules, AoT)
    table = tomlkit.inline_table() if is_inline else tomlkit.table()
    _change_rule(table, None, Edit(rule))
    if is_inline:
        rules.insert(place, table)
        return tomlkit.dumps(document)
    return _inserted(tomlkit.dumps(document), f"[[rules]]\n{table.as_string()}", place)


def _place_of(rule: SiteRule, stored: list[SiteRule], page_url: str | None) -> int:
    """The first rule that matches has a page. So a new one goes before those that would hide it, and hides none."""
    for place, one in enumerate(stored):
        would_hide = is_within(rule.url, one.url) or (page_url and one.covers(page_url) and rule.covers(page_url))
        if would_hide and not is_within(one.url, rule.url):
            return place
    return len(stored)


def _inserted(text: str, rule: str, place: int) -> str:
    """Put a rule's lines at a place among the others. tomlkit would put them between a table and its comment."""
    headers = [(found.start(), _OF_RULES.match(found["header"])) for found in _HEADER.finditer(text)]
    starts = [start for start, of_rules in headers if of_rules and of_rules["rest"] == "]"]
    after_the_last = (start for start, of_rules in headers if starts and start > starts[-1] and not of_rules)
    position = starts[place] if place < len(starts) else next(after_the_last, len(text))
    above, below = text[:position], text[position:]
    return above + "\n" * (bool(above) and not above.endswith("\n\n")) + rule + "\n" * bool(below) + below


def _change_rule(table: Any, stored: SiteRule | None, edit: Edit) -> None:
    in_file, before, after = (rule_values(one) if one else {} for one in (stored, edit.rule_before, edit.rule))
    fields_in_file, fields_before, fields_after = (values.pop("fields", {}) for values in (in_file, before, after))
    _change(lambda: table, in_file, _merged(in_file, before, after, edit.overrides))
    fields = _merged(fields_in_file, fields_before, fields_after, edit.overrides)
    if fields.keys() & fields_in_file.keys():
        _change(lambda: table["fields"], fields_in_file, fields)  # tomlkit's view of dotted keys lasts for one change
        return
    table.pop("fields", None)
    if isinstance(table, Table):
        for name, value in fields.items():
            table.add(tomlkit.key(["fields", name]), _inline(value))
    elif fields:
        table["fields"] = _inline(fields)


def _change_logins(document: tomlkit.TOMLDocument, before: Mapping[str, Access], after: Mapping[str, Access]) -> None:
    """An origin's headers stay, and so do the fields that a form has gained in the file meanwhile."""
    for origin in (*before, *(origin for origin in after if origin not in before)):
        if before.get(origin) == after.get(origin):
            continue
        sections = document.setdefault("access", tomlkit.table(is_super_table=True))
        name = next((name for name in sections if name.rstrip("/").lower() == origin), origin)
        section = sections.setdefault(name, tomlkit.table() if isinstance(sections, Table) else tomlkit.inline_table())
        if login := after.get(origin):
            section["login"] = login.login
            section.setdefault("form", tomlkit.inline_table())
            for field in (before[origin].form if origin in before else {}).keys() - login.form.keys():
                section["form"].pop(field, None)
            for field, value in login.form.items():
                section["form"][field] = value
        else:
            for key in ("login", "form"):
                section.pop(key, None)
            if not section:
                del sections[name]


def _merged(
    in_file: Mapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any], overrides: bool
) -> dict[str, Any]:
    """The file's keys, with the changes from `before` to `after`."""
    merged = dict(in_file)
    for name in (*after, *(name for name in before if name not in after)):
        if before.get(name) == after.get(name):
            continue
        if in_file.get(name) not in (before.get(name), after.get(name)) and not overrides:
            raise ConflictError(
                f"The file's rule has another value for {name}. Nothing was saved: save again to replace it."
            )
        merged[name] = after.get(name)
    return {name: value for name, value in merged.items() if value is not None}


def _change(table: Callable[[], Any], before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Touch only the keys that differ, since a key's comment goes with it."""
    for name in before.keys() - after.keys():
        del table()[name]
    for name, value in after.items():
        if before.get(name) != value:
            table()[name] = _inline(value)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({name: _inline(one) for name, one in value.items()})
    return table


def _read(path: Path) -> tuple[str, str | None]:
    if not path.exists():
        return "", None
    with path.open("rb") as file:
        text = open_text(file)
        return text.read(), "\r\n" if text.newlines == "\r\n" else None
