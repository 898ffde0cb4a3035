"""One request against a real server that misbehaves."""

import gzip
import socket
import time
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.fetcher.http.body import read_body
from crawler_lib.fetcher.http.client import Client
from crawler_lib.fetcher.http.messages import FetchError, Request
from crawler_lib.settings.model import Settings
from crawler_lib.web.addresses import AddressRule
from crawler_lib.web.urls import host_of
from tests.support.server import Answer, closed_port, redirect

BODY = b"<p>Whole</p>"
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
LENGTH = b"Content-Length: 12\r\n\r\n"
PACKED = gzip.compress(BODY * 50)


def client_for(url, network="127.0.0.0/8", **settings):
    return Client(host_of(url), Settings(**settings), AddressRule([network]), time.time)


def get(url, **settings):
    return client_for(url, **settings).download(Request(url, timeout_s=1))


def answered(web, answer, **settings):
    site = web.site("a")
    site.fallback = answer
    return get(site.url(), **settings)


ACCEPTED = {
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + OK + LENGTH + BODY,
    "300 headers": OK + b"X-A: b\r\n" * 300 + LENGTH + BODY,
    "a very long header": OK + b"X-A: " + b"b" * 100_000 + b"\r\n" + LENGTH + BODY,
    "bad header lines": OK + b"no colon\r\nBad Name: 1\r\n: x\r\nContent-Length : 12\r\n\r\n" + BODY + b"rubbish",
    "a folded header": OK + b"X-A: b\r\n c\r\n" + LENGTH + BODY,
    "bare line feeds": b"HTTP/1.1 200\nContent-Type: text/html\n\n" + BODY,
    "a blank line first": b"\r\n" + OK + LENGTH + BODY,
    "an odd status line": b"http/2 200 fine\r\n" + LENGTH + BODY,
    "the same length twice": OK + b"Content-Length: 12\r\n" + LENGTH + BODY,
    "a length that is no number": OK + b"Content-Length: many\r\n\r\n" + BODY,
    "chunks and a length": OK
    + b"Content-Length: 3\r\nTransfer-Encoding: Chunked \r\n\r\nc;x=1\r\n"
    + BODY
    + b"\r\n0\r\n\r\n",
    "chunks with bare line feeds": OK + b"Transfer-Encoding: chunked\r\n\r\n3\n<p>\n9\nWhole</p>\n0\n\n",
    "a charset as the coding": OK + b"Content-Encoding: UTF-8\r\n" + LENGTH + BODY,
    "plain, labelled as gzip": OK + b"Content-Encoding: gzip\r\n" + LENGTH + BODY,
    "deflate": OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(BODY),
    "bare deflate": OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(BODY, wbits=-15),
    "brotli": OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(BODY),
    "gzip twice": OK + b"Content-Encoding: gzip, gzip\r\n\r\n" + gzip.compress(gzip.compress(BODY)),
    "rubbish after gzip": OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(BODY) + b"\n<!-- cached -->",
}
REFUSED = {
    "a dripping body": ([OK + b"\r\n", *[0.1, b"x"] * 100], "timeout"),
    "dripping headers": ([OK + b"X-A: ", *[0.1, b"x"] * 100], "timeout"),
    "silence": ([10], "timeout"),
    "hanging up": ([], "connection_failed"),
    "a short body": ([OK + b"Content-Length: 99\r\n\r\n" + BODY], "truncated"),
    "no last chunk": ([OK + b"Transfer-Encoding: chunked\r\n\r\nc\r\n" + BODY + b"\r\n"], "truncated"),
    "short gzip": ([OK + b"Content-Encoding: gzip\r\n\r\n" + PACKED[:-12]], "truncated"),
    "short brotli": ([OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(bytes(range(256)))[:-9]], "truncated"),
    "damaged gzip": ([OK + b"Content-Encoding: gzip\r\n\r\n" + PACKED[:10] + b"\xff" * 40], "bad_response"),
    "two lengths": ([OK + b"Content-Length: 5\r\n" + LENGTH + BODY], "bad_response"),
    "another protocol": ([b"SSH-2.0-OpenSSH\r\n"], "bad_response"),
    "endless headers": ([OK + b"X-A: b\r\n" * 50_000], "bad_response"),
    "a video, before its body": ([b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n", 10], "not_html"),
    "a huge length, before its body": ([OK + b"Content-Length: 99999999999\r\n\r\n", 10], "too_large"),
    "a PDF labelled as HTML": ([OK + b"\r\n%PDF-1.7"], "not_html"),
    "unlabelled bytes": ([b"HTTP/1.1 200 OK\r\n\r\n\x00\x01\x02"], "not_html"),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_a_browser_accepts(web, name):
    reply = answered(web, Answer(raw=[ACCEPTED[name]]))
    assert (reply.http_status, reply.error, reply.body) == (200, None, BODY)


@pytest.mark.parametrize("name", REFUSED)
def test_what_gives_no_page(web, name):
    pieces, reason = REFUSED[name]
    reply = answered(web, Answer(raw=pieces))
    assert (reply.error, reply.body) == (reason, None)


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("br", lambda data: brotli.compress(data, quality=1))]
)
def test_a_bomb_is_not_unpacked(web, coding, pack):
    answer = Answer(pack(b"<p>" * 10_000_000), headers={"Content-Encoding": coding})
    assert answered(web, answer, max_page_bytes=1_000_000).error == "too_large"


def test_the_long_body_of_a_redirect_is_not_read(web):
    reply = answered(web, Answer(raw=[b"HTTP/1.1 302 Found\r\nLocation: http://[broken\r\n\r\nlong", 10]))
    assert (reply.http_status, reply.error, reply.header("location")) == (302, None, "http://[broken")


@pytest.mark.parametrize("tls", [False, True])
def test_one_connection_serves_many_requests_with_targets_sent_as_they_are(web, tls):
    site = web.site("a", tls=tls)
    site.routes["/b"] = redirect(301, "/c")
    client = client_for(site.url(), ca_file=web.ca_file, contact="ann@example.test")
    targets = ["/a%2Fb%E9?q=[1]|%zz", "//a", "/b", "/c"]
    assert [client.download(Request(site.url(target), 2)).http_status for target in targets] == [404, 404, 301, 404]
    assert site.targets == targets
    assert len({hit.client_port for hit in site.hits}) == 1
    assert site.hits[0].headers["User-Agent"].startswith("lakecrawl/")
    assert site.hits[0].headers["User-Agent"].endswith(" (+ann@example.test)")


def test_a_new_connection_resumes_the_tls_session(web):
    site = web.site("a", tls=True)
    client = client_for(site.url(), ca_file=web.ca_file)
    resumed = []
    for _ in range(3):
        assert client.download(Request(site.url(), 2)).http_status == 404
        resumed.append(client._adapter.socket.session_reused)
        client.close()
    assert resumed == [False, True, True]


def test_netrc_and_proxy_variables_are_ignored(web, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port()}")
    assert answered(web, Answer(BODY)).body == BODY
    assert "Authorization" not in web.sites["a.localhost"].hits[0].headers


def test_bad_certificates(web):
    unknown, misnamed = web.site("a", tls=True), web.site("b", tls=True, certificate_for="other.localhost")
    assert get(unknown.url()).error == get(misnamed.url(), ca_file=web.ca_file).error == "bad_certificate"
    assert unknown.hits == misnamed.hits == []


def test_tls_to_a_plain_port_and_a_closed_port(web):
    assert get(web.site("a").url().replace("http:", "https:")).error == "tls_failure"
    assert get(f"http://127.0.0.1:{closed_port()}/").error == "connection_failed"


def test_the_deadline_covers_the_tls_handshake():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert get(f"https://127.0.0.1:{mute.getsockname()[1]}/").error == "timeout"


def test_an_address_outside_the_network_is_never_connected_to(web):
    site = web.site("a")
    assert get(site.url(), network="public").error == "address_not_allowed"
    assert site.hits == []


@given(st.binary(min_size=1), st.integers(1, 20), st.data())
def test_gzip_is_whole_or_refused_however_it_arrives(body, piece_bytes, data):
    packed = gzip.compress(body)
    pieces = [packed[start : start + piece_bytes] for start in range(0, len(packed), piece_bytes)]
    assert read_body(pieces, "gzip", 10_000) == body
    with pytest.raises(FetchError, match="truncated"):
        read_body([packed[: data.draw(st.integers(2, len(packed) - 11))]], "gzip", 10_000)
