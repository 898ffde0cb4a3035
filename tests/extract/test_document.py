import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.document import read_page
from crawler_lib.extract.sandbox import Sandbox
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from tests.support.pages import page, text_about
from tests.support.readers import fragile

URL = "http://a.test/dir/page"


def stored(body, *headers):
    body = body if isinstance(body, bytes) else body.encode()
    return Page(URL, "a.test", "page", 0, 0, 1, 2, headers=[Header(*pair) for pair in headers], body=body)


def read(body, *headers, **settings):
    return read_page(stored(body, *headers), Settings(**settings)).document


def targets(body, *headers):
    return [url.removeprefix("http://a.test") for url, *_ in read(body, *headers).links]


def test_text_title_and_canonical():
    document, text = read_page(stored(page("x", head="<link rel=Canonical href=../real>")), Settings())
    assert (text, document.title, document.canonical) == (text_about("x"), "Harbour notes", "http://a.test/real")


def test_each_target_once_with_its_first_words():
    html = "<a href=/a></a><a href='/a#x'> Two\n <b>words</b></a>"
    html += "<a href=/a>More</a><a href=b rel='UGC x'><img alt=Logo></a>"
    assert read(html).links == [
        ("http://a.test/a", "Two words", False, None, None),
        ("http://a.test/dir/b", "Logo", True, None, None),
    ]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<base href=../app/><base href=/other/><a href=p>x</a>", ["/app/p"]),
        ("<base target=_top><base href='javascript:x'><a href=p>x</a>", ["/dir/p"]),
        ("<a href='http://[bad'>x</a><a href=mailto:a@b.test>x</a><a href>x</a><a href=/ok>x</a>", ["/ok"]),
        ("<?xml version='1.0'?><html><body></body></html><a href=/late>x</a>", ["/late"]),
        ("<div>" * 3000 + "<a href=/deep>x</a>", ["/deep"]),
        ("<frameset><frame src=/left></frameset>", ["/left"]),
        ("<link rel=next href=/2><map><area href=/m></map>", ["/2", "/m"]),
        ("<!-- <a href=/no> --><script>'<a href=/no>'</script>", []),
        ("", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_links_that_a_browser_would_see(html, expected):
    assert targets(html) == expected


def test_a_query_is_encoded_in_the_pages_charset():
    assert targets("<a href='/é?q=é'>x</a>".encode("cp1252"), ("content-type", "text/html; charset=latin1")) == [
        "/%C3%A9?q=%E9"
    ]


def test_links_beyond_the_cap_are_counted():
    document = read("".join(f"<a href=/{n}>x</a>" for n in range(10)), max_links_per_page=3)
    assert (len(document.links), document.links_dropped) == (3, 7)


@pytest.mark.parametrize(
    ("head", "status", "links"),
    [
        ("<meta http-equiv=Refresh content='0; URL=/new'>", "redirected", ["/new"]),
        ("<meta http-equiv=refresh content=\"1,url='new'\">", "redirected", ["/dir/new"]),
        ("<meta http-equiv=refresh content='600; url=/logout'>", "parsed", ["/logout"]),
        ("<meta http-equiv=refresh content='5'>", "parsed", []),
        ("<meta http-equiv=refresh content='5; url=page'>", "parsed", []),
        ("<noscript><meta http-equiv=refresh content='0; url=/nojs'></noscript>", "parsed", []),
    ],
)
def test_meta_refresh(head, status, links):
    assert (read(page("x", head=head)).status, targets(page("x", head=head))) == (status, links)


@pytest.mark.parametrize(
    ("head", "headers", "directives"),
    [
        ("<meta name=ROBOTS content='NoIndex, follow'>", [], ["noindex"]),
        ("<meta name=lakecrawl content=none><meta name=otherbot content=noai>", [], ["noindex", "nofollow"]),
        ("<meta name=robots content='max-image-preview: none'>", [], []),
        ("", ["otherbot: noindex, noai", "nofollow"], ["nofollow"]),
        ("", ["max-snippet: 20, noai", "otherbot: nofollow, lakecrawl: noindex"], ["noindex", "noai"]),
    ],
)
def test_directives(head, headers, directives):
    assert read(page("x", head=head), *(("x-robots-tag", value) for value in headers)).directives == directives


SOUP = "<p> </p> <table> <tr> <td> <pre> <li> <ol> <a href=/x> </a> <br> <nav> "
SOUP += "<svg> <select> <title> <b> text é \0 \x01 &#2;"


@given(st.lists(st.sampled_from(SOUP.split(" ")), max_size=30).map("".join))
def test_any_soup_gives_text_or_a_reason(html):
    document, text = read_page(stored(html), Settings())
    assert bool(text) == bool(document.text_hash) == (document.reason is None)
    assert not set(text or "") & {"\0", "\x01", "\x02"}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"spin", "parser_timeout"),
        (b"sleep", "parser_timeout"),
        (b"segfault", "parser_crash"),
        (b"raise", "parser_crash"),
    ],
)
def test_a_page_that_breaks_the_parser_costs_one_row(body, reason):
    sandbox, settings = Sandbox(fragile), Settings()
    document, _ = sandbox.read(stored(body), settings, limit_s=0.1)
    assert (document.status, document.reason, document.key_hi) == ("failed", reason, 1)
    assert sandbox.read(stored(page("x")), settings, limit_s=10).text == text_about("x")


def test_a_child_that_was_killed_from_outside_costs_nothing():
    sandbox, settings = Sandbox(), Settings()
    sandbox.read(stored(page("x")), settings, limit_s=10)
    os.kill(sandbox._child.pid, 9)
    time.sleep(0.05)
    assert sandbox.read(stored(page("x")), settings, limit_s=10).text == text_about("x")
