"""The address rule: only the networks that the user named are reached."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from crawler_lib.settings.values import PUBLIC

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Special ranges that some versions of `ipaddress` call global, and Azure's host agent.
_NOT_PUBLIC = [ip_network(name) for name in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2002::/16")]


class AddressRule:
    def __init__(self, networks: Iterable[str]) -> None:
        names = set(networks)
        self.allows_public = PUBLIC in names
        self._ranges = [ip_network(name) for name in names - {PUBLIC}]

    def allows(self, address: str) -> bool:
        ip = _unwrapped(ip_address(address))
        return any(ip in network for network in self._ranges) or (self.allows_public and _is_public(ip))


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if it does."""
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    unicast = ip in _GLOBAL_UNICAST if ip.version == 6 else not ip.is_multicast
    return unicast and ip.is_global and not any(ip in network for network in _NOT_PUBLIC)
