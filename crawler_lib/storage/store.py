"""A folder as an object store: keys instead of paths, and writes that are atomic and durable."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crawler_lib.errors import InputError


class Draft:
    """A file that nobody sees until it is published."""

    def __init__(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        self._target = target
        self.path = target.with_name(f".{uuid.uuid4().hex}.draft")

    def publish(self, *, durable: bool = True, replace: bool = True) -> None:
        """Without `replace`, raises FileExistsError if another writer was first."""
        if durable:
            _sync(self.path)
        if replace:
            self.path.replace(self._target)
        else:
            os.link(self.path, self._target)
        if durable:
            _sync(self._target.parent)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)


class Store:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        name = os.fspath(root)
        if "://" in name.removeprefix("file://") or not name:
            raise InputError(f"{name!r} is not a local folder. Give ROOT as a path, such as crawls/docs.")
        self._root = Path(name.removeprefix("file://")).expanduser().resolve()
        if unsafe := set(str(self._root)) & set("*?[]{}\\:%#`"):
            raise InputError(f"Spark misreads paths with {min(unsafe)!r} in them, as {self._root} has. Choose another.")

    def __str__(self) -> str:
        return str(self._root)

    def uri(self, key: str = "") -> str:
        """The name by which Spark, deltalake and pyarrow know a key."""
        return str(self._root / key)

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def size(self, key: str) -> int:
        return (self._root / key).stat().st_size

    def names(self, folder: str) -> list[str]:
        """What a folder holds, without drafts and Spark's checksums and markers."""
        try:
            return sorted(name for name in os.listdir(self._root / folder) if name[0] != "." and name != "_SUCCESS")
        except FileNotFoundError:
            return []

    def keys(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self.names(folder)]

    def get(self, key: str) -> Any:
        """A JSON object, or None where there is none."""
        try:
            return json.loads((self._root / key).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None

    def put(self, key: str, value: Any, *, durable: bool = True) -> None:
        with self.drafting(key) as draft:
            draft.path.write_text(json.dumps(value, indent=1))
            draft.publish(durable=durable)

    def create(self, key: str, value: Any) -> bool:
        """Writes an object unless it exists. Of any number of racing callers, one gets True."""
        with self.drafting(key) as draft:
            draft.path.write_text(json.dumps(value, indent=1))
            try:
                draft.publish(replace=False)
            except FileExistsError:
                return False
        return True

    def draft(self, key: str) -> Draft:
        return Draft(self._root / key)

    @contextmanager
    def drafting(self, key: str) -> Iterator[Draft]:
        draft = self.draft(key)
        try:
            yield draft
        finally:
            draft.discard()

    def delete(self, key: str) -> None:
        """Removes an object, or a folder with all that it holds."""
        path = self._root / key
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def keep_only(self, folder: str, keys: set[str]) -> None:
        """Removes whatever else a folder holds, abandoned drafts included."""
        for path in list((self._root / folder).glob("*")):
            if f"{folder}/{path.name}" not in keys:
                path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
