"""Fetching through a real tinyproxy."""

import socketserver
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from crawler_lib import Crawl
from crawler_lib.errors import BlockedError
from crawler_lib.importer.sources import local_copy
from crawler_lib.settings.model import Settings
from crawler_lib.settings.proxy import proxy_of
from tests.support.crawls import table, wait_until
from tests.support.server import Answer, closed_port
from tests.support.slots import QUICK, fetch
from tests.support.stored import decoded_files

PASSWORD = "open.sesame-42"


@contextmanager
def tinyproxy(folder, port, *lines):
    log, config = folder / "proxy.log", folder / "proxy.conf"
    own = (
        f"Port {port}",
        "Listen 127.0.0.1",
        "Timeout 20",
        "LogLevel Info",
        f'LogFile "{log}"',
        f"BasicAuth ann {PASSWORD}",
    )
    config.write_text("\n".join([*own, *lines, ""]))
    log.write_text("")
    with subprocess.Popen(["tinyproxy", "-d", "-c", config]) as process:
        try:
            wait_until(lambda: "Starting main loop" in log.read_text(), 20)
            yield log
        finally:
            process.kill()


@pytest.fixture
def it(web, monkeypatch):
    """The proxy looks names up itself, so the sites have the one name and the one address that need no DNS."""
    monkeypatch.setenv("LAKECRAWL_SECRET_PROXY", PASSWORD)
    plain, secure, port = web.site("127.0.0.1"), web.site("localhost", tls=True), closed_port()
    for site in (plain, secure):
        site.robots("User-agent: *\nDisallow: /closed")
        site.page("/", "/a", "/closed")
        site.page("/a")
    settings = {"proxy": f"http://ann:${{LAKECRAWL_SECRET_PROXY}}@127.0.0.1:{port}", "ca_file": web.ca_file}
    return SimpleNamespace(plain=plain, secure=secure, port=port, settings=settings, urls=[plain.url(), secure.url()])


def test_every_request_goes_through_it_politely_and_no_site_sees_its_password(it, tmp_path):
    with tinyproxy(tmp_path, it.port) as log:
        fetched = fetch(it.urls, delay_s=0.3, **it.settings)
        with local_copy(
            it.secure.url("/a"),
            Settings(**it.settings),
            proxy_of(it.settings["proxy"], {"LAKECRAWL_SECRET_PROXY": PASSWORD}),
        ) as path:
            assert path.read_bytes() == it.secure.routes["/a"].body
    del it.secure.all_hits[-1], it.secure.hits[-1]
    for site in (it.plain, it.secure):
        assert site.targets == ["/robots.txt", "/", "/a"] and min(site.gaps) >= 0.3
        assert fetched.verdict(site.url("/closed")) == ("blocked", "robots_txt")
        assert not any("proxy-authorization" in map(str.lower, hit.headers) for hit in site.all_hits)
    assert all("tinyproxy" in hit.headers["Via"] for hit in it.plain.all_hits)
    assert log.read_text().count("): CONNECT localhost:") == 2


def test_the_address_rule_holds_and_the_environment_names_no_proxy(it, tmp_path, monkeypatch):
    with tinyproxy(tmp_path, it.port) as log:
        refused = fetch(it.urls, network="10.0.0.0/8", **it.settings)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{it.port}")
        direct = fetch(it.urls, ca_file=it.settings["ca_file"])
    assert [(refused.verdict(url)[1], direct.verdict(url)[0]) for url in it.urls] == [
        ("address_not_allowed", "fetched")
    ] * 2
    assert "Request" not in log.read_text()


@pytest.mark.parametrize("which", ["plain", "secure"])
@pytest.mark.parametrize("fault", ["wrong password", "no password", "not allowed"])
def test_a_proxy_that_refuses_us_is_our_outage_and_no_robots_txt(it, tmp_path, monkeypatch, which, fault):
    monkeypatch.setenv("LAKECRAWL_SECRET_PROXY", "wrong" if fault == "wrong password" else PASSWORD)
    settings = it.settings | ({"proxy": f"127.0.0.1:{it.port}"} if fault == "no password" else {})
    with tinyproxy(tmp_path, it.port, *["Allow 10.0.0.1"] * (fault == "not allowed")):
        fetched = fetch([(site := getattr(it, which)).url()], **settings)
    assert f"the proxy at 127.0.0.1:{it.port} refuses" in fetched.outage
    assert (fetched.hosts[site.host].robots, fetched.entries, site.all_hits) == ([], {}, [])


def test_a_port_that_the_proxy_closes_stops_a_slot_only_if_nothing_else_answers(it, tmp_path):
    with tinyproxy(tmp_path, it.port, "ConnectPort 443"):
        alone, beside = (fetch(urls, seconds=2, **it.settings) for urls in ([it.secure.url()], it.urls))
    assert "refuses localhost (403" in alone.outage and alone.entries == {}
    assert (beside.outage, beside.verdict(it.plain.url("/a"))[0]) == (None, "fetched")


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 503 Too many clients\r\nContent-Length: 0\r\n\r\n"])
def test_a_proxy_that_fails_every_request_is_our_outage(it, answer):
    class Failing(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(9999)
            self.request.sendall(answer)

    with socketserver.TCPServer(("127.0.0.1", it.port), Failing) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        outages = [fetch([url], **it.settings).outage for url in it.urls]
        proxy.shutdown()
    assert all(f"the proxy at 127.0.0.1:{it.port}" in outage for outage in outages)


def test_a_sites_own_faults_are_no_outage(it, tmp_path):
    it.plain.routes["/"] = Answer(status=407, headers={"Proxy-Authenticate": "Basic"})
    with tinyproxy(tmp_path, it.port):
        fetched = fetch(
            [it.plain.url(), f"https://127.0.0.2:{closed_port()}/", f"http://127.0.0.3:{closed_port()}/"],
            seconds=1,
            **it.settings,
        )
    assert (fetched.outage, fetched.verdict(it.plain.url())) == (None, ("failed", "http_407"))
    assert [fetched.hosts[f"127.0.0.{last}"].last_error for last in (2, 3)] == ["unreachable"] * 2


def test_a_crawl_stops_while_its_proxy_is_down_and_no_url_pays_for_it(it, tmp_path):
    crawl = Crawl(root := tmp_path / "crawl")
    with pytest.raises(BlockedError, match=r"the proxy at .* cannot be reached"):
        crawl.run(it.urls, **QUICK, **it.settings)
    with tinyproxy(tmp_path, it.port):
        assert crawl.run().pages == 4
    assert {row["attempts"] for row in table(root, "frontier")} == {0}
    assert [path for path, content in decoded_files(root) if PASSWORD in content] == []


@pytest.mark.parametrize(
    "mark",
    [{"Proxy-Status": "p; error=destination_ip_prohibited"}, {"X-Error-Description": "No"}, {"x-brd-err-code": "7"}],
)
def test_a_proxys_own_4xx_is_no_robots_txt_and_its_cache_is_not_used(web, mark):
    site = web.site("127.0.0.1")  # it stands in for the proxy too, which is asked for whole URLs
    site.routes |= {site.url("/robots.txt"): Answer(status=404, headers=mark), site.url("/a"): Answer(b"<p>Closed")}
    fetched = fetch([site.url("/a")], seconds=1, proxy=site.origin)
    assert set(site.targets) == {site.url("/robots.txt")} and not fetched.hosts[site.host].robots
    assert site.hits[0].headers["Cache-Control"] == "no-cache"
