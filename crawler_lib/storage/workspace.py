"""`_work/N/`: the open round's plan, its staged output, and the stored result of each finished step."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store

T = TypeVar("T")

_WORK = "_work"


class Step(Generic[T]):
    """A step of a round: its stored name, and the type of its result."""

    def __init__(self, name: str, result: Any) -> None:
        self.name = name
        self._result = result

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._result)


class Workspace:
    def __init__(self, store: Store, round_number: int) -> None:
        self.store = store
        self.round = round_number
        self._finished: dict[str, dict[str, Any]] = {}  # the markers that this object has read or written

    def __getstate__(self) -> dict[str, Any]:
        """A workspace that is sent to a task brings the crawl's suffix list along."""
        return {"store": self.store, "round": self.round, "suffix_list": self.suffix_list, "_finished": {}}

    @cached_property
    def suffix_list(self) -> bytes | None:
        return Control(self.store).suffix_list()

    def key(self, name: str) -> str:
        return f"{_WORK}/{self.round}/{name}"

    def result(self, step: Step[T]) -> T | None:
        """What a step returned, or None if it has not finished."""
        marker = self._read(step)
        return None if marker is None else step.adapter.validate_python(marker["result"])

    def required(self, step: Step[T]) -> T:
        """The result of a step that is known to have finished."""
        return step.adapter.validate_python(self._read(step)["result"])

    def once(self, step: Step[T], run: Callable[[], T]) -> T:
        """Run a step and store its result, or return the result that an earlier driver stored."""
        marker = self._read(step)
        if marker is None:
            started = time.monotonic()
            marker = {"result": step.adapter.dump_python(run(), mode="json"), "seconds": time.monotonic() - started}
            self.store.put(self._marker(step), marker)
            self._finished[step.name] = marker
        return step.adapter.validate_python(marker["result"])

    def reset(self, step: Step[Any]) -> None:
        """Drop a step's result, so that it runs again."""
        self._finished.pop(step.name, None)
        self.store.delete(self._marker(step))

    def seconds(self) -> dict[str, float]:
        """The time of each step that was run or looked up here, whichever driver has run it."""
        return {name: marker["seconds"] for name, marker in self._finished.items()}

    def is_done(self, step: Step[Any]) -> bool:
        return step.name in self._finished or self.store.exists(self._marker(step))

    def delete(self) -> None:
        self._finished.clear()
        self.store.delete_folder(f"{_WORK}/{self.round}")

    def delete_earlier(self) -> None:
        for name in self.store.names(_WORK):
            if name != str(self.round):
                self.store.delete_folder(f"{_WORK}/{name}")

    def _read(self, step: Step[Any]) -> Any:
        if step.name not in self._finished and (marker := self.store.get(self._marker(step))):
            self._finished[step.name] = marker
        return self._finished.get(step.name)

    def _marker(self, step: Step[Any]) -> str:
        return self.key(f"{step.name}.json")


def workspaces(store: Store) -> list[Workspace]:
    return [Workspace(store, int(name)) for name in store.names(_WORK)]
