"""A site that the user has rights to. Secrets go to its origin, and nowhere else."""

import html
from urllib.parse import parse_qsl

import pytest

from crawler_lib import CrawlError
from crawler_lib.fetcher.http.messages import Reply, Request
from crawler_lib.fetcher.login.session import Login
from crawler_lib.settings.access import Credentials, keyring_of
from crawler_lib.settings.sources import resolve
from crawler_lib.web.robots import Robots
from tests.support.pages import page
from tests.support.server import Answer, in_turn, redirect
from tests.support.slots import fetch

PASSWORD, TOKEN = "corr&ct horse", "token-0123456789"
FORM = """<form action=/search><input name=q></form>
<form method=post action="{action}"><input type=hidden name=csrf value="c&amp;csrf-0123456789ab"><input name=user>
<input type=password name=password></form>"""
VISITOR = "token=csrf-0123456789ab"
LOGIN = {"login": "/login", "form": {"user": "ann", "password": "${LAKECRAWL_SECRET_PASSWORD}"}}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("LAKECRAWL_SECRET_PASSWORD", PASSWORD)
    monkeypatch.setenv("LAKECRAWL_SECRET_TOKEN", TOKEN)


def wiki(web, action="/session", pages_per_session=99):
    site, sessions = web.site("wiki"), {}

    def log_in(hit):
        if (
            hit.form != {"csrf": "c&csrf-0123456789ab", "user": "ann", "password": PASSWORD}
            or hit.headers["Cookie"] != VISITOR
        ):
            return redirect(302, "/login")
        sessions[name := f"session-{len(sessions):012}"] = pages_per_session
        return redirect(302, "/welcome", **{"Set-Cookie": f"id={name}"})

    def private(hit):
        name = hit.headers.get("Cookie", "").rpartition("id=")[2]
        if not sessions.get(name) or hit.target == "/admin":
            return redirect(302, f"/login?next={hit.target}")
        sessions[name] -= 1
        return Answer(page(hit.target, "/logout", "/admin", head=f"<!-- {name} {html.escape(PASSWORD)} -->"))

    site.robots("")
    site.routes["/login"] = Answer(FORM.format(action=action).encode(), headers={"Set-Cookie": VISITOR})
    site.routes |= {"/session": log_in, "/welcome": Answer(b"<p>Hello, Ann")}
    site.fallback = private
    return site


def test_a_form_login_lasts_is_renewed_and_leaves_no_secret(web):
    site = wiki(web, pages_per_session=2)
    result = fetch([site.url(path) for path in ("/a", "/b", "/c")], access={site.origin: LOGIN})
    logging_in = ["/login", "/session", "/welcome"]
    assert site.targets == [
        "/robots.txt",
        *logging_in,
        "/a",
        "/b",
        "/c",
        *logging_in,
        "/c",
        "/admin",
        *logging_in,
        "/admin",
    ]
    assert [result.verdict(site.url(path)) for path in ("/c", "/logout", "/admin")] == [
        ("fetched", None),
        ("skipped", "ends_session"),
        ("failed", "login_failed"),
    ]
    assert [one.restricted for one in result.pages if one.kind == "page" and one.body] == [True] * 3
    assert not any(secret in repr(result) for secret in ("ct horse", "session-0", "Hello, Ann"))
    assert min(site.gaps) >= 0.02


@pytest.mark.parametrize(
    ("trouble", "posts", "why"),
    [("password", 1, "form again"), ("action", 0, "another origin"), ("robots", 0, None)],
)
def test_a_login_that_fails_is_tried_once_and_fails_its_urls(web, monkeypatch, trouble, posts, why):
    other = web.site("other")
    site = wiki(web, action=other.url("/session") if trouble == "action" else "/session")
    monkeypatch.setenv("LAKECRAWL_SECRET_PASSWORD", "a wrong one" if trouble == "password" else PASSWORD)
    site.robots("User-agent: *\nDisallow: /login" if trouble == "robots" else "")
    result = fetch([site.url("/a"), site.url("/b")], access={site.origin: LOGIN})
    assert {result.verdict(url) for url in result.entries} == {("failed", "login_failed")}
    assert (sum(hit.form is not None for hit in site.hits), other.hits) == (posts, [])
    assert why in result.pages[-1].detail if why else site.targets == ["/robots.txt"]


