"""Downloads a WARC file that a user has named by its URL."""

import time
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from crawler_lib.fetcher.http.client import user_agent
from crawler_lib.fetcher.http.tls import tls_context
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy
from crawler_lib.web.pacing import retry_after_s

TRIES = 4
LONGEST_WAIT_S = 120.0
PIECE_BYTES = 1 << 20


class _Adapter(HTTPAdapter):
    """Trusts the authorities that the crawl does, and logs in to its proxy."""

    def __init__(self, ca_file: str | None, proxy: Proxy | None) -> None:
        super().__init__()
        self._context, self._proxy = tls_context(ca_file, ""), proxy

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context} if host["scheme"] == "https" else pool

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        return dict(self._proxy.headers) if self._proxy else {}


def download(url: str, path: Path, settings: Settings, proxy: Proxy | None) -> None:
    """Tries again after a failure that may pass. The `OSError` that it raises does not name the URL."""
    with requests.Session() as session:
        session.trust_env, session.proxies = False, {"all": f"http://{proxy}"} if proxy else {}
        session.headers.update({"User-Agent": user_agent(settings.contact), "Accept-Encoding": "identity"})
        for scheme in ("http://", "https://"):
            session.mount(scheme, _Adapter(settings.ca_file, proxy))
        for tried in range(1, TRIES + 1):
            fault, wait_s = _try(session, url, path, settings.timeout_s)
            if fault is None:
                return
            if wait_s is None or tried == TRIES:
                raise OSError(fault)
            time.sleep(min(max(wait_s, 2.0 ** (tried - 1)), LONGEST_WAIT_S))


def _try(session: requests.Session, url: str, path: Path, timeout_s: float) -> tuple[str | None, float | None]:
    """What went wrong, if anything, and the least wait before another try, if one is worth it."""
    try:
        with session.get(url, stream=True, timeout=timeout_s) as response:
            if (status := response.status_code) != 200:
                wait_s = retry_after_s(response.headers.get("retry-after"), time.time(), response.headers.get("date"))
                return f"its server answered {status}", wait_s if status == 429 or status >= 500 else None
            with path.open("wb") as file:
                file.writelines(response.raw.stream(PIECE_BYTES, decode_content=False))
    except (requests.RequestException, HTTPError) as error:
        return f"its download failed ({type(error).__name__})", 0.0
    return None, None
