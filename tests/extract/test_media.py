"""A response's media type, and text files."""

import re
from textwrap import fill

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Header, Page
from crawler_lib.settings.model import Settings
from crawler_lib.web.media import media_type_of
from tests.support.pages import GERMAN, GOOD
from tests.support.pdfs import lines, pdf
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
        (b"<!DOCTYPE html><p>Not found", "application/pdf", "text/html"),
    ],
)
def test_the_signature_decides_and_then_the_header(body, content_type, expected):
    assert media_type_of(body, content_type) == expected


def test_the_setting_decides_what_is_taken_and_a_skipped_file_says_what_it_was(web):
    site = web.site("a")
    site.routes["/notes"] = Answer(GOOD.encode(), headers={"Content-Type": "text/plain", "X-Robots-Tag": "noai"})
    site.routes["/report.pdf"] = Answer(pdf(lines(["Tides"])), headers={"Content-Type": "application/octet-stream"})
    urls = [site.url("/notes"), site.url("/report.pdf")]
    skipped = fetch(urls).entries.values()
    assert [(one.reason, one.skipped_type) for one in skipped] == [
        ("not_html", "text/plain"),
        ("not_html", "application/pdf"),
    ]

    notes, report = (read_page(page, Settings()) for page in fetch(urls, media="pdf,text").pages[-2:])
    assert (notes.text, notes.document.parser, report.text) == (GOOD, "text-markdown/2", "Tides")
    assert [signal.name for signal in notes.document.opt_outs] == ["noai"]


def read_text(body, content_type="text/plain"):
    page = Page(
        "http://a.test/", "a.test", "page", 0, 0, 1, 2, headers=[Header("content-type", content_type)], body=body
    )
    return read_page(page, Settings())


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_text_file_is_unwrapped_but_keeps_what_is_laid_out(encoding, newline):
    written = (
        f"Häfen\n=====\n\n{fill(GERMAN, 70)}\n\n* one\n* two\n\n  a = 1\n  b = 2\n\nRoses\nare red (http://b.test/x).\n"
    )
    document, text = read_text(written.replace("\n", newline).encode(encoding))
    assert text == f"# Häfen\n\n{GERMAN}\n\n- one\n- two\n\n```\na = 1\nb = 2\n```\n\nRoses\nare red (http://b.test/x)."
    assert (document.title, [link[0] for link in document.links]) == ("Häfen", ["http://b.test/x"])


def test_markdown_stays_as_it_is():
    assert read_text(b"# Tides\r\n\r\nA *low* one.\r\n", "text/markdown").text == "# Tides\n\nA *low* one."


@given(st.text("ab -*=1.:\n\t\u00ad", max_size=200))
def test_no_letter_of_a_text_file_is_lost(written):
    text = read_text(written.encode(), "text/plain; charset=utf-8").text or ""
    assert re.sub("[^ab]", "", text) == re.sub("[^ab]", "", written)


@pytest.mark.parametrize(
    "text",
    [
        "def depth(tide):\n    if tide:\n        return 4\n\n    return 2",
        "harbour:\n  name: Oban\n  quays:\n    - north\n    - south",
        "port,depth,note\n"
        + "\n".join(f"oban,{n},a long note on the state of the walls and of the ladders" for n in range(3)),
    ],
)
def test_code_settings_and_rows_in_a_text_file_keep_their_lines(text):
    page = Page(
        "http://a.test/x",
        "a.test",
        "page",
        0,
        0,
        1,
        2,
        headers=[Header("content-type", "text/plain")],
        body=text.encode(),
    )
    assert read_page(page, Settings()).text == f"```\n{text}\n```"
