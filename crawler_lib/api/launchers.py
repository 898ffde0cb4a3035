"""The two ways to give a crawl a driver: a process of its own on this machine, or a DAG run."""

import fcntl
import os
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import requests

from crawler_lib.errors import CrawlError, InputError
from crawler_lib.storage import lease
from crawler_lib.storage.store import Store
from crawler_lib.tables.jars import cache_folder
from crawler_lib.tables.java import find_java

START_S = 45.0
DAG = "lakecrawl_crawl"
EXPORT_DAG = "lakecrawl_export"
_KEPT = ("LAKECRAWL_JARS", "LAKECRAWL_MAVEN_MIRROR", "LAKECRAWL_SPARK_PROFILE", "LAKECRAWL_SECRET_")


class Launcher(Protocol):
    def start(self, crawl_id: str, store: Store) -> None:
        """Start a driver for the crawl. This is harmless if it has one already."""

    def is_scheduled(self, crawl_id: str) -> bool:
        """Whether a driver is scheduled to start."""

    def start_export(self, name: str, store: Store, out: Store, flags: list[str]) -> None:
        """Start `lakecrawl export` with these flags, under a name that is new."""

    def is_exporting(self, name: str) -> bool:
        """Whether that export runs, or is scheduled to."""


class LocalLauncher:
    """Starts each driver as a local process in its own session, so that it outlives the API."""

    def __init__(self) -> None:
        find_java()

    def start(self, crawl_id: str, store: Store) -> None:
        log = _log_of(crawl_id)
        driver = _start_command(crawl_id, "run", "--", str(store))
        give_up_at = time.monotonic() + START_S
        while driver.returncode is None and not lease.is_held(store) and time.monotonic() < give_up_at:
            time.sleep(0.1)
        if driver.returncode in (1, 2):
            raise CrawlError(f"The driver of {crawl_id} did not start. The end of {log} says why.")

    def is_scheduled(self, crawl_id: str) -> bool:
        return False

    def start_export(self, name: str, store: Store, out: Store, flags: list[str]) -> None:
        _start_command(name, "export", *flags, "--", str(store), str(out))

    def is_exporting(self, name: str) -> bool:
        try:
            with _log_of(name).open("rb") as log:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False


def _log_of(name: str) -> Path:
    return cache_folder() / "drivers" / f"{name}.log"


def _start_command(name: str, *arguments: str) -> subprocess.Popen[bytes]:
    """The process shares a lock on its log while it lives."""
    log = _log_of(name)
    log.parent.mkdir(parents=True, exist_ok=True)
    # It goes by the crawl's stored settings, and never sees the API's token.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LAKECRAWL_") or k.startswith(_KEPT)}
    with log.open("ab") as out:
        fcntl.flock(out, fcntl.LOCK_SH)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "crawler_lib.cli", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            env=environment,
            start_new_session=True,
        )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


class AirflowLauncher:
    """Starts each driver as a DAG run. The id of every run of a crawl contains the crawl's id."""

    def __init__(self, url: str) -> None:
        if urlsplit(url).scheme not in ("http", "https") or "@" in url:
            raise InputError("Bad value for --airflow: give a URL such as http://127.0.0.1:8080, without a password.")
        self._url = url.rstrip("/")
        self._login = {name: os.environ.get(f"LAKECRAWL_AIRFLOW_{name.upper()}") for name in ("username", "password")}
        if not all(self._login.values()):
            raise InputError("--airflow needs LAKECRAWL_AIRFLOW_USERNAME and LAKECRAWL_AIRFLOW_PASSWORD.")

    def start(self, crawl_id: str, store: Store) -> None:
        run = {"dag_run_id": f"{crawl_id}-{uuid.uuid4().hex[:6]}", "logical_date": None, "conf": {"root": str(store)}}
        self._dag_runs(DAG, "POST", json=run)

    def is_scheduled(self, crawl_id: str) -> bool:
        try:
            return self._has_run(DAG, f"{crawl_id}-")
        except CrawlError:
            return False

    def start_export(self, name: str, store: Store, out: Store, flags: list[str]) -> None:
        params = {"root": str(store), "export": str(out), "export_flags": flags}
        self._dag_runs(EXPORT_DAG, "POST", json={"dag_run_id": name, "logical_date": None, "conf": params})

    def is_exporting(self, name: str) -> bool:
        return self._has_run(EXPORT_DAG, name)

    def _has_run(self, dag: str, name: str) -> bool:
        query = {"state": ["queued", "running"], "run_id_pattern": name, "limit": 1}
        return bool(self._dag_runs(dag, "GET", params=query)["dag_runs"])

    def _dag_runs(self, dag: str, method: str, **options: Any) -> Any:
        token = self._call("POST", "/auth/token", json=self._login)["access_token"]
        headers = {"Authorization": f"Bearer {token}"}
        return self._call(method, f"/api/v2/dags/{dag}/dagRuns", headers=headers, **options)

    def _call(self, method: str, path: str, **options: Any) -> Any:
        try:
            reply = requests.request(method, self._url + path, timeout=30, allow_redirects=False, **options)
            if reply.status_code < 300:
                return reply.json()
            cause = f"answered {reply.status_code} to {path}"
        except requests.RequestException as error:
            cause = f"does not answer ({type(error).__name__})"
        raise CrawlError(f"Airflow at {self._url} {cause}. Check the URL, the login, and that it has the DAGs.")
