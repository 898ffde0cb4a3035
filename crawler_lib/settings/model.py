"""Every setting, with its type, unit, default and limits. docs/settings.md describes them."""

import ipaddress
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from crawler_lib.settings.access import Access
from crawler_lib.settings.patterns import UrlPattern
from crawler_lib.settings.proxy import ProxyUrl
from crawler_lib.settings.sections import HostSettings, Region, SiteRule, as_rules
from crawler_lib.settings.values import (
    PUBLIC,
    Contact,
    Count,
    Hostname,
    NameServer,
    Network,
    Number,
    Origin,
    Sections,
    Share,
    Strict,
    Words,
)

POLITE_DELAY_S = 1.0
LONGEST_URL = 8_192

Scope = Literal["path", "host", "domain", "web"]
Media = Literal["html", "pdf", "text"]


class Settings(Strict):
    # What to crawl
    scope: Scope = "domain"
    include: Annotated[tuple[UrlPattern, ...], Words] = ()
    exclude: Annotated[tuple[UrlPattern, ...], Words] = ()
    media: Annotated[tuple[Media, ...], Words] = Field(default=("html",), min_length=1)
    own_hosts: Annotated[tuple[Hostname, ...], Words] = ()
    max_depth: Count = Field(default=10, ge=0)
    max_pages: Count | None = Field(default=None, ge=1)
    max_pages_per_host: Count | None = Field(default=None, ge=1)
    block: Annotated[tuple[Hostname, ...], Words] = ()
    block_file: str | None = None
    sitemaps: bool = True
    feeds: bool = True
    # In which order
    order: Literal["best-first", "breadth-first", "depth-first", "efficiency"] = "best-first"
    focus: Annotated[str | None, BeforeValidator(lambda text: None if text in ("", "none") else text)] = None
    round_pages: Count | None = Field(default=None, ge=1)
    max_ranked_urls: Count = Field(default=100_000_000, ge=0)
    # Recrawl
    recrawl_days: Number | None = Field(default=None, gt=0, le=3_650)
    daily_share: Share = 0.01
    realtime_share: Share = 0.001
    new_url_share: Share = Field(default=0.25, gt=0, lt=1)
    # Politeness
    contact: Contact | None = None
    delay_s: Number = Field(default=POLITE_DELAY_S, ge=0)
    shared_requests_per_s: Number = Field(default=10, gt=0)
    hosts: Annotated[dict[Hostname, HostSettings], Sections] = {}
    # The network
    network: Annotated[tuple[Network, ...], Words] = Field(default=(PUBLIC,), min_length=1)
    timeout_s: Number = Field(default=30, gt=0)
    accept_language: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9*,;=. -]{1,200}$")] = "en,*;q=0.5"
    name_servers: Annotated[tuple[NameServer, ...], Words] = ()
    ca_file: str | None = None
    proxy: ProxyUrl | None = None
    access: Annotated[dict[Origin, Access], Sections] = {}
    regions: Annotated[dict[Annotated[str, StringConstraints(pattern=r"^[\w-]{1,40}$")], Region], Sections] = {}
    # Caps
    max_page_bytes: Count = Field(default=10_000_000, ge=1, le=200_000_000)
    max_links_per_page: Count = Field(default=5_000, ge=0)
    max_url_length: Count = Field(default=2_048, ge=16, le=LONGEST_URL)
    max_queued_per_host: Count = Field(default=100_000, ge=1)
    max_queued: Count | None = Field(default=None, ge=1)
    trap_patience: Count = Field(default=50, ge=1)
    # Text
    extractor: Literal["quick", "trafilatura"] = "quick"
    text_format: Literal["markdown", "plain"] = "markdown"
    keep_links: bool = False
    near_duplicate_similarity: Share = Field(default=0.75, ge=0.5)
    parse_timeout_s: Number = Field(default=20, gt=0)
    rules: Annotated[tuple[SiteRule, ...], BeforeValidator(as_rules)] = ()
    # Rounds
    round_s: Number = Field(default=300, ge=1)
    hosts_per_slot: Count = Field(default=1_000, ge=1)
    buckets_from_urls: Count = Field(default=1_000_000, ge=0)
    log_level: Literal["warning", "info", "debug"] = "warning"
    # The gate's warnings
    warn_min_pages: Count = Field(default=100, ge=1)
    warn_error_ratio: Share = 0.3
    warn_empty_ratio: Share = 0.3
    warn_duplicate_ratio: Share = 0.5
    warn_kept_share_fall: Share = 0.4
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

    @field_validator("media")
    @classmethod
    def _have_html(cls, media: tuple[Media, ...]) -> tuple[Media, ...]:
        """HTML is always taken, since its links lead to the rest."""
        return tuple(name for name in get_args(Media) if name == "html" or name in media)

    @property
    def reaches_public(self) -> bool:
        def is_private(name: str) -> bool:
            network = ipaddress.ip_network(name)
            return any(network.version == own.version and network.subnet_of(own) for own in _PRIVATE)  # type: ignore[arg-type]

        return PUBLIC in self.network or not all(map(is_private, self.network))

    def for_host(self, host: str) -> tuple[float, float, int | None]:
        """The least delay, the time-out and the page limit of one host."""
        own = self.hosts.get(host, _NO_OVERRIDES)
        delay_s = self.delay_s if own.delay_s is None else own.delay_s
        max_pages = self.max_pages_per_host if own.max_pages is None else own.max_pages
        return delay_s, own.timeout_s or self.timeout_s, max_pages

    def owns(self, host: str) -> bool:
        return any(f".{host}".endswith(f".{own}") for own in self.own_hosts)

    def rule_for(self, url: str) -> SiteRule | None:
        return next((rule for rule in self.rules if rule.covers(url)), None)


_NO_OVERRIDES = HostSettings()
_PRIVATE = [
    ipaddress.ip_network(name)
    for name in ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1", "fc00::/7")
]
