"""The interface of a crawl's storage: objects by key, each of which appears whole or not at all."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from crawler_lib.errors import DamagedError
from crawler_lib.logs import log

T = TypeVar("T")
U = TypeVar("U")

PARALLEL_REQUESTS = 32
SET_ASIDE = "_damaged"


class Store(ABC):
    flush_s: float  # between two files of a slot's pages
    is_remote: bool
    report_s: float  # between two notes of a slot's progress
    poll_s: float  # between two looks at an object that another process changes

    def __str__(self) -> str:
        return self.uri().rstrip("/")

    @abstractmethod
    def uri(self, key: str = "") -> str:
        """The name by which users and `deltalake` know a key."""

    def spark_uri(self, key: str) -> str:
        return self.uri(key)

    def delta_options(self) -> dict[str, str] | None:
        """`deltalake`'s storage options."""
        return None

    def delta_variables(self) -> dict[str, str]:
        """What `deltalake` takes only from the environment."""
        return {}

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def listing(self, folder: str) -> Iterator[str]:
        """The names of all the objects and folders in a folder. One that is missing is empty."""

    @abstractmethod
    def read(self, key: str) -> bytes | None:
        """An object's bytes, or None if there is no such object."""

    @abstractmethod
    def open(self, key: str) -> AbstractContextManager[pa.NativeFile]:
        """Open a large object, to read parts of it."""

    @abstractmethod
    def draft(self, key: str) -> Path:
        """A local file to write, which nobody sees until it is published."""

    @abstractmethod
    def publish(self, draft: Path, key: str, *, durable: bool = True, replace: bool = True) -> None:
        """Move a draft to its key. Without `replace`, raises FileExistsError if another writer was first."""

    @abstractmethod
    def move(self, key: str, new_key: str) -> None: ...

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def delete_folder(self, folder: str) -> None: ...

    @abstractmethod
    def keys_below(self, folder: str) -> set[str]:
        """The keys of the objects in a folder and in all its folders, without drafts and Spark's own."""

    def names(self, folder: str) -> list[str]:
        """What a folder holds, without drafts and Spark's checksums and markers."""
        return sorted(filter(is_listed, self.listing(folder)))

    def keys(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self.names(folder)]

    def move_folder(self, folder: str, new_folder: str) -> None:
        """Move a folder of objects to a key that is not in use."""
        self.each(lambda name: self.move(f"{folder}/{name}", f"{new_folder}/{name}"), self.names(folder))
        self.delete_folder(folder)

    def delete_all(self, keys: Iterable[str]) -> None:
        self.each(self.delete, keys)

    def keep_only(self, folder: str, keys: set[str]) -> None:
        """Removes the other objects of a folder, abandoned drafts included."""
        self.delete_all({f"{folder}/{name}" for name in self.listing(folder)} - keys)

    def get(self, key: str) -> Any:
        """A JSON object, or None where there is none."""
        data = self.read(key)
        try:
            return None if data is None else json.loads(data)
        except ValueError:
            raise self.damaged(key) from None

    def damaged(self, key: str) -> DamagedError:
        return DamagedError(f"{self.uri(key)} is damaged. Restore it from a copy of the crawl.")

    def set_aside(self, key: str, consequence: str) -> None:
        """Move a damaged file out of the crawl's way, and tell the user what follows from that."""
        if self.exists(key):
            self.move(key, f"{SET_ASIDE}/{key.replace('/', '-')}")
        log.warning("%s is damaged, and was moved to %s. %s", self.uri(key), SET_ASIDE, consequence)

    def empty_files(self, folder: str) -> list[str]:
        """The keys of the files that a power cut may have left without content. An object store has none."""
        return []

    @contextmanager
    def syncing(self, table: str) -> Iterator[None]:
        """Make durable what a Delta writer adds to a table during the block. An object store needs no help."""
        yield

    @contextmanager
    def reading(self, table: str) -> Iterator[None]:
        """Tell `may_have_readers` that a table is being read during the block. An object store cannot."""
        yield

    def may_have_readers(self, table: str) -> bool:
        return True

    def put(self, key: str, value: Any, *, durable: bool = True) -> None:
        with self.writing(key, durable=durable) as draft:
            draft.write_text(json.dumps(value, indent=1))

    def create(self, key: str, value: Any) -> bool:
        """Writes an object unless it exists. Of any number of racing callers, one gets True."""
        try:
            with self.writing(key, replace=False) as draft:
                draft.write_text(json.dumps(value, indent=1))
        except FileExistsError:
            return False
        return True

    @contextmanager
    def writing(self, key: str, *, durable: bool = True, replace: bool = True) -> Iterator[Path]:
        """Yield a draft, and publish it if the block raises nothing."""
        draft = self.draft(key)
        try:
            yield draft
            self.publish(draft, key, durable=durable, replace=replace)
        finally:
            draft.unlink(missing_ok=True)

    def each(self, action: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Map an action over items, in parallel on an object store, where small requests are mostly waiting."""
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(action, items))


def is_listed(name: str) -> bool:
    return name[:1] not in (".", "") and name not in ("_SUCCESS", "_temporary")
