"""`_control/`: what marks a folder as a crawl, and its settings, pause flag and live status."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from crawler_lib.errors import DamagedError, InputError
from crawler_lib.logs import log
from crawler_lib.settings.upgrades import upgraded
from crawler_lib.storage.store import Store

FOCUS = "_focus"  # the folder of a focused crawl's model, and of the record of its last lesson
FORMAT_VERSION = 3
BLOCK_LIST = "_control/block_list.parquet"
FORMAT_MARKER = "_control/format.json"
_SUFFIX_LIST = "_control/public_suffix_list.dat"
_SETTINGS = "_control/settings.json"
_SETTINGS_COPY = "_control/settings.copy.json"
_PAUSE = "_control/pause.json"
_STATUS = "_control/status.json"


class Format(NamedTuple):
    """What `format.json` holds."""

    format_version: int
    created_at: float
    columns: str | None = None  # the digest of the columns that the tables have, once they exist


class Control:
    def __init__(self, store: Store) -> None:
        self._store = store

    def exists(self) -> bool:
        """Whether ROOT holds a crawl. Raises if it holds anything else, or a crawl of a later format."""
        try:
            marker = self._store.get(FORMAT_MARKER)
            foreign = [] if marker else [name for name in self._store.names("") if name not in _HARMLESS]
        except NotADirectoryError:
            raise InputError(
                f"{self._store} is a file. ROOT is the crawl's folder; seed files follow --seeds."
            ) from None
        except DamagedError as error:
            raise InputError(str(error)) from None
        if foreign:
            raise InputError(
                f"{self._store} holds other files (such as {foreign[0]}) and is not a crawl. "
                "Give a new or empty folder as ROOT."
            )
        if marker and marker["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The crawl at {self._store} has format version {marker['format_version']}, and this lakecrawl "
                f"reads up to {FORMAT_VERSION}. Upgrade lakecrawl."
            )
        return bool(marker)

    def require(self) -> None:
        if not self.exists():
            raise InputError(f"There is no crawl at {self._store}. Start one with `lakecrawl run ROOT URL`.")

    def create(self, suffix_list: bytes) -> None:
        if not self.exists():
            self.pin_suffix_list(suffix_list)
            self._store.create(FORMAT_MARKER, Format(FORMAT_VERSION, time.time())._asdict())

    def format(self) -> Format:
        return Format(**self._store.get(FORMAT_MARKER))

    def save_format(self, stored: Format) -> None:
        self._store.put(FORMAT_MARKER, stored._asdict())

    def suffix_list(self) -> bytes | None:
        """The copy of the Public Suffix List that decides this crawl's domains."""
        return self._store.read(_SUFFIX_LIST)

    def pin_suffix_list(self, suffix_list: bytes) -> None:
        if not self._store.exists(_SUFFIX_LIST):
            with self._store.writing(_SUFFIX_LIST) as draft:
                draft.write_bytes(suffix_list)

    def settings(self) -> dict[str, Any]:
        marker = self._store.get(FORMAT_MARKER)
        return upgraded(self._stored_settings(), marker["format_version"] if marker else FORMAT_VERSION)

    def required_settings(self) -> dict[str, Any]:
        """The settings of a crawl that has to exist."""
        self.require()
        return self.settings()

    def save_settings(self, values: dict[str, Any]) -> None:
        self._store.put(_SETTINGS, values)
        self._store.put(_SETTINGS_COPY, values)

    def _stored_settings(self) -> dict[str, Any]:
        try:
            return self._store.get(_SETTINGS) or {}
        except DamagedError:
            copy = self._store.get(_SETTINGS_COPY)
            if copy is None:
                raise DamagedError(
                    f"{self._store.uri(_SETTINGS)} is damaged. Restore it from a copy of the crawl. Or delete it, "
                    "give `lakecrawl run` the crawl's settings again, and repeat each `lakecrawl forget`."
                ) from None
        _warn_of_copy(self._store.uri(_SETTINGS))
        return dict(copy)

    def pin_settings(self) -> None:
        """Store the settings that the crawl has only by its format."""
        settings = self.settings()
        if settings != self._stored_settings():
            self.save_settings(settings)

    def is_paused(self) -> bool:
        return self._store.exists(_PAUSE)

    def pause(self) -> None:
        self._store.put(_PAUSE, {"paused_at": time.time()})

    def resume(self) -> None:
        self._store.delete(_PAUSE)

    def status(self) -> dict[str, Any]:
        """The driver's live status. It is stale after a crash."""
        try:
            return self._store.get(_STATUS) or {}
        except DamagedError:  # it is not synced, so a power cut can leave it empty
            return {}

    def save_status(self, status: dict[str, Any]) -> None:
        self._store.put(_STATUS, status, durable=False)

    def save_outcome(self, name: str, outcome: Mapping[str, object]) -> None:
        """Write how a round ended, for a scheduler that gets only an exit status from spark-submit."""
        self._store.put(f"_control/outcomes/{name}.json", outcome)


@cache
def _warn_of_copy(settings: str) -> None:
    log.warning("%s is damaged, so its copy is used. The next `lakecrawl run` writes it again.", settings)


_HARMLESS = ("_control", "lost+found")