def test_a_given_cookie_lasts_and_neither_links_nor_robots_are_rewritten(web, monkeypatch):
    monkeypatch.setenv("LAKECRAWL_SECRET_USER", "lakecrawl")
    site, path = web.site("a"), "/wiki/Getting_started_2"
    site.robots("User-agent: lakecrawl\nDisallow: /closed")
    site.routes["/"] = in_turn(redirect(302, "/", **{"Set-Cookie": f"last={path}"}), Answer(page("a", path, "/closed")))
    headers = {"Cookie": "sid=${LAKECRAWL_SECRET_TOKEN}", "X-User": "${LAKECRAWL_SECRET_USER}"}
    fetch([site.url()], access={site.origin: {"headers": headers}})
    assert site.targets == ["/robots.txt", "/", "/", path]
    assert site.hits[-1].headers["Cookie"] == f"sid={TOKEN}; last={path}"


def test_headers_go_only_to_their_origin(web):
    site, other = web.site("a", tls=True), web.site("other")
    plain = web.origin(site.host)
    site.routes["/away"] = redirect(302, other.url())
    site.routes["/down"] = redirect(302, f"{plain}/plain", **{"Set-Cookie": "id=1", "X-Echo": TOKEN})
    site.page("/plain")
    other.page("/")
    access = {site.origin: {"headers": {"Authorization": "Bearer ${LAKECRAWL_SECRET_TOKEN}"}}}
    result = fetch([site.url("/away"), site.url("/down"), other.url()], access=access, ca_file=web.ca_file)
    sent = {(hit.headers["Host"], hit.headers.get("Authorization"), hit.headers.get("Cookie")) for hit in site.hits}
    assert sent == {(site.origin[8:], f"Bearer {TOKEN}", None), (plain[7:], None, None)}
    assert other.hits and not any("Authorization" in hit.headers for hit in other.all_hits)
    assert TOKEN not in repr(result)


@pytest.mark.parametrize(
    ("access", "message"),
    [
        ({"headers": {"Authorization": "Bearer hunter22"}}, "write Authorization as"),
        ({"login": "/in", "form": {"password": "hunter22"}}, "write password as"),
        ({"headers": {"X-A": "${AWS_SECRET_ACCESS_KEY}"}}, "LAKECRAWL_SECRET_NAME"),
        ({"headers": {"X-A": "${LAKECRAWL_SECRET_UNSET}"}}, "Set the variable LAKECRAWL_SECRET_UNSET"),
        ({"headers": {"X-A": "a\r\nX-B: hunter22"}}, "not one line"),
        ({"headers": {"User-Agent": "browser"}}, "cannot be set"),
        ({"login": "/in"}, "both login and form"),
    ],
)
def test_mistakes_are_refused_without_showing_a_secret(access, message):
    with pytest.raises(CrawlError, match=message) as caught:
        keyring_of(resolve({}, None, {}, {"access": {"https://a.test": access}}).access, None, {})
    assert "hunter22" not in str(caught.value)


def test_a_form_is_read_and_sent_in_the_charset_of_its_page():
    login = Login("http://a.test", Credentials("http://a.test/login", {}, {"пароль": "тайна"}, ()))
    html = "<meta charset=windows-1251><form><input type=hidden name=шаг value=да><input type=password name=пароль>"
    login.record(Request("http://a.test/login", 1), Reply(0, http_status=200, body=html.encode("cp1251")), False)
    form = login.wanted(Robots(""), 1, True).form.decode()
    assert parse_qsl(form, encoding="cp1251") == [("шаг", "да"), ("пароль", "тайна")]
