"""Sites on loopback that remember every request. Each has a name under .localhost, and they share two ports."""

import contextlib
import gzip
import socket
import ssl
import sys
import tempfile
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl

import trustme

from crawler_lib.web.consent import TDM_PATH
from crawler_lib.web.listings import USUAL_SITEMAP
from tests.support.pages import page


@dataclass
class Hit:
    target: str
    headers: dict
    client_port: int
    started: float
    ended: float
    form: dict | None = None


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: list | None = None  # these bytes instead, with a number meaning a pause, and then the connection closes
    wait_s: float = 0


def redirect(status, location, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def conditional(body, **headers):
    """It has an ETag, and answers 304 to that."""
    headers["ETag"] = tag = f'"{zlib.crc32(body)}"'
    return lambda hit: Answer(*(b"", 304) if hit.headers.get("If-None-Match") == tag else (body, 200), headers)


def in_turn(*answers):
    """Each answer once, and then the last for good."""
    left = list(answers)
    return lambda hit: left.pop(0) if len(left) > 1 else left[0]


class Site:
    def __init__(self, host, origin):
        self.host, self.origin = host, origin
        self.routes = {}
        self.fallback = Answer(b"not found", 404)
        self.hits = []  # without those for a tdmrep.json or a sitemap.xml that the site does not have
        self.all_hits = []

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, *links, about=None, head="", **options):
        self.routes[path] = Answer(page(about or self.host + path, *links, head=head), **options)

    def robots(self, text):
        self.routes["/robots.txt"] = Answer(text.encode(), headers={"Content-Type": "text/plain"})

    @property
    def targets(self):
        return [hit.target for hit in self.hits]

    @property
    def gaps(self):
        """From the end of each answer to the start of the next request."""
        return [later.started - earlier.ended for earlier, later in pairwise(self.all_hits)]


class Web:
    def __init__(self, port=0, address="127.0.0.1"):
        self.sites, self.posts = {}, []
        self.closing = threading.Event()
        self._authority = trustme.CA()
        self._folder = tempfile.TemporaryDirectory()
        self.ca_file = str(Path(self._folder.name, "ca.pem"))
        self._authority.cert_pem.write_to_path(self.ca_file)
        self.contexts = {}
        self._plain, self._secure = _Server(self, address, port), _Server(self, address, 0)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = lambda sock, name, _: setattr(sock, "context", self.contexts[name])
        self._secure.socket = context.wrap_socket(self._secure.socket, server_side=True, do_handshake_on_connect=False)

    def site(self, name, tls=False, certificate_for=None):
        host = name if "." in name or name == "localhost" else f"{name}.localhost"
        if tls:
            self.contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._authority.issue_cert(certificate_for or host).configure_cert(self.contexts[host])
        self.sites[host] = Site(host, self.origin(host, tls))
        return self.sites[host]

    def origin(self, host, tls=False):
        return f"https://{host}:{self._secure.server_port}" if tls else f"http://{host}:{self._plain.server_port}"

    def __enter__(self):
        for server in (self._plain, self._secure):
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        for server in (self._plain, self._secure):
            server.shutdown()
            server.server_close()
        self._folder.cleanup()


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, web, address, port):
        super().__init__((address, port), _Handler)
        self.web = web

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):  # a client may hang up, or refuse a certificate
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self, form=None):
        web = self.server.web
        site = web.sites[self.headers["Host"].rpartition(":")[0]]
        target = self.requestline.split()[1]
        hit = Hit(target, dict(self.headers), self.client_address[1], time.time(), time.time(), form)
        site.all_hits.append(hit)
        if target in (TDM_PATH, USUAL_SITEMAP) and target not in site.routes:
            answer = Answer(status=404)
        else:
            site.hits.append(hit)
            answer = site.routes.get(target, site.fallback)
        answer = answer if isinstance(answer, Answer) else answer(hit)
        web.closing.wait(answer.wait_s)
        self.close_connection = answer.raw is not None
        with contextlib.suppress(OSError):
            for piece in [self._serialize(answer)] if answer.raw is None else answer.raw:
                if isinstance(piece, bytes):
                    hit.ended = time.time()
                    self.wfile.write(piece)
                elif web.closing.wait(piece):
                    return

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if "urlencoded" in self.headers["Content-Type"]:
            self.do_GET(dict(parse_qsl(body.decode())))
        else:
            self.server.web.posts.append(body)
            self.wfile.write(b"HTTP/1.1 200 X\r\nContent-Length: 0\r\n\r\n")

    def _serialize(self, answer):
        body, headers = answer.body, {"Content-Type": "text/html; charset=utf-8"}
        if body and "Content-Encoding" not in answer.headers and "gzip" in self.headers["Accept-Encoding"]:
            body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        headers |= {"Content-Length": len(body), **answer.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        return f"HTTP/1.1 {answer.status} X\r\n{lines}\r\n".encode() + body

    def log_message(self, *_):
        pass
