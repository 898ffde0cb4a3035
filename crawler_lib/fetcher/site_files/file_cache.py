"""Keeps one host's copies of one kind of site file. They are in the host's row, and so outlast the round."""

from crawler_lib.records.hosts import FileCopy, Host
from crawler_lib.web.robots import KEEP_S

TRIES = 3
KEEP_AFTER_FAILURE_S = 600.0
MOST_COPIES = 20


class FileCache:
    def __init__(self, state: Host, column: str, unread: str = "") -> None:
        """`unread` stands for the rules of a file of which no copy has come."""
        self._state, self._column, self._unread = state, column, unread

    def rules(self, name: str) -> str:
        """What the last copy says."""
        return self._copy(name).rules

    def is_due(self, name: str, now: float) -> bool:
        return self._copy(name).expires_epoch_s <= now

    def count_try(self, name: str, now: float) -> bool:
        """Count a request, if one more is allowed. If not, the last copy stays in force for a while."""
        copy = self._copy(name)
        if allowed := copy.failures < TRIES:
            self._save(copy._replace(failures=copy.failures + 1))
        else:
            self.keep(name, copy.rules, now, KEEP_AFTER_FAILURE_S)
        return allowed

    def keep(self, name: str, rules: str, now: float, for_s: float = KEEP_S) -> None:
        # However long the host rests, a copy serves some pages.
        rest_s = max(self._state.delay_s or 0, (self._state.next_allowed_at or 0) - now)
        self._save(FileCopy(name, rules, now + max(for_s, 20 * rest_s)))

    @property
    def copies(self) -> list[FileCopy]:
        return getattr(self._state, self._column) or []

    def _copy(self, name: str) -> FileCopy:
        return next((copy for copy in self.copies if copy.origin == name), None) or FileCopy(name, self._unread, 0.0)

    def _save(self, copy: FileCopy) -> None:
        others = [old for old in self.copies if old.origin != copy.origin]
        setattr(self._state, self._column, [*others[1 - MOST_COPIES :], copy])
