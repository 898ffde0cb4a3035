"""Serves the sites of `sites.toml`. Names under .localhost are loopback, so one port serves them all."""

import gzip
import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

_WEB = tomllib.loads(files(__package__).joinpath("sites.toml").read_text("utf-8"))


@contextmanager
def serving() -> Iterator[list[str]]:
    """Serve the demo's web during the block, and yield its seeds."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield [_with_port(seed, server.server_port) for seed in _WEB["seeds"]]
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: ThreadingHTTPServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # the crawler hangs up on a file that is no page
            super().handle()

    def do_GET(self) -> None:
        host, port = self.headers.get("Host", "").partition(":")[0], self.server.server_port
        site = _WEB["sites"].get(host, {})
        site = _WEB["sites"].get(site.get("mirror_of"), site)
        page = site.get("pages", {}).get(self.path)
        if self.path == "/robots.txt" and "robots" in site:
            self._answer(200, site["robots"], "text/plain")
        elif page is None:
            self._answer(404, "Not found", "text/plain")
        elif "redirect" in page:
            self._answer(page["status"], "", "text/plain", _with_port(page["redirect"], port))
        else:
            self._answer(200, _with_port(_html(host, site, page), port), page.get("type", "text/html; charset=utf-8"))

    def log_message(self, format: str, *args: Any) -> None:
        """Print no request log, which would clutter the crawl's progress."""

    def _answer(self, status: int, text: str, content_type: str, location: str | None = None) -> None:
        packed = "gzip" in self.headers.get("Accept-Encoding", "")
        body = gzip.compress(text.encode()) if packed else text.encode()
        headers = {"Content-Type": content_type, "Content-Encoding": packed and "gzip", "Location": location}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            if value:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _html(host: str, site: dict[str, Any], page: dict[str, Any]) -> str:
    menu = "".join(f'<li><a href="{escape(href)}">{escape(label)}</a></li>' for label, href in site["menu"].items())
    title = escape(page["title"])
    return (
        f"<!doctype html><html lang=en><head><title>{title}</title></head><body>"
        f"<header><nav><ul>{menu}</ul></nav></header><main><article><h1>{title}</h1>{page['body']}</article></main>"
        f"<footer>Served by {escape(host)}. Cookie settings. All rights reserved.</footer></body></html>"
    )


def _with_port(text: str, port: int) -> str:
    return text.replace(".localhost/", f".localhost:{port}/")
