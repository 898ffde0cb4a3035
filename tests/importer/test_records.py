"""What each writer's records give, and what a damaged file still gives."""

import gzip
import io
import re
import tempfile
import zipfile
from itertools import accumulate
from pathlib import Path

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.importer import warc
from crawler_lib.importer.captures import capture_of
from crawler_lib.importer.exchanges import exchanges
from crawler_lib.importer.warc import WarcReader
from crawler_lib.settings.model import Settings
from tests.support.pages import page
from tests.support.warcs import gzipped, record, request, response

URL, BODY = "http://a.test/x", page("x")
RECORDS = [response(f"http://a.test/{number}", page(number)) for number in range(4)]


def read(data, **settings):
    chosen = Settings(**settings)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.warc")).write_bytes(data)
        reader = WarcReader(chosen.max_page_bytes)
        captures = exchanges(reader.records(path), chosen.max_page_bytes)
        return [capture_of(one, chosen, 1) for one in captures], reader.damage


def numbers(data):
    pages, damage = read(data)
    assert all(one.body == page(int(one.url[-1])) for one in pages)
    return [int(one.url[-1]) for one in pages], damage


def chunks(body):
    return b"%08X\r\n%b\r\n%x;name=value\r\n%b\r\n0\r\n\r\n" % (10, body[:10], len(body) - 10, body[10:])


def continuation(number, block, **fields):
    return record(
        "continuation", URL, block, HTTP, **{"Segment-Number": number, "Segment-Origin-ID": "<urn:uuid:0>"}, **fields
    )


CHUNKED = {"Transfer-Encoding": "chunked"}
HEAD, HTTP = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n", "application/http"


@pytest.mark.parametrize(
    "written",
    [
        response(f"<{URL}>", BODY),
        response(URL, chunks(BODY), CHUNKED),
        response(URL, BODY, CHUNKED),
        response(URL, chunks(gzip.compress(BODY)), CHUNKED | {"Content-Encoding": "gzip"}),
        response(URL, brotli.compress(BODY), {"Content-Encoding": "br"}),
        response(URL, zstandard.compress(BODY), {"Content-Encoding": "zstd"}),
        response(URL, BODY, {"Content-Encoding": "br", "Content-Length": 99_999}),
        response(URL, BODY, {"X-Crawler-Content-Encoding": "gzip", "Content-Length": len(BODY)}),
        record("resource", URL, BODY, "text/html"),
        response(URL, BODY, Truncated="length"),
        response(URL, BODY, {"Content-Range": f"bytes 0-{len(BODY) - 1}/{len(BODY)}"}, 206),
        record("response", URL, b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + HEAD + BODY, HTTP),
        record("response", URL, HEAD + BODY[:99], HTTP, **{"Segment-Number": 1})
        + continuation(2, BODY[99:200])
        + continuation(3, BODY[200:], **{"Segment-Total-Length": 1}),
    ],
    ids=range(13),
)
def test_a_body_comes_out_as_the_site_meant_it(written):
    [capture], damage = read(gzipped(written))
    assert (capture.url, capture.body, capture.fetched_at, capture.depth, damage) == (URL, BODY, 1714557600, 0, None)


