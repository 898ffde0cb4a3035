import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject

from crawler_lib.extract.document import read_page
from crawler_lib.records.rows import Header, Page, Signal
from crawler_lib.settings.model import Settings
from crawler_lib.web.consent import site_signals, tdm_rules
from crawler_lib.web.revisits import is_restricted, stored_headers, stored_signals, terms_of
from crawler_lib.web.robots import Robots
from tests.support.pages import page
from tests.support.pdfs import lines, pdf
from tests.support.slots import entry

RESERVED = [{"location": "/open/", "tdm-reservation": 0}, {"location": "/", "tdm-reservation": 1}]
EVERYONE = "User-agent: *\n"


def opt_outs(path="/", robots="", tdm=None, head="", headers=()):
    stored_robots = Robots(str(Robots(robots)))
    signals = site_signals(stored_robots, tdm_rules(json.dumps(tdm).encode()), path)
    fields = [Header(*line.split(": ", 1)) for line in headers]
    row = Page(f"http://a.test{path}", "a.test", "page", 0, 0, 1, 1, headers=fields, signals=signals)
    row.body = page("a", head=head)
    return [f"{signal.name} in {signal.source}" for signal in read_page(row, Settings()).document.opt_outs]


@pytest.mark.parametrize(
    ("site", "expected"),
    [
        ({"head": "<meta name=ROBOTS content='None'>"}, "noindex in meta"),
        ({"head": "<meta name=lakecrawl content=noai>"}, "noai in meta"),
        ({"headers": ["x-robots-tag: otherbot: nofollow", "x-robots-tag: noindex"]}, "noindex in header"),
        ({"headers": ["x-robots-tag: otherbot: all, LakeCrawl: noai"]}, "noai in header"),
        ({"head": "<meta name=robots content='index, NOARCHIVE'>"}, "noarchive in meta"),
        *(
            ({"headers": [f"content-usage: {use}=n"]}, "content-usage in header")
            for use in ("ai", "genai", "tdm", "all")
        ),
        ({"tdm": RESERVED}, "tdm-reservation in tdmrep.json"),
        ({"tdm": RESERVED[::-1], "path": "/open/a"}, "tdm-reservation in tdmrep.json"),
        (
            {"tdm": [{"location": "/*.html$", "tdm-reservation": "1"}], "path": "/a/b.html"},
            "tdm-reservation in tdmrep.json",
        ),
        ({"tdm": RESERVED, "headers": ["tdm-reservation: maybe"]}, "tdm-reservation in tdmrep.json"),
        ({"tdm": RESERVED, "path": "/open/", "headers": ["tdm-reservation: 1"]}, "tdm-reservation in header"),
        (
            {"headers": ["tdm-reservation: 0"], "head": "<meta name=TDM-Reservation content=1>"},
            "tdm-reservation in meta",
        ),
        ({"robots": EVERYONE + "Content-Signal: search=yes,AI-Train = No # please"}, "content-signal in robots.txt"),
        ({"robots": "Content-Signal: ai-train=no\n" + EVERYONE + "Allow: /"}, "content-signal in robots.txt"),
        (
            {"robots": EVERYONE + "Content-Signal: /blog/ ai-train=no", "path": "/blog/a"},
            "content-signal in robots.txt",
        ),
        ({"headers": ["content-signal: ai-train=no, search=yes"]}, "content-signal in header"),
        ({"robots": EVERYONE + "Content-Usage: train-ai=n\nContent-Usage: train-ai=y"}, "content-usage in robots.txt"),
        (
            {"robots": EVERYONE + "Content-Usage: train-ai=n", "headers": ["content-usage: train-ai=y"]},
            "content-usage in robots.txt",
        ),
        (
            {"headers": ["content-usage: train-ai=y", "content-usage: search=y, train-ai=n;since=2026"]},
            "content-usage in header",
        ),
        ({"headers": ["content-usage: bots=n, search=y"]}, "content-usage in header"),
    ],
)
def test_a_refusal_is_stored_with_its_source(site, expected):
    assert opt_outs(**site) == [expected]


