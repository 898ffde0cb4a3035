"""Logins and headers for an origin. Settings hold only the names of secrets, and the environment their values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Self

from pydantic import StringConstraints, model_validator

from crawler_lib.errors import InputError
from crawler_lib.settings.proxy import Proxy, proxy_of
from crawler_lib.settings.secrets import SECRET, SHORT_SECRET, secret_value
from crawler_lib.settings.values import Strict

_SOUNDS_SECRET = re.compile(r"auth|cookie|pass|pwd|secret|token|key|session", re.IGNORECASE)
_SOUNDS_LIKE_A_NAME = re.compile(r"user|login|name|account", re.IGNORECASE)
_OURS = ("host", "user-agent", "accept-encoding", "connection", "content-length", "transfer-encoding")


class Access(Strict):
    headers: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")], str] = {}
    login: Annotated[str, StringConstraints(pattern=r"^/[!-~]*$")] | None = None
    form: dict[str, str] = {}

    @model_validator(mode="after")
    def _hold_no_secret(self) -> Self:
        if bool(self.login) != bool(self.form) or not (self.headers or self.form):
            raise ValueError("give headers, or both login and form")
        if ours := [name for name in self.headers if name.lower() in _OURS]:
            raise ValueError(f"the header {ours[0]} cannot be set")
        for name, value in (*self.headers.items(), *self.form.items()):
            if "${" in SECRET.sub("", value) or (_SOUNDS_SECRET.search(name) and not SECRET.search(value)):
                raise ValueError(
                    f"settings are stored, so write {name} as ${{LAKECRAWL_SECRET_NAME}}, and set that variable"
                )
        return self


@dataclass(frozen=True)
class Credentials:
    """An origin's headers and form with their secrets filled in. They exist only in memory."""

    login_url: str | None
    headers: dict[str, str] = field(repr=False)
    form: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Keyring:
    """All the secrets that a fetch needs."""

    origins: Mapping[str, Credentials] = field(default_factory=dict)
    proxy: Proxy | None = None


def keyring_of(access: Mapping[str, Access], proxy: str | None, environ: Mapping[str, str]) -> Keyring:
    origins = {origin: _credentials(origin, one, environ) for origin, one in access.items()}
    return Keyring(origins, proxy_of(proxy, environ) if proxy else None)


def _credentials(origin: str, access: Access, environ: Mapping[str, str]) -> Credentials:
    secrets = []

    def look_up(field_name: str, variable: re.Match[str]) -> str:
        value = secret_value(variable[1], environ, f"The access to {origin}")
        # Taking a short user name such as `admin` out of every page would only spoil the pages.
        if (
            len(value) >= SHORT_SECRET
            or _SOUNDS_SECRET.search(field_name)
            or not _SOUNDS_LIKE_A_NAME.search(field_name)
        ):
            secrets.append(value)
        return value

    headers, form = (
        {name: SECRET.sub(partial(look_up, name), value) for name, value in part.items()}
        for part in (access.headers, access.form)
    )
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"The header {name} for {origin} is not one line of ASCII. Check it and its variable.")
    return Credentials(access.login and origin + access.login, headers, form, tuple(secrets))
