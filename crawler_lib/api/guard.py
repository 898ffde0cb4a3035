"""Who may use the API, and how much they may send."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY_BYTES = 2_000_000
_WITHOUT_TOKEN = ("/health", "/docs", "/openapi.json", "/static-offline-docs/")  # they say nothing of any crawl


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["method"], scope["path"], Headers(scope=scope))
        if refusal is None:
            await self._app(scope, receive, send)
            return
        status, detail = refusal
        challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send)

    def _refusal(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        # A foreign page can point a name of its own at loopback, and then counts as the same origin.
        if not self._token and not is_loopback(_hostname(host)):
            return 403, "Without a token, the API answers only as localhost. Set LAKECRAWL_API_TOKEN."
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and method != "GET"
        if from_elsewhere or headers.get("origin", f"//{host}").partition("//")[2] != host:
            return 403, "Requests from other web pages are refused."
        if self._token and not path.startswith(_WITHOUT_TOKEN):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode("latin-1"), self._token.encode()):
                return 401, "Send the header `Authorization: Bearer TOKEN`, with the server's LAKECRAWL_API_TOKEN."
        if "transfer-encoding" in headers:
            return 411, "Send a Content-Length."
        if (length := int(headers.get("content-length", 0))) > MAX_BODY_BYTES:
            return 413, "A request may have 2 MB at most. Send seeds in batches, or use `lakecrawl seed`."
        if length and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "Send JSON, with the header `Content-Type: application/json`."
        return None


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
