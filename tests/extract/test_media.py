"""A response's media type, and what a new reader takes."""

import pytest

from crawler_lib.decoding import decode_page
from crawler_lib.extract import media
from crawler_lib.extract.content import Content
from crawler_lib.extract.document import read_page
from crawler_lib.settings.model import Settings
from tests.support.pages import GOOD
from tests.support.server import Answer
from tests.support.slots import fetch


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"BMW builds cars.", "text/html", "text/html"),
        (b"Warning: a script failed\n<html>", None, "text/html"),
        ("<p>Hello</p>".encode("utf-16"), "*/*", "text/html"),
        (b"<?xml version='1.0'?><html>", "text/plain, application/xhtml+xml", "application/xhtml+xml"),
        (b"%PDF-1.7 <p>", "text/html", "application/pdf"),
        (b"\x00\x01\x00\x02", "text/html", None),
        (b"Only words", None, None),
    ],
)
def test_the_signature_decides_and_then_the_header(body, content_type, expected):
    assert media.media_type_of(body, content_type) == expected


def test_a_new_media_type_takes_a_reader_and_one_line(web, monkeypatch):
    def read_plain(page, body, settings):
        text, charset = decode_page(body, page.content_type)
        return Content(parser="plain/1", text=text, charset=charset)

    site = web.site("a")
    site.routes["/"] = Answer(GOOD.encode(), headers={"Content-Type": "text/plain", "X-Robots-Tag": "noai"})
    assert fetch([site.url()]).verdict(site.url()) == ("skipped", "not_html")

    monkeypatch.setitem(media.READERS, "text/plain", read_plain)
    document, text = read_page(fetch([site.url()]).pages[-1], Settings())
    assert (text, document.status, document.parser) == (GOOD, "parsed", "plain/1")
    assert document.text_hash and document.sketch and [signal.name for signal in document.opt_outs] == ["noai"]
