"""Reads the settings that an older release stored as today's. A migration then stores them so."""

from typing import Any

from crawler_lib.settings.patterns import as_literal


def upgraded(stored: dict[str, Any], format_version: int) -> dict[str, Any]:
    values = dict(stored)
    if format_version < 2:
        values.setdefault("text_format", "plain")
    if format_version < 3:
        if values.get("extractor") == "trafilatura-markdown":
            values |= {"extractor": "trafilatura", "text_format": "markdown"}
        if values.get("rules"):
            values["rules"] = [rule | {"url": as_literal(rule["url"])} for rule in values["rules"]]
    return values
