import json
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler_lib import normalize_url
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import _normalize, normal_forms, resolve, url_key

CASES = json.loads((Path(__file__).parents[1] / "data" / "urls.json").read_text())
BASE = "https://example.test/a/b?x=1"
HREFS = st.lists(
    st.sampled_from([*"/./?&=%#;Z5Aaé \\+~:@[|", "..", "%2e", "%3d", "%5A", "%e9", "%CC%81", "//", "http://h.test"]),
    max_size=12,
).map("".join)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_known_cases(case):
    assert normalize_url(case["href"], case["base"]) == case["expect"]


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("https://ann:secret@example.test/a", "https://example.test/a"),
        ("https://example.test./a", "https://example.test/a"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("https://example.test/e%CC%81", "https://example.test/e%CC%81"),
        ("https://example.test/Z3D?Z=Z5A", "https://example.test/Z3D?Z=Z5A"),
        ("https://example.test/?b=1&a=2&b=0", "https://example.test/?a=2&b=1&b=0"),
        ("https://example.test/t?sid=0123456789abcdef0123456789abcdef", "https://example.test/t"),
        ("https://example.test/t?sid=1207", "https://example.test/t?sid=1207"),
        ("https://example.test/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "https://example.test/a.aspx"),
        ("https://example.test/t?PHPSESSID=abc123;topic=7;page=2", "https://example.test/t?topic=7;page=2"),
        ("https://example.test/t?utm_term=red;blue", "https://example.test/t"),
        ("/relative", None),
        ("http://a..b/", None),
        ("http://example.test/\ud800", None),
    ],
)
def test_more_cases(href, expected):
    assert normalize_url(href) == expected


def test_a_query_is_requested_in_the_order_it_was_linked():
    assert normal_forms("?b=2&utm_source=x&a=1", BASE) == (
        "https://example.test/a/b?a=1&b=2",
        "https://example.test/a/b?b=2&a=1",
    )


def test_keys_are_part_of_the_format():
    """The first 16 bytes of `printf example.test/ | sha256sum`."""
    assert (
        url_key("http://example.test/")
        == url_key("https://example.test/")
        == (3442438188218117920, 7292334568247216463)
    )


@given(HREFS)
def test_normalizing_twice_changes_nothing(href):
    if url := normalize_url(href, BASE):
        assert normalize_url(url) == url


LABELS = st.sampled_from(["a", "b-", "-", "xn--a", "xn--nxa", "0x1f", "10", "9z", "", "A", "_", "c" * 63, "c" * 64])
PORTS = st.sampled_from(["", "", ":", ":0", ":80", ":080", ":443", ":8080", ":59999", ":65535", ":65536"])


@settings(max_examples=1_000)
@given(st.sampled_from(["http", "https"]), st.lists(LABELS, min_size=1, max_size=5), PORTS, st.sampled_from(["", "/a"]))
def test_a_plain_origin_is_what_the_parser_makes_of_it(scheme, labels, port, path):
    resolved = resolve(href := f"{scheme}://{'.'.join(labels)}{port}{path}")
    assert normal_forms(href) == (resolved and _normalize(resolved))


@given(HREFS)
def test_the_short_cuts_agree_with_the_full_way(href):
    resolved = resolve(href, BASE)
    assert normal_forms(href, BASE, "https://example.test") == (resolved and _normalize(resolved))


@settings(max_examples=1_000)
@given(st.lists(st.sampled_from([*"/?&=:@!$*+,[]'.Za", *(f"%{code:02X}" for code in range(256))]), max_size=10))
def test_what_needs_no_tidying_is_left_so_by_the_full_way(pieces):
    url = resolve("http://example.test/" + "".join(pieces))
    with patch("crawler_lib.web.urls._NEEDS_NO_TIDYING", lambda target: False):
        tidied = _normalize.__wrapped__(url)
    assert _normalize.__wrapped__(url) == tidied


@given(HREFS)
def test_the_path_names_the_same_bytes(href):
    if resolved := resolve(href, BASE):
        before, after = (url.partition("?")[0].split("/") for url in (resolved, normalize_url(href, BASE)))
        assert list(map(unquote_to_bytes, before)) == list(map(unquote_to_bytes, after))


@pytest.mark.parametrize(
    ("host", "domain"),
    [("www.example.co.uk", "example.co.uk"), ("ann.github.io", "ann.github.io"), ("a.b.localhost", "b.localhost")]
    + [(own, own) for own in ("127.0.0.1", "[::1]", "localhost")],
)
def test_domains(host, domain):
    assert domain_of(host) == domain
