"""Registrable domains, by the Public Suffix List. A crawl pins its copy, so that no upgrade moves a host."""

from functools import cache, lru_cache
from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList

_suffix_list_in_use: bytes | None = None


def use_suffix_list(suffix_list: bytes | None) -> None:
    """Make a crawl's list the default of this process. It is for a Spark worker, which runs one task at a time."""
    global _suffix_list_in_use
    if suffix_list != _suffix_list_in_use:
        _suffix_list_in_use = suffix_list
        domain_of.cache_clear()


@lru_cache(maxsize=100_000)
def domain_of(host: str, suffix_list: bytes | None = None) -> str:
    """example.co.uk for www.example.co.uk. An address, or a name that is only a suffix, is its own domain."""
    if is_address(host):
        return host
    return _parsed(suffix_list or _suffix_list_in_use).privatesuffix(host) or host


def is_public_suffix(host: str) -> bool:
    return not is_address(host) and _parsed(None).is_public(host, accept_unknown=False)


def has_public_suffix(host: str) -> bool:
    """Whether a name ends in a suffix that is in use, as example.org does and page.html does not."""
    return is_address(host) or is_localhost(host) or _parsed(None).publicsuffix(host, accept_unknown=False) is not None


def is_address(host: str) -> bool:
    """Whether a normal hostname is an IP address: a name never ends in a number."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def is_localhost(host: str) -> bool:
    return host == "localhost" or host.endswith(".localhost")


@cache
def installed_suffix_list() -> bytes:
    return Path(PSLFILE).read_bytes()


@cache
def _parsed(suffix_list: bytes | None) -> PublicSuffixList:
    return PublicSuffixList(suffix_list or installed_suffix_list())
