"""Sites that a browser shows, though their servers are set up badly."""

import gzip
import socket
import ssl
import threading

import pytest

from crawler_lib.fetcher.http.tls import tls_context
from tests.support.certificates import Certificate
from tests.support.pages import page
from tests.support.server import Answer, closed_port, redirect
from tests.support.slots import assignments, fetch

FETCHED = ("fetched", None)


@pytest.fixture
def root(tmp_path):
    authority = Certificate("Root")
    (tmp_path / "root.pem").write_bytes(authority.pem)
    authority.file = str(tmp_path / "root.pem")
    return authority


def short_chain(web, tmp_path, signer, encoding="der"):
    """A site that sends only its own certificate. Its two issuers are files of the same host."""
    files = web.site("a")
    upper = Certificate("Upper", signer, files.url("/root.crt"))
    lower = Certificate("Lower", upper, files.url("/upper.crt"))
    site = web.site("a", tls=True)
    web.contexts[site.host] = Certificate(site.host, lower, files.url("/lower.crt")).server_context(tmp_path)
    site.routes |= {
        f"/{name}.crt": Answer(getattr(one, encoding))
        for name, one in {"root": signer, "upper": upper, "lower": lower}.items()
    }
    site.page("/")
    return site


@pytest.mark.parametrize("encoding", ["der", "pem"])
def test_missing_intermediates_are_fetched_at_the_hosts_pace(web, tmp_path, root, encoding):
    site = short_chain(web, tmp_path, root, encoding)
    assert fetch([site.url()], ca_file=root.file, delay_s=0.1).verdict(site.url()) == FETCHED
    assert site.targets == ["/robots.txt", "/lower.crt", "/upper.crt", "/robots.txt", "/"]
    assert min(site.gaps) >= 0.1


def test_a_fetched_root_is_never_trusted(web, tmp_path, root):
    site = short_chain(web, tmp_path, Certificate("Root"))
    assert fetch([site.url()], ca_file=root.file).verdict(site.url()) == ("failed", "bad_certificate")
    assert "/" not in site.targets


@pytest.mark.parametrize("cipher", ["AES128-SHA", "AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"])
def test_ciphers_that_browsers_still_offer(tmp_path, root, cipher):
    server = Certificate("a.localhost", root, with_rsa=True).server_context(tmp_path)
    server.maximum_version = ssl.TLSVersion.TLSv1_2
    server.set_ciphers(cipher)
    ours, theirs = socket.socketpair()
    threading.Thread(target=lambda: server.wrap_socket(theirs, server_side=True).close()).start()
    with tls_context(root.file).wrap_socket(ours, server_hostname="a.localhost") as secure:
        assert secure.cipher()[0] == cipher


def bare(url):
    [work] = assignments([url])
    work.entries[0].bare = True
    return [work]


def test_a_bare_seed_that_answers_only_on_http(web):
    site = web.site("a")
    site.page("/")
    assert fetch(bare(site.url().replace("http", "https"))).verdict(site.url()) == FETCHED


def test_a_bare_seed_that_never_answers_brings_its_twin():
    port = closed_port()
    twin = fetch(bare(f"https://a.localhost:{port}/"), seconds=0.5).entries["https://www.a.localhost/"]
    assert (twin.depth, twin.found_via) == (0, "seed")


def test_a_seed_with_a_scheme_is_taken_at_its_word(web):
    site = web.site("a")
    assert not fetch([site.url().replace("http", "https")], seconds=0.5).entries and not site.all_hits


def test_a_server_that_needs_accept_language(web):
    site = web.site("a")
    site.routes["/"] = lambda hit: Answer(page("a"), 200 if hit.headers.get("Accept-Language") else 406)
    assert fetch([site.url()]).verdict(site.url()) == FETCHED
    fetch([site.url()], accept_language="de")
    assert site.hits[-1].headers["Accept-Language"] == "de"


def test_a_cookie_that_is_set_on_a_bounce_of_permanent_redirects(web):
    site = web.site("a")
    site.routes["/"] = lambda hit: Answer(page("a", "/b")) if "Cookie" in hit.headers else redirect(301, "/set")
    site.routes["/b"] = lambda hit: Answer(page("b")) if "Cookie" in hit.headers else redirect(301, "/set")
    site.routes["/set"] = redirect(301, "/", **{"Set-Cookie": "seen=1; Path=/"})
    bodies = [one.body for one in fetch([site.url()]).pages if one.kind == "page" and one.body]
    assert bodies == [page("a", "/b"), page("b")]


@pytest.mark.parametrize(("body", "is_taken"), [(page("a"), True), (page("a")[:-200], False)])
def test_gzip_without_its_trailer_counts_only_around_a_whole_page(web, body, is_taken):
    site = web.site("a")
    site.routes["/"] = Answer(gzip.compress(body)[: -8 if is_taken else -30], headers={"Content-Encoding": "gzip"})
    assert (fetch([site.url()], seconds=0.5).verdict(site.url()) == FETCHED) == is_taken
