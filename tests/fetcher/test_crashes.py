"""A response that crashes our code, or a library's, costs its own row."""

from importlib import import_module

import pytest

from crawler_lib.decoding import decode_page
from crawler_lib.fetcher.site_files import files
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.rows import Document
from crawler_lib.web.consent import TDM_PATH
from crawler_lib.web.media import media_type_of
from crawler_lib.web.robots import Robots
from tests.support.pages import page
from tests.support.server import Answer
from tests.support.slots import fetch


class Panic(BaseException):
    """As a Rust library raises it."""


def panicking(function):
    def crashing(*arguments):
        if "poison" in str(arguments):
            raise Panic("out of range")
        return function(*arguments)

    return crashing


def poison(monkeypatch, module, name):
    monkeypatch.setattr(
        f"crawler_lib.{module}.{name}", panicking(getattr(import_module(f"crawler_lib.{module}"), name))
    )


@pytest.mark.parametrize(
    ("module", "name"), [("fetcher.http.client", "media_type_of"), ("fetcher.host_queue", "licenses_named_by")]
)
def test_a_page_keeps_its_traceback_and_the_others_are_fetched(web, monkeypatch, module, name):
    poison(monkeypatch, module, name)
    site = web.site("a")
    site.routes["/bad"] = Answer(page("bad") + b"poison")
    site.page("/good")
    result = fetch([site.url("/bad"), site.url("/good")])
    assert [result.verdict(site.url(path)) for path in ("/bad", "/good")] == [
        ("failed", "parser_crash"),
        ("fetched", None),
    ]
    (row,) = [one for one in result.pages if one.error]
    assert "Panic: out of range" in row.detail and site.targets.count("/bad") == 1


def test_a_robots_txt_that_crashes_keeps_its_origin_closed(web, monkeypatch):
    monkeypatch.setattr(Robots, "from_bytes", panicking(Robots.from_bytes))
    bad, good = web.site("bad"), web.site("good")
    bad.robots("# poison")
    good.page("/")
    result = fetch([bad.url(), good.url()])
    assert (bad.targets, result.verdict(bad.url())) == (["/robots.txt"], ("failed", "parser_crash"))
    assert result.verdict(good.url()) == ("fetched", None)


def test_a_tdmrep_that_crashes_counts_as_unread(web, monkeypatch):
    monkeypatch.setitem(files._READERS, "tdmrep", panicking(files.tdm_rules))
    site = web.site("a")
    site.routes[TDM_PATH] = Answer(b"poison")
    site.page("/")
    assert [signal.value for signal in fetch([site.url()]).pages[-1].signals] == ["the file cannot be read"]


def test_a_page_gives_its_text_wherever_its_first_kilobyte_ends():
    for length in range(1010, 1026):
        body = b"<!doctype html><title>A</title>".ljust(length) + b'<meta name="a">' + page("a")
        assert media_type_of(body, "text/html") == "text/html"
    assert decode_page(b"<p>Cut at <META").text == "<p>Cut at <META"


def test_a_lone_surrogate_is_stored_as_a_replacement_character():
    row = Document(1, 2, "u", "h", 0, 0, 0.0, "parsed", title="a\ud800", links=[("u", "\udc00b", False, None, None)])
    (stored,) = from_table(Document, to_table(Document, [row]))
    assert (stored.title, stored.links[0][1]) == ("a\ufffd", "\ufffdb")
