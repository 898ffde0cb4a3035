"""A folder as a store. Writes are atomic and durable."""

import contextlib
import fcntl
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from crawler_lib.storage.store import Store, T, U, is_listed


class LocalStore(Store):
    flush_s = 5.0
    is_remote = False
    report_s = 0.5
    poll_s = 0.25

    def __init__(self, root: Path) -> None:
        self._root = root

    def uri(self, key: str = "") -> str:
        return str(self._root / key)

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def listing(self, folder: str) -> Iterator[str]:
        with contextlib.suppress(FileNotFoundError):
            yield from os.listdir(self._root / folder)

    def keys_below(self, folder: str) -> set[str]:
        paths = (self._root / folder).rglob("*")
        return {str(path.relative_to(self._root)) for path in paths if is_listed(path.name) and path.is_file()}

    def read(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def open(self, key: str) -> pa.NativeFile:
        return pa.OSFile(self.uri(key))

    def draft(self, key: str) -> Path:
        target = self._root / key
        target.parent.mkdir(parents=True, exist_ok=True)
        return target.with_name(f".{uuid.uuid4().hex}.draft")

    def publish(self, draft: Path, key: str, *, durable: bool = True, replace: bool = True) -> None:
        target = self._root / key
        if durable:
            _sync(draft)
        if replace:
            draft.replace(target)
        else:
            os.link(draft, target)
            draft.unlink()
        if durable:
            _sync(target.parent)

    def move(self, key: str, new_key: str) -> None:
        (self._root / new_key).parent.mkdir(parents=True, exist_ok=True)
        self.publish(self._root / key, new_key)

    def move_folder(self, folder: str, new_folder: str) -> None:
        self.move(folder, new_folder)

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(self._root / folder, ignore_errors=True)

    def empty_files(self, folder: str) -> list[str]:
        def is_empty(key: str) -> bool:
            with contextlib.suppress(FileNotFoundError):
                return (self._root / key).stat().st_size == 0
            return False

        return list(filter(is_empty, self.keys(folder)))

    @contextlib.contextmanager
    def syncing(self, table: str) -> Iterator[None]:
        folders = (table, f"{table}/_delta_log")
        before = {key for folder in folders for key in self.keys(folder)}
        yield
        for folder in folders:
            for key in (*set(self.keys(folder)) - before, folder):
                with contextlib.suppress(FileNotFoundError):
                    _sync(self._root / key)

    @contextlib.contextmanager
    def reading(self, table: str) -> Iterator[None]:
        """It is a shared lock on the table's folder, which needs no right to write."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                stack.enter_context(_locked(self._root / table, fcntl.LOCK_SH))
            yield

    def may_have_readers(self, table: str) -> bool:
        with contextlib.suppress(OSError), _locked(self._root / table, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
        return True

    def each(self, action: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return list(map(action, items))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