@pytest.mark.parametrize(
    "site",
    [
        {},
        {"head": "<meta name=otherbot content=noindex><meta name=robots content='noimageai, max-image-preview:none'>"},
        {"headers": ["x-robots-tag: otherbot: nofollow, noindex"]},
        {"tdm": RESERVED, "path": "/open/a"},
        {"tdm": RESERVED, "headers": ["tdm-reservation: 0"]},
        {"headers": ["tdm-reservation: 1"], "head": "<meta name=tdm-reservation content=0>"},
        {"tdm": [{"location": "/", "tdm-reservation": 2}, "x", {"location": 1, "tdm-reservation": 1}]},
        {"robots": EVERYONE + "Content-Signal: ai-input=no, search=no, ai-train=yes"},
        {"robots": EVERYONE + "Content-Signal: ai-train=yes\n\nUser-agent: otherbot\nContent-Signal: ai-train=no"},
        {"robots": EVERYONE + "Content-Signal: ai-train=no\nAllow: /\nUser-agent: lakecrawl\nAllow: /"},
        {"robots": EVERYONE + "Content-Usage: train-ai=n\nContent-Usage: /ok/\ttrain-ai=y", "path": "/ok/a"},
        {"headers": ["content-usage: bots=n, train-ai=y"]},
        {"headers": ['content-usage: search=n, note="a, train-ai=n", train-ai']},
    ],
)
def test_what_is_not_a_refusal_of_ours(site):
    assert opt_outs(**site) == []


def test_a_signal_does_not_open_what_the_rfc_closes():
    assert not Robots(EVERYONE + "Content-Signal: ai-train=no\nUser-agent: otherbot\nDisallow: /").allows("/")


@given(st.binary(), st.text(), st.text())
def test_any_files_can_be_read(body, line, location):
    tdm = tdm_rules(body) or tdm_rules(json.dumps([{"location": location, "tdm-reservation": 1}]).encode())
    signals = site_signals(Robots(f"{EVERYONE}Content-Usage: {line}"), tdm, "/a?b")
    assert all(signal.value == "1" or signal.name != "tdm-reservation" for signal in signals)


def test_the_terms_of_a_stored_copy_can_be_read_back():
    signals = [Signal("content-signal", "robots.txt", "ai-train=no"), Signal("rsl", "header", "pay: yes")]
    stored = Page(
        "http://a.test/",
        "a.test",
        "page",
        0,
        0,
        headers=[Header("x-robots-tag", "noai")],
        signals=signals,
        restricted=True,
    )
    known = entry(stored.url)
    known.terms = terms_of(stored)
    assert (set(stored_signals(known)), stored_headers(known), is_restricted(known)) == (
        set(signals),
        stored.headers,
        True,
    )


@pytest.mark.parametrize(
    ("xmp", "is_reserved"),
    [
        ("<tdm:reservation>1</tdm:reservation>", True),
        ('<d xmlns:t="http://www.w3.org/ns/tdmrep/" t:reservation="1"/>', True),
        ("<tdm:reservation>0</tdm:reservation>", False),
    ],
)
def test_a_pdf_reserves_in_its_metadata(xmp, is_reserved):
    writer, stream = PdfWriter(clone_from=io.BytesIO(pdf(lines(["The harbour wall"])))), DecodedStreamObject()
    stream.set_data(xmp.encode())
    writer.root_object[NameObject("/Metadata")] = writer._add_object(stream.flate_encode())
    writer.write(file := io.BytesIO())
    row = Page("http://a.test/a.pdf", "a.test", "page", 0, 0, 1, 1, body=file.getvalue())
    document, text = read_page(row, Settings())
    assert (text, bool(document.opt_outs)) == ("The harbour wall", is_reserved)


BANS = (
    "User-agent: GPTBot\nUser-agent: CCBot/2.0\nDisallow: /\nAllow: /open\n\nUser-agent: ClaudeBot\nDisallow: /open/a\n"
)


@pytest.mark.parametrize(
    ("robots", "target", "is_banned"),
    [
        (BANS, "/page", True),
        (BANS, "/open/a", False),
        (BANS + "User-agent: *\nDisallow: /admin", "/page", True),
        (BANS + "User-agent: lakecrawl\nDisallow:", "/page", False),
        ("User-agent: GPTBot\nDisallow: /\nUser-agent: Bingbot\nDisallow: /", "/page", False),
        ("User-agent: GPTBot\nUser-agent: CCBot\nDisallow:", "/page", False),
    ],
)
def test_a_path_that_is_closed_to_two_training_crawlers_opts_out(robots, target, is_banned):
    assert Robots(str(Robots(robots))).allows(target)
    assert opt_outs(target, robots) == (["ai-crawler-ban in robots.txt"] if is_banned else [])
