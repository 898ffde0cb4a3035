"""Serves the picker on loopback, until the user is done.

The picker's own routes lie under a secret token. The page is under another, and cannot learn the first.
"""

import contextlib
import hmac
import json
import os
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from crawler_lib.errors import CrawlError
from crawler_lib.picker.loaded_page import STATIC
from crawler_lib.picker.session import Session
from crawler_lib.settings.model import Settings

MAX_REQUEST_BYTES = 1 << 20
_FILES = {"": ("index.html", "text/html"), "picker.css": ("picker.css", "text/css")}
_FILES |= {name: (name, "text/javascript") for name in ("picker.js", "frame.js", "rule.js")}
_CALLS = ("page", "load", "revisit", "another_rule", "assets", "choose", "matches", "preview", "save")
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_OWN_POLICY = f"{_NOTHING}; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def serve_picker(what: str, url: str | None, settings: Settings, config: Path) -> None:
    session = Session(settings, config)
    session.load(what, url)
    server = PickerServer(session)
    print(f"The picker is at {server.url}\nIt ends with its Done button, or Ctrl-C.", flush=True)
    if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()


class PickerServer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.token = secrets.token_urlsafe(24)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.authority = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = f"http://{self.authority}/{self.token}/"
        self._lock = threading.Lock()
        app = FastAPI(openapi_url=None)
        app.get("/{path:path}")(self._read)
        app.post("/{path:path}")(self._call)
        # Its log of requests would have the token.
        self._server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_level="error"))

    def run(self) -> None:
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True

    def _read(self, request: Request) -> Response:
        loaded = self.session.loaded
        origin = f"http://{self.authority}"
        name = self._path_after(f"/{self.token}/", request)
        if name in _FILES:
            file, media_type = _FILES[name]
            return _response((STATIC / file).read_bytes(), media_type, f"{_OWN_POLICY}; frame-src {origin}/view/")
        part = self._path_after(loaded.view, request)
        if part == "":
            assets = f"{origin}{loaded.view}assets/"
            policy = f"{_NOTHING}; style-src 'unsafe-inline' {assets}; img-src data: {assets}; frame-ancestors 'self'"
            return _response(loaded.shown.encode(errors="replace"), "text/html", f"{policy}; sandbox allow-same-origin")
        for number, asset in enumerate(loaded.assets.all):
            if asset.body and part == f"assets/{number}":
                return _response(asset.body, str(asset.media_type))
        return _response(b"Open the address that `lakecrawl inspect --pick` has printed.", "text/plain", status=403)

    async def _call(self, request: Request) -> Response:
        name = self._path_after(f"/{self.token}/", request)
        length = request.headers.get("content-length", "")
        is_json = request.headers.get("content-type", "").partition(";")[0] == "application/json"
        if name not in (*_CALLS, "done") or not (is_json and length.isdecimal() and int(length) <= MAX_REQUEST_BYTES):
            return _json({"error": "That is not a request of the picker's."}, status=403)
        if name == "done":
            self.stop()
            return _json({})
        return await run_in_threadpool(self._answer, name, await request.body())

    def _answer(self, name: str, body: bytes) -> Response:
        try:
            with self._lock:
                answer = getattr(self.session, name)(**json.loads(body))
        except (CrawlError, json.JSONDecodeError, IndexError) as error:
            return _json({"error": str(error)}, status=400)
        if name == "save":
            print(answer["message"], flush=True)
        return _json(answer)

    def _path_after(self, secret_prefix: str, request: Request) -> str | None:
        """The rest of the path. Another Host is a site that has pointed its name at this machine."""
        path: str = request.scope["path"]
        has_secret = hmac.compare_digest(path[: len(secret_prefix)].encode(), secret_prefix.encode())
        return path[len(secret_prefix) :] if has_secret and request.headers.get("host") == self.authority else None


def _json(value: object, status: int = 200) -> Response:
    return _response(json.dumps(value).encode(), "application/json", status=status)


def _response(body: bytes, media_type: str, policy: str = f"{_NOTHING}; sandbox", status: int = 200) -> Response:
    is_ours = media_type in ("text/html", "text/plain")  # a site's style sheet has its own charset
    content_type = f"{media_type}; charset=utf-8" if is_ours else media_type
    return Response(body, status, _HEADERS | {"Content-Type": content_type, "Content-Security-Policy": policy})
