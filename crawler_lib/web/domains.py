"""Registrable domains, by the copy of the Public Suffix List that is installed. Nothing is downloaded."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList


@lru_cache(maxsize=100_000)
def domain_of(host: str) -> str:
    """example.co.uk for www.example.co.uk. An address, or a name that is only a suffix, is its own domain."""
    if is_address(host):
        return host
    return _suffix_list().privatesuffix(host) or host


def is_public_suffix(host: str) -> bool:
    return not is_address(host) and _suffix_list().is_public(host, accept_unknown=False)


def is_address(host: str) -> bool:
    """Whether a normal hostname is an IP address: a name never ends in a number."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def is_localhost(host: str) -> bool:
    return host == "localhost" or host.endswith(".localhost")


@cache
def _suffix_list() -> PublicSuffixList:
    return PublicSuffixList()
