"""The kinds of value that settings have, and what makes one valid."""

import ipaddress
import re
from typing import Annotated, Any

import ada_url
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

PUBLIC = "public"
_CONTACT = re.compile(r"https?://[!-'*-~]+|(mailto:)?[\w.+-]+@[\w-]+(\.[\w-]+)+", re.ASCII)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


def split_server(value: str) -> tuple[str, int]:
    """The address and port of a name server written as 10.0.0.2, 10.0.0.2:5353, ::1 or [::1]:5353."""
    with_port = re.fullmatch(r"\[(.+)\]:(\d{1,5})|([\d.]+):(\d{1,5})", value)
    address, port = filter(None, with_port.groups()) if with_port else (value, "53")
    if not 0 < int(port) < 65536:
        raise ValueError("the port is out of range")
    return str(ipaddress.ip_address(address)), int(port)


def _as_list(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else () if value is None else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


def _address_range(value: str) -> str:
    try:
        return str(ipaddress.ip_network(value, strict=False))
    except ValueError:
        raise ValueError("give a range of addresses such as 10.0.0.0/8") from None


def _network(value: str) -> str:
    try:
        return value if value == PUBLIC else _address_range(value)
    except ValueError:
        raise ValueError('give "public" or a range of addresses such as 10.0.0.0/8') from None


def _contact(value: str) -> str:
    if not _CONTACT.fullmatch(value) or re.match(r"https?://[^/]*@", value):
        raise ValueError("give an e-mail address or an http(s) URL, in ASCII and without a password")
    return value


def _hostname(value: str) -> str:
    name = value.removeprefix("*.").strip(".")
    if re.search(r"[/@*?#]|:\d*$", name) or not ada_url.check_url(f"http://{name}/"):
        raise ValueError("give a host name such as example.org, without scheme, port or path")
    return str(ada_url.URL(f"http://{name}/").hostname)


def _origin(value: str) -> str:
    if not (re.fullmatch(r"(?i)https?://[^/@*?#]+/?", value) and ada_url.check_url(value)):
        raise ValueError("give an origin such as https://example.org, with its scheme and without a path")
    return str(ada_url.URL(value).origin)


def _name_server(value: str) -> str:
    split_server(value)
    return value


Words = BeforeValidator(_as_list)
Sections = BeforeValidator(lambda value: {} if value is None else value)  # so that `--set KEY=none` clears them
Count = Annotated[int, BeforeValidator(_not_boolean), Field(lt=2**53)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(le=86_400)]
Share = Annotated[Number, Field(ge=0, le=1)]
AddressRange = Annotated[str, AfterValidator(_address_range)]
Network = Annotated[str, AfterValidator(_network)]
Contact = Annotated[str, AfterValidator(_contact)]
Hostname = Annotated[str, AfterValidator(_hostname)]
Origin = Annotated[str, AfterValidator(_origin)]
NameServer = Annotated[str, AfterValidator(_name_server)]
