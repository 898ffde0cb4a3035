"""The setting `proxy`: an HTTP proxy's URL, whose password is the name of a secret."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator

from crawler_lib.settings.secrets import SECRET, secret_value

_URL = re.compile(
    r"(?:http://)?(?:(?P<user>[^:/]+):(?P<password>.*)@)?(?P<host>[\w.-]+|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?/?",
    re.ASCII | re.IGNORECASE,
)


def _proxy_url(value: str) -> str:
    parts = _URL.fullmatch(value)
    if not parts or not 0 < int(parts["port"] or 80) < 65536:
        raise ValueError("give an HTTP proxy such as http://proxy.example.org:3128, which also serves https sites")
    if parts["user"] and not SECRET.fullmatch(parts["password"]):
        raise ValueError("settings are stored, so write the password as ${LAKECRAWL_SECRET_PROXY}, and set that")
    return value


ProxyUrl = Annotated[str, AfterValidator(_proxy_url)]


@dataclass(frozen=True)
class Proxy:
    """A proxy with its password filled in. It exists only in memory."""

    host: str
    port: int
    headers: dict[str, str] = field(repr=False)  # for the proxy alone

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def proxy_of(url: str, environ: Mapping[str, str]) -> Proxy:
    parts = _URL.fullmatch(url)
    headers = {}
    assert parts, "the setting was validated"
    if parts["user"]:
        login = SECRET.sub(
            lambda name: secret_value(name[1], environ, "The proxy"), f"{unquote(parts['user'])}:{parts['password']}"
        )
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login.encode(errors='surrogateescape')).decode()}"
    return Proxy(parts["host"].lower(), int(parts["port"] or 80), headers)
