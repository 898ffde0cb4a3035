"""Ctrl-C and SIGTERM end the fetching and let the round save its work. A second one ends the process at once."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopSignal:
    def __init__(self) -> None:
        self.received = False

    @contextlib.contextmanager
    def deferring(self) -> Iterator[None]:
        """Raises KeyboardInterrupt at the end of the block, if a signal came during it."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        before = {number: signal.signal(number, self._handle) for number in _SIGNALS if in_main_thread}
        try:
            yield
        except Exception:
            if not self.received:  # a Ctrl-C also reaches the helper programs, such as Java's launcher
                raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if self.received:
            raise KeyboardInterrupt

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        self.received = True
        os.write(
            sys.__stderr__.fileno() if sys.__stderr__ else 2,
            b"\nSaving what was fetched. Ctrl-C again leaves that to the next run.\n",
        )
        for other in _SIGNALS:
            signal.signal(other, signal.SIG_DFL)
