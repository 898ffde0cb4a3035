"""When the driver stops waiting for a round's hosts and regions."""

from collections.abc import Mapping, Sequence

from crawler_lib.storage.spool import SlotProgress

TAIL_S = 10.0
CLAIM_WAIT_S = 20.0
SILENCE_S = 30.0


class LongTailMonitor:
    """Detects that half of a round's hosts have been idle for a while. A new round can then give them work."""

    def __init__(self, hosts: int, started_at: float) -> None:
        self._hosts, self._started_at = hosts, started_at
        self._since: float | None = None

    def is_too_long(self, busy_hosts: int, now: float) -> bool:
        if 2 * busy_hosts > self._hosts:
            self._since = None
            return False
        self._since = now if self._since is None else self._since
        return now - self._since > max(TAIL_S, (self._since - self._started_at) / 10)


class RegionMonitor:
    """Detects regions that are down, from the progress that their tasks report."""

    def __init__(self, slots: Sequence[int], started_at: float) -> None:
        self._reports = dict.fromkeys(slots, 0)
        self._give_up_at = dict.fromkeys(slots, started_at + CLAIM_WAIT_S)

    def given_up(self, progress: Mapping[int, SlotProgress], now: float) -> set[int]:
        """The slots that did not start in time, or have stopped reporting."""
        for slot, reports in self._reports.items():
            if slot in progress and progress[slot].reports != reports:
                self._reports[slot], self._give_up_at[slot] = progress[slot].reports, now + SILENCE_S
        return {slot for slot, at in self._give_up_at.items() if now > at}
