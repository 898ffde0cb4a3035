"""Registrable domains, by the Public Suffix List: the installed copy, or one that a crawl has pinned."""

from functools import cache, lru_cache
from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList


@lru_cache(maxsize=100_000)
def domain_of(host: str, suffix_list: bytes | None = None) -> str:
    """example.co.uk for www.example.co.uk. An address, or a name that is only a suffix, is its own domain."""
    if is_address(host):
        return host
    return _parsed(suffix_list).privatesuffix(host) or host


def is_public_suffix(host: str) -> bool:
    return not is_address(host) and _parsed(None).is_public(host, accept_unknown=False)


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
