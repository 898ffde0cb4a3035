"""The exports that the API starts. Each has a folder under BASE/_exports/CRAWL_ID/, which is all its state."""

import re
import uuid
from datetime import UTC, datetime
from functools import partial

from fastapi import HTTPException

from crawler_lib.api.launchers import Launcher
from crawler_lib.api.models import Export, NewExport
from crawler_lib.corpus.export.target import MANIFEST
from crawler_lib.corpus.job import CURATION
from crawler_lib.reports.views import check_rounds
from crawler_lib.settings.export import export_options
from crawler_lib.storage import lease
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.store import Store

_FOLDER = "_exports"
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}", re.ASCII)


class Exports:
    def __init__(self, base: Store, launcher: Launcher) -> None:
        self._base = base
        self._launcher = launcher

    def start(self, crawl_id: str, wanted: NewExport) -> Export:
        store = open_store(self._base.uri(crawl_id))
        given = wanted.model_dump(exclude_none=True)
        check_rounds(store, export_options(given).since)
        if lease.is_held(store, CURATION.lease):
            raise HTTPException(409, "The crawl is being curated or exported. Ask again when that has ended.")
        export_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        self._base.put(self._key(crawl_id, f"{export_id}.json"), given)
        self._launcher.start_export(f"export-{export_id}", store, self._out(crawl_id, export_id), _flags(given))
        return Export(export_id=export_id, status="running", location=str(self._out(crawl_id, export_id)))

    def state(self, crawl_id: str, export_id: str) -> Export:
        if not (_ID.fullmatch(export_id) and self._base.exists(self._key(crawl_id, f"{export_id}.json"))):
            raise HTTPException(404, "The crawl has no such export.")
        out = self._out(crawl_id, export_id)
        in_state = partial(Export, export_id=export_id, location=str(out))
        manifest = out.get(MANIFEST)
        if manifest is None and self._launcher.is_exporting(f"export-{export_id}"):
            return in_state(status="running")
        manifest = manifest or out.get(MANIFEST)  # it may just have ended
        if manifest is None:
            return in_state(status="failed", detail=f"The log or the DAG run export-{export_id} says why.")
        return in_state(status="finished", rows=manifest["rows"], round=manifest["round"])

    def _out(self, crawl_id: str, export_id: str) -> Store:
        return open_store(self._base.uri(self._key(crawl_id, export_id)))

    def _key(self, crawl_id: str, name: str) -> str:
        return f"{_FOLDER}/{crawl_id}/{name}"


def _flags(options: dict[str, object]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            flags += [flag] if value else []
        elif isinstance(value, list):
            flags += [f"{flag}={one}" for one in (value if name in ("include", "exclude") else [",".join(value)])]
        else:
            flags.append(f"{flag}={value}")
    return flags