@pytest.mark.parametrize(
    ("written", "error"),
    [
        (response(URL, BODY[:-40], Truncated="length"), "truncated"),
        (record("response", URL, HEAD + BODY[:99], HTTP, **{"Segment-Number": 1}), "truncated"),
        (response(URL, BODY, {"Content-Length": len(BODY) + 1}), "truncated"),
        (response(URL, chunks(BODY)[:-40], CHUNKED), "truncated"),
        (response(URL, b"\xff" * 40, {"Content-Encoding": "br"}), "bad_response"),
        (response(URL, gzip.compress(b" " * 10**6), {"Content-Encoding": "gzip"}), "too_large"),
        (response(URL, zstandard.compress(b" " * 10**6), {"Content-Encoding": "zstd"}), "too_large"),
    ],
    ids=range(7),
)
def test_a_body_that_is_not_whole_gives_a_row_with_its_error(written, error):
    [capture], _ = read(written, max_page_bytes=5000)
    assert (capture.error, capture.body, capture.depth) == (error, None, 1)


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (request(URL, method="POST") + response(URL, BODY), "not_get"),
        (response(URL, BODY) + request(URL, {"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "cross-site"}), "frame"),
        (response(URL, BODY[:99], {"Content-Range": "bytes 0-98/999"}, 206), "http_206"),
        (record("resource", "urn:pageinfo:http://a.test/", b"{}", "application/json"), "not_http"),
        (record("response", "dns:a.test", b"20240501\na.test. 60 IN A 10.0.0.1", "text/dns"), "not_http"),
        (response(URL, BODY, date="yesterday"), "bad_record"),
        (response(URL, b"", status=503), "http_503"),
        (response(URL, b"", {"Location": "https://a.test/x"}, 301), "http_301"),
        (response(URL, b"%PDF-1.4", {"Content-Type": "application/pdf"}), "pdf"),
        (response("http://a.test/print/1", BODY), "excluded"),
    ],
    ids=range(10),
)
def test_why_a_record_is_left_out(written, reason):
    assert read(written, media="text", exclude="*/print/*") == ([reason], None)


def test_no_cookie_is_stored():
    assert "secret" not in str(read(response(URL, BODY, {"Set-Cookie": "id=secret"}))[0][0].headers)


def test_a_request_is_matched_to_its_own_response():
    def linked(number, method, headers=()):
        return request(URL, headers, method, **{"Concurrent-To": f"<{number}>"})

    answers = b"".join(response(URL, BODY, **{"Record-ID": f"<{number}>"}) for number in range(3))
    first, second, third = read(answers + linked(1, "POST") + linked(2, "GET", {"Authorization": "Basic YTpi"}))[0]
    assert (first.restricted, second, third.restricted, "YTpi" in str(third)) == (False, "not_get", True, False)
    get, post = read(request(URL) + response(URL, BODY) + request(URL, method="POST") + response(URL, BODY))[0]
    assert (get.body, post) == (BODY, "not_get")


def test_common_crawls_mark_on_a_short_body_without_a_length_is_no_cut():
    info, body = record("warcinfo", "", b"isPartOf: CC-MAIN-2016-07", "text/plain"), BODY.removesuffix(b"</html>")
    bodies = (body, body.ljust(1 << 20))
    assert [
        one.error for one in read(info + b"".join(response(URL, one, Truncated="length") for one in bodies))[0]
    ] == [None, "truncated"]


def test_a_header_whose_name_is_not_ascii_is_dropped():
    assert [name for name, _ in read(response(URL, BODY, {"Größe": "1"}))[0][0].headers] == ["content-type"]


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name.replace("_", "."), data)
    return out.getvalue()


def arc():
    entries = [("filedesc://a.arc", b"1 0 Ours\n"), *((f"http://a.test/{n}", HEAD + page(n)) for n in range(4))]
    return [
        f"{url} 10.0.0.1 20040501100000 text/html {len(block)}\n".encode() + block + b"\n" for url, block in entries
    ]


def zstd_with_a_dictionary():
    dictionary = zstandard.train_dictionary(2000, [response(URL, page(number)) for number in range(200)])
    stored = zstandard.compress(dictionary.as_bytes())
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, RECORDS)
    return b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames)


def wacz():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("archive/1.warc.gz", gzipped(*RECORDS[:2]))
        archive.writestr("archive/2.warc", b"".join(RECORDS[2:]))
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        b"".join(RECORDS),
        gzipped(*RECORDS),
        gzipped(b"".join(RECORDS)),
        gzipped(*RECORDS) + bytes(99),
        wacz(),
        zipped(a_wacz=zipped(a_warc_gz=gzipped(*RECORDS[:2])), b_wacz=zipped(b_warc=b"".join(RECORDS[2:]))),
        b"".join(map(zstandard.compress, RECORDS)),
        zstd_with_a_dictionary(),
        b"".join(arc()),
        gzipped(*arc()),
        b"".join(one.removesuffix(b"\r\n\r\n") for one in RECORDS),
    ],
    ids=range(11),
)
def test_containers(data):
    assert numbers(data) == ([0, 1, 2, 3], None)


