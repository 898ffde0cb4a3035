"""tdmrep.json goes through the same clock and robots.txt as any request."""

import pytest

from crawler_lib.web.consent import TDM_PATH, opt_outs
from tests.support.server import Answer, redirect
from tests.support.slots import fetch

FILE = Answer(b'[{"location": "/b", "tdm-reservation": 1}]', headers={"Content-Type": "application/json"})


@pytest.mark.parametrize(
    ("robots", "answer", "requests", "reserved"),
    [
        ("", FILE, [TDM_PATH], True),
        ("", redirect(301, "/rights.json"), [TDM_PATH, "/rights.json"], True),
        ("Disallow: /rights", redirect(301, "/rights.json"), [TDM_PATH], False),
        ("Disallow: /.", FILE, [], False),
        ("", redirect(302, TDM_PATH), [TDM_PATH] * 6, False),
        ("", Answer(b"<p>Welcome</p>"), [TDM_PATH], False),
    ],
)
def test_it_is_asked_for_once_before_the_pages(web, robots, answer, requests, reserved):
    site = web.site("a")
    site.robots(f"User-agent: *\n{robots}")
    site.fallback = Answer(b"<p>Hello</p>")
    site.routes |= {TDM_PATH: answer, "/rights.json": FILE}
    result = fetch([site.url("/a"), site.url("/b")])
    assert site.targets == ["/robots.txt", *requests, "/a", "/b"]
    assert [page.url for page in result.pages if page.signals] == [site.url("/b")] * reserved


def test_while_it_cannot_be_had_the_pages_say_so(web):
    site = web.site("a")
    site.page("/a")
    site.routes[TDM_PATH] = Answer(status=503)
    result = fetch([site.url("/a")], seconds=20)
    assert site.targets == ["/robots.txt", *[TDM_PATH] * 3, "/a"]
    assert [signal.value for signal in opt_outs(result.pages[-1].signals, [], [])] == ["the file cannot be read"]
