"""`_control/inbox/`: seeds and requests wait here for the driver, so anyone can add them at any time."""

import contextlib
import hashlib
import time
import uuid
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from crawler_lib.errors import DamagedError
from crawler_lib.records.work import Seed
from crawler_lib.storage.parquet import RecordWriter, describe_whole, keys_of
from crawler_lib.storage.store import Store

_INBOX = "_control/inbox"
INCOMING = "_control/incoming"
_TAKEN = "_control/taken"
_WITH_METADATA = ".metadata.parquet"


class RetryRequest(NamedTuple):
    """A request to queue URLs again: dead letters, or with a `reason` every URL that ended for it."""

    reason: str | None
    host: str | None
    media_types: list[str] | None = None


class RefreshRequest(NamedTuple):
    """A request to visit URLs again. Without keys or a host it means every URL."""

    keys: list[int]  # `key_hi`
    host: str | None


R = TypeVar("R", RetryRequest, RefreshRequest)
_NAMES = {RetryRequest: "retry", RefreshRequest: "refresh"}


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add_seeds(self, seeds: Iterable[Seed]) -> int:
        """Add a batch of seeds atomically, and return its size.

        It is named by its content, so a repeat costs no round.
        """
        incoming = f"{INCOMING}/{uuid.uuid4().hex}"
        writer = RecordWriter(self._store, f"{incoming}/seeds", Seed)
        digest = hashlib.sha256()
        ending = ".parquet"
        now = time.time()
        try:
            for seed in seeds:
                if seed.metadata is not None:
                    ending = _WITH_METADATA
                    seed.added_at = now
                    seed.number = writer.rows
                columns = str(seed.metadata or "")
                writer.add(seed, len(columns))
                digest.update(f"{seed.url}{columns}\n".encode())
            name = f"seeds-{digest.hexdigest()[:32]}{ending}"
            file = writer.close()
            if file and not self._store.exists(f"{_TAKEN}/{name}"):
                self._store.move(file.key, f"{_INBOX}/{name}")
        finally:
            self._store.delete_folder(incoming)
        return writer.rows

    def add_request(self, request: RetryRequest | RefreshRequest) -> None:
        self._store.put(f"{_INBOX}/{_NAMES[type(request)]}-{uuid.uuid4().hex}.json", request)

    def requests(self, keys: Iterable[str], kind: type[R]) -> list[R]:
        return [kind(*self._store.get(key)) for key in keys if key.startswith(f"{_INBOX}/{_NAMES[kind]}-")]

    def pending(self) -> list[str]:
        return self._store.keys(_INBOX)

    def without_damaged(self, keys: Sequence[str]) -> list[str]:
        """Set the damaged files aside, and return the others."""
        whole = set(keys_of(describe_whole(self._store, filter(is_seeds, keys))))
        for key in filterfalse(is_seeds, keys):
            with contextlib.suppress(DamagedError):
                whole |= {key} if self._store.get(key) else set()
        for key in filterfalse(whole.__contains__, keys):
            again = "Add those seeds again." if is_seeds(key) else "Repeat that `lakecrawl retry` or `refresh`."
            self._store.set_aside(key, again)
        return [key for key in keys if key in whole]

    def remove(self, keys: Sequence[str]) -> None:
        if any(map(has_metadata, keys)):  # it may have replaced that of an earlier batch, whose repeat is then news
            taken_now = {key.replace(_INBOX, _TAKEN) for key in keys}
            self._store.delete_all({*filter(has_metadata, self._store.keys(_TAKEN))} - taken_now)
        for key in keys:
            if is_seeds(key) and self._store.exists(key):
                self._store.put(key.replace(_INBOX, _TAKEN), True)
            self._store.delete(key)


def is_seeds(key: str) -> bool:
    return key.endswith(".parquet")


def has_metadata(key: str) -> bool:
    return key.endswith(_WITH_METADATA)
