"""Sitemaps and feeds as sites really serve them."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.extract.listing import epoch_of, read_listing
from crawler_lib.web.listings import MAX_LISTED, MAX_LISTING_BYTES, kind_by_name, listing_kind
from tests.support.pages import page, sitemap

A, B = "http://a.test/a", "http://a.test/b"
ATOM = """<?xml version="1.0"?><!-- <html> -->
<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/"><link href="/home"/>
<entry><link rel="enclosure" href="/a.mp3"/><link href="a"/><updated>2024-05-01T00:00:00Z</updated></entry>
<entry><link rel="alternate" href="b"/><source><link href="/elsewhere"/></source></entry></feed>"""
RSS = """<rss><channel><link>/home</link><item><title>Q&A&nbsp;</title><link> /a </link><guid>http://a.test/?p=1</guid>
<description><![CDATA[<p>x & y]]></description></item><item><guid>http://a.test/b</guid></item>
<item><guid isPermaLink="false">http://a.test/none</guid></item></channel></rss>"""


def urls(body):
    return [listed.url for listed in read_listing(body, "http://a.test/dir/map")[0]]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (sitemap(A, B, A), "sitemap"),
        (b"\n\n<b>Warning</b>: deprecated\n" + sitemap(f"\n  {A}\n", f"<![CDATA[{B}]]>"), "sitemap"),
        (gzip.compress(sitemap(A, B)), "sitemap"),
        (gzip.compress(sitemap(A, B))[:-6], "sitemap"),
        (sitemap(A, B).decode().encode("utf-16"), "sitemap"),
        (sitemap(A, B, "http://a.test/cut-short")[:-62], "sitemap"),
        (sitemap(A, B).replace(b"</lastmod>", b"</lastmod><i:image><i:loc>/x.png</i:loc></i:image>"), "sitemap"),
        (
            f'<s:urlset xmlns:s="x"><s:url><s:loc>{A}</s:loc></s:url><s:url><s:loc>/b</s:loc></s:url>'.encode(),
            "sitemap",
        ),
        (f"\ufeff{A}\r\n\r\n# note\rHTTP://A.test/b ".encode(), "sitemap"),
        (f"<urlset><url>{A}</url><url><lastmod>2024</lastmod></url><url>{B}</url></urlset>".encode(), "sitemap"),
        (f"<urlset><urlset><url><loc>{A}</loc></url></urlset><url><loc>{B}</loc></url></urlset>".encode(), "sitemap"),
        (ATOM.encode(), "feed"),
        (RSS.encode(), "feed"),
        (f"<rdf:RDF><item><link>{A}</link></item><item><link>{B}</link></item></rdf:RDF>".encode(), "feed"),
    ],
)
def test_every_form_gives_the_same_urls(body, kind):
    assert (listing_kind(body), urls(body)) == (kind, [A, B])


def test_what_is_no_listing():
    assert [listing_kind(body) for body in (page("x"), b"<html><body><feed>", b"<svg/>", b"", b"\x1f\x8bx")] == [
        None
    ] * 5
    names = ("/sitemap_1.xml", "/post-sitemap.xml.gz", "/sitemap.txt", "/sitemap.html", "/a.xml")
    assert [kind_by_name(f"http://a.test{name}") for name in names] == ["sitemap"] * 3 + ["page"] * 2


def test_ampersands_and_charsets():
    assert urls(sitemap("/?a=1&copy=2", "/?a=2&amp;b=&#51;")) == ["http://a.test/?a=1&copy=2", "http://a.test/?a=2&b=3"]
    latin = '<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>/é</loc></url></urlset>'
    assert urls(latin.encode("latin-1")) == urls(latin.encode()) == ["http://a.test/%C3%A9"]


@pytest.mark.parametrize("fault", ["<br>", "</p>", "a < b", "\x0b", "&#0;", "&#55357;&#56832;"])
@pytest.mark.parametrize("element", ["description", "content:encoded"])
def test_a_fault_in_one_item_spoils_no_url(element, fault):
    items = "".join(f"<item><{element}>{fault}</{element}><link>/?a={n}&amp;b</link></item>" for n in (1, 2))
    assert urls(f"<rss><x>&#0;</x>{items}</rss>".encode()) == ["http://a.test/?a=1&b", "http://a.test/?a=2&b"]


@pytest.mark.parametrize("fault", ["<title>x</Title >", "<!-- <title> -->", "<media:content url='/x'>"])
def test_prose_that_never_ends_costs_no_other_item(fault):
    assert urls(f"<rss><item><link>/a</link>{fault}</item><item><link>/b</link></item></rss>".encode()) == [A, B]


def test_no_entity_is_expanded(tmp_path):
    (tmp_path / "secret").write_text("told")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY f SYSTEM "file://{tmp_path}/secret">]>'
    assert urls(doctype.encode() + sitemap("/&a;", "/&f;")[21:]) == ["http://a.test/&a;", "http://a.test/&f;"]


def test_an_index_lists_sitemaps_with_their_dates():
    (listed,), _ = read_listing(sitemap(A, root="sitemapindex", item="sitemap", lastmod="1970-01-02"), B)
    assert (listed.kind, listed.modified_epoch_s) == ("sitemap", 86_400)
    dates = ("1971", "1970-02", "1970-01-01T02:00+01:00", "Thu, 01 Jan 1970 00:01:00 GMT", "0000-00-00", "soon")
    assert list(map(epoch_of, dates)) == [365 * 86_400, 31 * 86_400, 3_600, 60, None, None]


def test_the_protocols_limits():
    listed, more = read_listing(sitemap(*(f"/{number}" for number in range(MAX_LISTED + 7))), A)
    assert (len(listed), more) == (MAX_LISTED, 7)
    padding = b"\n" + b"#" * (MAX_LISTING_BYTES - 2 * len(A)) + b"\n"
    assert urls(gzip.compress(A.encode() + padding + B.encode() * 2, 1)) == [A]


PIECES = [
    b"<urlset>",
    b"<rss>",
    b"<url>",
    b"</url>",
    b"<item>",
    b"<loc>",
    b"</loc>",
    b"/a",
    b"&",
    b"&#0;",
    b"<![CDATA[",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=20).map(b"".join))
def test_any_bytes_give_only_crawlable_urls(body):
    assert all(url.startswith("http") for url in urls(body))


@pytest.mark.parametrize("start", [b"%PDF-1.5\n", b"\xff\xd8\xff\xe1", b"\x89PNG\r\n\x1a\n"])
def test_a_file_with_xmp_is_no_feed(start):
    assert listing_kind(start + b'<x:xmpmeta><rdf:RDF xmlns:rdf="a"></rdf:RDF></x:xmpmeta>') is None