@given(st.booleans(), st.floats(0.001, 0.999))
def test_a_file_that_is_cut_gives_its_whole_records_and_says_so(is_gzipped, share):
    parts = [gzipped(one) if is_gzipped else one for one in RECORDS]
    ends, cut = list(accumulate(map(len, parts))), int(share * sum(map(len, parts)))
    found, damage = numbers(b"".join(parts)[:cut])
    whole = sum(end <= cut for end in ends)
    is_at_an_end = any(0 <= end - cut <= 12 for end in ends)  # only a checksum or the blank lines are missing
    assert found == list(range(len(found))) and len(found) in (whole, whole + is_at_an_end)
    assert damage or is_at_an_end


@given(st.integers(10, len(gzipped(RECORDS[1])) - 1))
def test_reading_goes_on_after_a_damaged_member(place):
    damaged = bytearray(gzipped(RECORDS[1]))
    damaged[place] ^= 0xFF
    found, damage = numbers(gzipped(RECORDS[0]) + damaged + gzipped(*RECORDS[2:]))
    assert found == [0, 2, 3] and "damaged after byte" in damage


@pytest.mark.parametrize(
    "middle", [b"rubbish\r\n", RECORDS[1][:-300] + b"\n", RECORDS[1].replace(b"Content-Length", b"Size")], ids=range(3)
)
def test_and_after_a_damaged_record(middle):
    assert numbers(RECORDS[0] + middle + b"".join(RECORDS[2:])) == ([0, 2, 3], "a record in it is damaged")


@pytest.mark.parametrize("data", [b"", b"<html>", gzip.compress(b"a list of words"), b"PK\x03\x04cut"])
def test_what_is_no_warc_says_so(data):
    pages, damage = read(data)
    assert pages == [] and damage


@pytest.mark.parametrize("place", [*range(0, 60, 3), *range(60, 1500, 97), *range(-90, 0)])
def test_one_bad_byte_in_a_wacz_costs_one_record_or_is_named(place):
    damaged = bytearray(zipped(a_warc_gz=gzipped(*RECORDS)))
    damaged[place] ^= 0xFF
    found, damage = numbers(bytes(damaged))
    is_in_a_record = 40 <= place < 40 + len(gzipped(*RECORDS))
    assert len(found) == 4 or (damage and (len(found) == 3 or not is_in_a_record))


def test_lengths_that_are_all_too_long_cost_no_second_reading(monkeypatch):
    too_long = re.sub(rb"Content-Length: \d+", b"Content-Length: 300001", RECORDS[0], count=1)
    parses = []
    parse = warc._PARSER.parse
    monkeypatch.setattr(warc._PARSER, "parse", lambda stream: parses.append(len(stream.getvalue())) or parse(stream))
    pages, damage = read(too_long * 2000)
    assert (pages, bool(damage)) == ([], True) and sum(parses) < len(too_long) * 2000


@given(st.data())
def test_a_zstd_file_that_is_cut_says_so(data):
    frames = list(map(zstandard.compress, RECORDS))
    cut = data.draw(st.integers(4, sum(map(len, frames))))
    found, damage = numbers(b"".join(frames)[:cut])
    ends = list(accumulate(map(len, frames)))
    assert (len(found), damage is None) == (sum(end <= cut for end in ends), cut in ends)


def test_a_frame_of_its_own_site_is_no_seed():
    headers = {"Sec-Fetch-Dest": "iframe", "Sec-Fetch-Site": "same-origin"}
    assert [(one.depth, one.body) for one in read(response(URL, BODY) + request(URL, headers))[0]] == [(1, BODY)]
