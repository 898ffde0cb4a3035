"""The crawls under BASE, each in a folder named by its id."""

import contextlib
import re
import threading
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime

from fastapi import HTTPException

from crawler_lib.api.exports import Exports
from crawler_lib.api.launchers import Launcher
from crawler_lib.api.models import NewCrawl
from crawler_lib.crawl import Crawl
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.settings.model import Settings
from crawler_lib.settings.sources import resolve
from crawler_lib.storage import lease
from crawler_lib.storage.control import FORMAT_MARKER, Control
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.store import Store
from crawler_lib.web.domains import installed_suffix_list

_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


class CrawlDirectory:
    def __init__(self, base: Store, settings: Settings, launcher: Launcher, most_running: int | None) -> None:
        self._base, self._settings, self._launcher, self._most_running = base, settings, launcher, most_running
        self._starting: list[str] = []  # the crawls that have a place, and whose drivers are not up yet
        self._admission = threading.Lock()
        self.exports = Exports(base, launcher)

    def ids(self) -> list[str]:
        return [name for name in self._base.names("") if self._is_crawl(name)]

    def crawl(self, crawl_id: str) -> Crawl:
        if not self._is_crawl(crawl_id):
            raise HTTPException(404, "There is no such crawl. GET /api/v1/crawls lists them.")
        return Crawl(self._base.uri(crawl_id))

    def created_at(self, crawl_id: str) -> datetime:
        return datetime.fromtimestamp(int(Control(self._store(crawl_id)).format().created_at), UTC)

    def check_health(self) -> None:
        """Raises if BASE does not answer."""
        self._base.exists(FORMAT_MARKER)

    def shown_state(self, crawl_id: str, state: str) -> str:
        """The state that the API shows. It is `scheduled` while a crawl waits for Airflow to start its next round."""
        return "scheduled" if state == "stopped" and self._launcher.is_scheduled(crawl_id) else state

    def create(self, wanted: NewCrawl) -> str:
        urls = wanted.whole_urls()
        crawl_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        settings = self._settings_for(wanted).model_dump(mode="json")
        with self._room_for(crawl_id):
            store = self._store(crawl_id)
            try:
                Control(store).create(installed_suffix_list())
                Control(store).save_settings(settings)
                Crawl(str(store)).seed(urls)
            except InputError:
                self._base.delete_folder(crawl_id)
                raise
            try:
                self._launcher.start(crawl_id, store)
            except CrawlError as error:
                raise CrawlError(f"{error} The crawl {crawl_id} is saved: resume it once that is mended.") from None
        return crawl_id

    def start(self, crawl_id: str) -> None:
        """Gives a crawl a driver, unless it is paused."""
        if not Control(store := self._store(crawl_id)).is_paused():
            with self._room_for(crawl_id):
                self._launcher.start(crawl_id, store)

    def _settings_for(self, wanted: NewCrawl) -> Settings:
        """What the operator has excluded stays excluded."""
        given = wanted.model_dump(include={"max_depth", "scope", "include", "media"})
        given |= {"max_pages": wanted.target_page_count, "exclude": [*self._settings.exclude, *(wanted.exclude or ())]}
        own = {name: value for name, value in given.items() if value is not None}
        return resolve(self._settings.model_dump(mode="json"), None, {}, own)

    @contextlib.contextmanager
    def _room_for(self, crawl_id: str) -> Iterator[None]:
        """Keep a place under `--max-running` while a driver starts. Other crawls can start meanwhile."""
        with self._admission:
            if self._most_running is not None:
                running = {*self._starting, *(other for other in self.ids() if lease.is_held(self._store(other)))}
                if crawl_id not in running and len(running) >= self._most_running:
                    raise HTTPException(
                        429, f"No driver was started: --max-running is {self._most_running}. Pause a crawl, or wait."
                    )
            self._starting.append(crawl_id)
        try:
            yield
        finally:
            self._starting.remove(crawl_id)

    def _store(self, crawl_id: str) -> Store:
        return open_store(self._base.uri(crawl_id))

    def _is_crawl(self, name: str) -> bool:
        return bool(_ID.fullmatch(name)) and self._base.exists(f"{name}/{FORMAT_MARKER}")
