"""Finds the login form of a page. This runs outside the parser's sandbox, so it uses no native code."""

import contextlib
from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    action: str
    hidden: dict[str, str] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    has_password: bool = False


def login_form(html: str, names: set[str]) -> Form | None:
    """Of the forms that ask for a password, the one with the most of these fields."""
    reader = _FormReader()
    with contextlib.suppress(AssertionError):  # its way to refuse markup
        reader.feed(html)
    return max((form for form in reader.forms if form.has_password), key=lambda f: len(f.names & names), default=None)


class _FormReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms: list[Form] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.forms.append(Form(given.get("action", "")))
        elif tag == "input" and self.forms and (name := given.get("name")):
            form, kind = self.forms[-1], given.get("type", "").lower()
            form.names.add(name)
            form.has_password |= kind == "password"
            if kind == "hidden":
                form.hidden[name] = given.get("value", "")
