"""Decides from what a user typed whether a whole domain or one URL is to be forgotten."""

import re

from crawler_lib.errors import InputError
from crawler_lib.frontier.seeds.address import seed_forms, without_password
from crawler_lib.frontier.selection import hostname
from crawler_lib.web.domains import is_public_suffix
from crawler_lib.web.forgotten import mark_of


def mark_to_forget(text: str) -> str:
    """The entry for the `forgotten` setting. A bare name means a domain, and anything longer one URL."""
    if re.fullmatch(r"(\*\.)?[\w.-]+", text.strip()):
        name = hostname(text.strip().removeprefix("*."))
        if is_public_suffix(name):
            raise InputError(f"{name} is a public suffix, and would erase every site under it. Give a domain.")
        return name
    forms = seed_forms(text)
    if not forms:
        raise InputError(f"{without_password(text)!r} is neither a domain nor an http(s) URL.")
    return mark_of(forms[0])
