"""Downloads a WARC file or a list of them, with patience, and only from where the user allows."""

import re
import time
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from crawler_lib.fetcher.http.client import user_agent
from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.fetcher.http.resolver import shared_resolver
from crawler_lib.fetcher.http.tls import tls_context
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import Proxy
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.domains import has_public_suffix
from crawler_lib.web.pacing import retry_after_s
from crawler_lib.web.redirects import MAX_HOPS, REDIRECTS, location_of
from crawler_lib.web.urls import host_of, resolve, split_origin

TRIES = 4  # in a row that bring no byte, unless the server says that it is busy
BUSY_PATIENCE_S = 300.0
LONGEST_ASKED_WAIT_S = 1800.0  # of all the Retry-Afters that come in a row
LONGEST_PAUSE_S = 30.0
PIECE_BYTES = 1 << 16


class _PassingError(Exception):
    """A failure that another try may not meet."""

    def __init__(self, fault: str, is_busy: bool = False, asked_s: float = 0.0) -> None:
        super().__init__(fault)
        self.is_busy, self.asked_s = is_busy, asked_s


class _Adapter(HTTPAdapter):
    """Trusts the authorities that the crawl does, logs in to its proxy, and connects to the checked address."""

    def __init__(self, ca_file: str | None, proxy: Proxy | None, address: str | None) -> None:
        super().__init__()
        self._context, self._proxy, self._address = tls_context(ca_file, ""), proxy, address

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        tls = {"ssl_context": self._context, "server_hostname": host["host"]} if host["scheme"] == "https" else {}
        return {**host, "host": self._address or host["host"]}, {**pool, **tls}

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        return dict(self._proxy.headers) if self._proxy else {}


def download(url: str, path: Path, settings: Settings, proxy: Proxy | None, listed_by: str | None = None) -> None:
    """Wait as the server asks, and go on where a try broke off. The `OSError` that it raises does not name the URL.

    The origin that the user typed is that of `listed_by`, or else the URL's own. Any other has to be in `network`.
    """
    with path.open("wb") as file:
        transfer = _Transfer(file, settings, proxy, listed_by or origin_of(url))
        failures, most_bytes, waited_s = 0, 0, 0.0
        while True:
            try:
                return transfer.go_on(url)
            except _PassingError as error:
                if file.tell() > most_bytes:
                    failures, most_bytes, waited_s = 0, file.tell(), 0.0
                failures += 1
                wait_s = max(error.asked_s, min(2.0 ** min(failures - 1, 10), LONGEST_PAUSE_S))
                waited_s += wait_s
                patience_s = LONGEST_ASKED_WAIT_S if error.asked_s else BUSY_PATIENCE_S
                if waited_s > patience_s or (failures >= TRIES and not error.is_busy):
                    raise OSError(str(error)) from None
                time.sleep(wait_s)


def origin_of(url: str) -> str:
    return split_origin(resolved)[0] if (resolved := resolve(url)) else ""


class _Transfer:
    def __init__(self, file: IO[bytes], settings: Settings, proxy: Proxy | None, typed_origin: str) -> None:
        self._file, self._settings, self._proxy, self._typed_origin = file, settings, proxy, typed_origin
        self._validator: str | None = None  # of the bytes that the file has

    def go_on(self, url: str) -> None:
        for _ in range(MAX_HOPS + 1):
            try:
                if (target := self._request(url)) is None:
                    return
            except (requests.RequestException, HTTPError) as error:
                raise _PassingError(f"its download failed ({type(error).__name__})") from None
            url = target
        raise OSError("it redirects too often")

    def _request(self, url: str) -> str | None:
        """Write what the URL gives to the file, or return where it redirects."""
        if not (origin := origin_of(url)):
            raise OSError("it is no http(s) URL, or redirects to none")
        headers = {"User-Agent": user_agent(self._settings.contact), "Accept-Encoding": "identity"}
        headers["Host"] = origin.partition("://")[2]
        if self._file.tell():
            headers["Range"] = f"bytes={self._file.tell()}-"
            headers |= {"If-Range": self._validator} if self._validator else {}
        address = None if origin == self._typed_origin else self._checked_address(host_of(origin))
        request = requests.Request("GET", resolve(url), headers).prepare()
        proxies = {"all": f"http://{self._proxy}"} if self._proxy else {}
        adapter = _Adapter(self._settings.ca_file, self._proxy, None if self._proxy else address)
        with closing(adapter), adapter.send(request, True, self._settings.timeout_s, proxies=proxies) as response:
            if response.status_code in REDIRECTS:
                return location_of(response.headers.get("location"), url) or ""
            self._take(response)
        return None

    def _take(self, response: requests.Response) -> None:
        status, headers = response.status_code, response.headers
        fault = f"its server answered {status}"
        if status in (408, 429) or status >= 500:
            asked_s = retry_after_s(headers.get("retry-after"), time.time(), headers.get("date"))
            raise _PassingError(fault, status in (429, 503), asked_s)
        if status not in (200, 206, 416):
            raise {403: PermissionError, 404: FileNotFoundError}.get(status, OSError)(fault)
        if status != 206 or not re.match(rf"bytes {self._file.tell()}-", headers.get("content-range", "")):
            self._file.seek(0)
            self._file.truncate()
            if status != 200:
                raise _PassingError(f"{fault} to a request for the rest")
            etag = headers.get("etag")
            self._validator = etag if etag and not etag.startswith("W/") else headers.get("last-modified")
        self._file.writelines(response.raw.stream(PIECE_BYTES, decode_content=False))
        size = headers.get("content-range", "").rpartition("/")[2] if status == 206 else ""
        if size.isdigit() and self._file.tell() < int(size):
            raise _PassingError("its server sends only a part")

    def _checked_address(self, host: str) -> str | None:
        rule = AddressRule(self._settings.network)
        try:
            found = shared_resolver(self._settings.name_servers).addresses(host, self._settings.timeout_s)
        except FetchError as error:
            if self._proxy and rule.allows_public and has_public_suffix(host):
                return None  # as in a crawl, a public name is left to the proxy
            raise _PassingError(f"{host} cannot be looked up ({error.reason})") from None
        if not (allowed := [address for address in found if rule.allows(address)]):
            raise OSError(f"it leads to {host}, whose address is outside the setting `network`")
        return allowed[0]
