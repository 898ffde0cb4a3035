"""`_work/N/`: the open round's plan, markers and staged output."""

import json
import time
from collections.abc import Callable
from typing import Any

from crawler_lib.storage.store import Store

_WORK = "_work"


class Workspace:
    def __init__(self, store: Store, round_number: int) -> None:
        self.store = store
        self.round = round_number

    def key(self, name: str) -> str:
        return f"{_WORK}/{self.round}/{name}"

    def result(self, step: str) -> Any:
        """What a step returned, or None if it has not finished."""
        marker = self.store.get(self.key(f"{step}.json"))
        return marker and marker["result"]

    def once(self, step: str, work: Callable[[], Any]) -> Any:
        """Does a step unless an earlier driver finished it. Returns its result as JSON keeps it."""
        key = self.key(f"{step}.json")
        if (marker := self.store.get(key)) is None:
            started = time.monotonic()
            marker = json.loads(json.dumps({"result": work(), "seconds": time.monotonic() - started}))
            self.store.put(key, marker)
        return marker["result"]

    def forget(self, step: str) -> None:
        self.store.delete(self.key(f"{step}.json"))

    def seconds(self, step: str) -> float:
        marker = self.store.get(self.key(f"{step}.json"))
        return float(marker["seconds"]) if marker else 0.0

    def is_done(self, step: str) -> bool:
        return self.store.exists(self.key(f"{step}.json"))

    def is_open(self) -> bool:
        return self.is_done("open")

    def delete(self) -> None:
        self.store.delete_folder(f"{_WORK}/{self.round}")

    def delete_earlier(self) -> None:
        for name in self.store.names(_WORK):
            if name != str(self.round):
                self.store.delete_folder(f"{_WORK}/{name}")


def workspaces(store: Store) -> list[Workspace]:
    return [Workspace(store, int(name)) for name in store.names(_WORK)]
