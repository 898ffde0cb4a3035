"""Every setting, with its type, unit, default and limits. docs/settings.md describes them."""

import ipaddress
import re
from typing import Annotated, Any, Literal, Self

import ada_url
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

PUBLIC = "public"
POLITE_DELAY_S = 1.0
LONGEST_URL = 8_192
_CONTACT = re.compile(r"https?://[!-'*-~]+|(mailto:)?[\w.+-]+@[\w-]+(\.[\w-]+)+", re.ASCII)


def _as_list(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


def _network(value: str) -> str:
    try:
        return value if value == PUBLIC else str(ipaddress.ip_network(value, strict=False))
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


def split_server(value: str) -> tuple[str, int]:
    """The address and port of a name server written as 10.0.0.2, 10.0.0.2:5353, ::1 or [::1]:5353."""
    with_port = re.fullmatch(r"\[(.+)\]:(\d{1,5})|([\d.]+):(\d{1,5})", value)
    address, port = filter(None, with_port.groups()) if with_port else (value, "53")
    if not 0 < int(port) < 65536:
        raise ValueError("the port is out of range")
    return str(ipaddress.ip_address(address)), int(port)


def _name_server(value: str) -> str:
    split_server(value)
    return value


Count = Annotated[int, BeforeValidator(_not_boolean), Field(lt=2**53)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(le=86_400)]
Share = Annotated[Number, Field(ge=0, le=1)]
Hostname = Annotated[str, AfterValidator(_hostname)]
Words = BeforeValidator(_as_list)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class HostSettings(Strict):
    """Overrides for one host, named exactly."""

    delay_s: Number | None = Field(default=None, ge=0)
    timeout_s: Number | None = Field(default=None, gt=0)
    max_pages: Count | None = Field(default=None, ge=0)


class Settings(Strict):
    # What to crawl
    scope: Literal["host", "domain", "web"] = "domain"
    max_depth: Count = Field(default=10, ge=0)
    max_pages: Count | None = Field(default=None, ge=1)
    block: Annotated[tuple[Hostname, ...], Words] = ()
    block_file: str | None = None
    # Politeness
    contact: Annotated[str, AfterValidator(_contact)] | None = None
    delay_s: Number = Field(default=POLITE_DELAY_S, ge=0)
    shared_requests_per_s: Number = Field(default=10, gt=0)
    hosts: dict[Hostname, HostSettings] = {}
    # The network
    network: Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], Words] = Field(
        default=(PUBLIC,), min_length=1
    )
    timeout_s: Number = Field(default=30, gt=0)
    name_servers: Annotated[tuple[Annotated[str, AfterValidator(_name_server)], ...], Words] = ()
    ca_file: str | None = None
    # Caps
    max_page_bytes: Count = Field(default=10_000_000, ge=1, le=200_000_000)
    max_links_per_page: Count = Field(default=5_000, ge=0)
    max_url_length: Count = Field(default=2_048, ge=16, le=LONGEST_URL)
    max_queued_per_host: Count = Field(default=100_000, ge=1)
    trap_patience: Count = Field(default=50, ge=1)
    # Text
    extractor: Literal["quick", "trafilatura", "trafilatura-markdown"] = "quick"
    parse_timeout_s: Number = Field(default=20, gt=0)
    # Rounds
    round_s: Number = Field(default=300, ge=1)
    hosts_per_slot: Count = Field(default=1_000, ge=1)
    # The gate's warnings
    warn_min_pages: Count = Field(default=100, ge=1)
    warn_error_ratio: Share = 0.3
    warn_empty_ratio: Share = 0.3
    warn_duplicate_ratio: Share = 0.5
    # Kept by `forget`, and by nothing else
    forgotten: tuple[str, ...] = ()
    # The report's prices
    usd_per_core_hour: Number = Field(default=0.05, ge=0)
    usd_per_tb_month: Number = Field(default=23, ge=0)

    @model_validator(mode="after")
    def _stay_polite(self) -> Self:
        if self.delay_s < POLITE_DELAY_S and self.reaches_public:
            raise ValueError(
                "delay_s under 1 is refused on the public network. Name each host that has agreed to it: "
                "--set 'hosts.\"example.org\".delay_s=0.2'"
            )
        return self

    @property
    def reaches_public(self) -> bool:
        def is_private(name: str) -> bool:
            network = ipaddress.ip_network(name)
            return any(network.version == own.version and network.subnet_of(own) for own in _PRIVATE)  # type: ignore[arg-type]

        return PUBLIC in self.network or not all(map(is_private, self.network))

    def for_host(self, host: str) -> tuple[float, float, int | None]:
        """The least delay, the time-out and the page limit of one host."""
        own = self.hosts.get(host, _NO_OVERRIDES)
        return self.delay_s if own.delay_s is None else own.delay_s, own.timeout_s or self.timeout_s, own.max_pages


_NO_OVERRIDES = HostSettings()
_PRIVATE = [
    ipaddress.ip_network(name)
    for name in ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1", "fc00::/7")
]
