"""Rate limits for each IP address and each domain, since many hosts can share a server or an owner."""

from collections.abc import Mapping

from crawler_lib.records.hosts import Host


class SharedLimits:
    def __init__(self, requests_per_s: float, slots: int, address_shares: Mapping[str, float]) -> None:
        """`address_shares` has this slot's share of each address's rate. A domain is always in one slot."""
        self._gap_s = 1 / requests_per_s
        self._shares, self._share_if_new = address_shares, 1 / slots
        self._free_at: dict[str, float] = {}

    def take_turn(self, host: Host, address: str, least_delay_s: float, now: float) -> float:
        """Reserves the host's next turn and returns its time."""
        gap_s = min(self._gap_s, least_delay_s)  # a host that has agreed to more is not held to this
        gaps = {host.domain: gap_s, address: gap_s / self._shares.get(address, self._share_if_new)}
        turn = max(now, *(self._free_at.get(name, 0) for name in gaps))
        for name, gap in gaps.items():
            # Only the busier of the two moves on to the turn: else one wait would spread to all who share the other.
            self._free_at[name] = max(now, self._free_at.get(name, 0)) + gap
        return turn
