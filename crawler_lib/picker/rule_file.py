"""Adds a rule and a login to a settings file, and leaves its comments and all else as they are."""

import shutil
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from crawler_lib.decoding import open_text
from crawler_lib.errors import InputError
from crawler_lib.settings.access import Access
from crawler_lib.settings.sections import SiteRule
from crawler_lib.storage.local import LocalStore


def save(path: Path, rule: SiteRule | None, access: Mapping[str, Access], page_url: str | None, replaces: bool) -> None:
    """The file is read anew, so an edit that was made meanwhile stays. It is replaced whole or not at all."""
    path = path.resolve()
    try:
        text, newline = _read(path)
        with LocalStore(path.parent).writing(path.name) as draft:
            draft.write_text(with_rule(text, rule, access, page_url, replaces), encoding="utf-8", newline=newline)
            if path.exists():
                shutil.copymode(path, draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check its folder and its permissions.") from None
    except (TOMLKitError, ValueError) as error:
        raise InputError(f"{path} is no longer a valid settings file ({error}). Mend it, and save again.") from None


def with_rule(
    text: str, rule: SiteRule | None, access: Mapping[str, Access], page_url: str | None, replaces: bool
) -> str:
    """A new rule goes before any that would take its page from it.

    One with the same pattern is added to, and loses its other keys only if the new one `replaces` it.
    """
    document = tomlkit.parse(text + "\n" * (text[-1:] not in ("", "\n")))
    if rule:
        _put_rule(document, rule, page_url, replaces)
    for origin, login in access.items():
        sections = document.setdefault("access", tomlkit.table(is_super_table=True))
        section = sections.setdefault(
            origin, tomlkit.table() if isinstance(sections, Table) else tomlkit.inline_table()
        )
        section["login"], section["form"] = login.login, _inline(login.form)
    tomllib.loads(written := tomlkit.dumps(document))
    return written


def rule_values(rule: SiteRule) -> dict[str, Any]:
    """As a person would write them."""
    values = rule.model_dump(exclude_defaults=True)
    fields = {name: one["css"] if len(one) == 1 else one for name, one in values.pop("fields", {}).items()}
    return values | ({"fields": fields} if fields else {})


def _put_rule(document: tomlkit.TOMLDocument, rule: SiteRule, page_url: str | None, replaces: bool) -> None:
    if isinstance(single := document.get("rules"), Table):  # `[rules]`, with one pair of brackets
        document["rules"] = AoT([single])
    rules = document.setdefault("rules", tomlkit.aot())
    stored = [SiteRule(**one.unwrap()) for one in rules]
    same = next((place for place, one in enumerate(stored) if one.url == rule.url), None)
    table = rules[same] if same is not None else tomlkit.table() if isinstance(rules, AoT) else tomlkit.inline_table()
    values, before = rule_values(rule), {} if same is None else rule_values(stored[same])
    fields, fields_before = values.pop("fields", {}), before.pop("fields", {})
    if not replaces:
        values, fields = before | values, fields_before | fields
    _change(lambda: table, before, values)
    if fields.keys() & fields_before.keys():
        _change(lambda: table["fields"], fields_before, fields)  # tomlkit's view of dotted keys lasts for one change
    else:
        table.pop("fields", None)
        for name, value in fields.items() if isinstance(table, Table) else ():
            table.add(tomlkit.key(["fields", name]), _inline(value))
        if fields and not isinstance(table, Table):
            table["fields"] = _inline(fields)
    if same is None:
        place = next((place for place, one in enumerate(stored) if page_url and one.covers(page_url)), len(stored))
        if place < len(stored) and isinstance(table, Table):
            table.add(tomlkit.nl())
        rules.insert(place, table)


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
