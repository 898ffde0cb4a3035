"""Serves the picker on loopback, until the user is done.

The picker's own routes lie under a secret token. The page is under another, and cannot learn the first.
"""

import contextlib
import hmac
import json
import os
import secrets
import sys
import threading
import webbrowser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from crawler_lib.errors import CrawlError
from crawler_lib.picker.loaded_page import STATIC
from crawler_lib.picker.session import Session
from crawler_lib.settings.model import Settings

MAX_REQUEST_BYTES = 1 << 20
_HTML = "text/html; charset=utf-8"
_FILES = {"": ("index.html", _HTML), "picker.css": ("picker.css", "text/css")}
_FILES |= {name: (name, "text/javascript") for name in ("picker.js", "frame.js", "rule.js")}
_CALLS = ("page", "load", "revisit", "another_rule", "assets", "choose", "matches", "preview", "save")
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_OWN_POLICY = f"{_NOTHING}; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'"


class PickerServer(ThreadingHTTPServer):
    def __init__(self, session: Session) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.session, self.token, self.lock = session, secrets.token_urlsafe(24), threading.Lock()
        self.authority = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.authority}/{self.token}/"

    def server_bind(self) -> None:
        """As the stock method, without its look-up of this machine's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser may hang up
            super().handle_error(request, client_address)


def serve_picker(what: str, url: str | None, settings: Settings, config: Path) -> None:
    session = Session(settings, config)
    session.load(what, url)
    with PickerServer(session) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"The picker is at {server.url}\nIt ends with its Done button, or Ctrl-C.", flush=True)
        if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever(0.1)


class _Handler(BaseHTTPRequestHandler):
    server: PickerServer
    timeout = 30

    def do_GET(self) -> None:
        name, loaded = self._after(f"/{self.server.token}/"), self.server.session.loaded
        origin, view = f"http://{self.server.authority}", loaded.view
        if name in _FILES:
            file, media_type = _FILES[str(name)]
            self._send(200, (STATIC / file).read_bytes(), media_type, f"{_OWN_POLICY}; frame-src {origin}/view/")
        elif (part := self._after(view)) == "":
            assets = f"{origin}{view}assets/"
            policy = f"{_NOTHING}; style-src 'unsafe-inline' {assets}; img-src data: {assets}; frame-ancestors 'self'"
            self._send(200, loaded.shown.encode(errors="replace"), _HTML, f"{policy}; sandbox allow-same-origin")
        elif asset := {f"assets/{number}": one for number, one in enumerate(loaded.assets.all) if one.body}.get(
            part or ""
        ):
            self._send(200, asset.body or b"", str(asset.media_type))
        else:
            self._send(403, b"Open the address that `lakecrawl inspect --pick` has printed.", "text/plain")

    def do_POST(self) -> None:
        call, length = self._after(f"/{self.server.token}/"), self.headers.get("Content-Length", "")
        is_json = self.headers.get_content_type() == "application/json"
        if call not in (*_CALLS, "done") or not (is_json and length.isdecimal() and int(length) <= MAX_REQUEST_BYTES):
            self._send_json(403, {"error": "That is not a request of the picker's."})
        elif call == "done":
            self._send_json(200, {})
            self.server.shutdown()
        else:
            self._answer(str(call), self.rfile.read(int(length)))

    def log_message(self, *_: Any) -> None:
        """Log nothing, since each path has the token."""

    def _answer(self, call: str, body: bytes) -> None:
        try:
            with self.server.lock:
                answer = getattr(self.server.session, call)(**json.loads(body))
        except (CrawlError, json.JSONDecodeError, IndexError) as error:
            self._send_json(400, {"error": str(error)})
            return
        if call == "save":
            print(answer["message"], flush=True)
        self._send_json(200, answer)

    def _after(self, secret_prefix: str) -> str | None:
        """The rest of the path. Another Host is a site that has pointed its name at this machine."""
        start, rest = self.path[: len(secret_prefix)], self.path[len(secret_prefix) :]
        is_ours = self.headers.get("Host") == self.server.authority
        return rest if is_ours and hmac.compare_digest(start.encode(), secret_prefix.encode()) else None

    def _send_json(self, status: int, value: Any) -> None:
        self._send(status, json.dumps(value).encode(), "application/json")

    def _send(self, status: int, body: bytes, media_type: str, policy: str = f"{_NOTHING}; sandbox") -> None:
        self.send_response(status)
        for name, value in {
            "Content-Type": media_type,
            "Content-Length": str(len(body)),
            "Content-Security-Policy": policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
