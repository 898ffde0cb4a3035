"""Finding WARC files, and downloading them."""

import gzip
import time
from types import SimpleNamespace

import pytest

from crawler_lib.errors import InputError
from crawler_lib.importer.report import in_rounds
from crawler_lib.importer.sources import find_files, local_copy
from crawler_lib.settings.model import Settings
from crawler_lib.storage.steps import WarcFile
from tests.support.server import Answer, in_turn, redirect


def sources(*given):
    return [file.source for file in find_files(given, Settings())]


def test_a_folder_gives_its_warcs_once(tmp_path):
    for name in ("a.warc.gz", "deep/b.WARC", "c.wacz", "notes.txt", ".unfinished/d.warc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert sources(tmp_path, tmp_path / "a.warc.gz") == [
        str(tmp_path / name) for name in ("a.warc.gz", "c.wacz", "deep/b.WARC")
    ]


def test_a_fingerprint_changes_with_the_file_and_with_what_is_taken(tmp_path):
    def fingerprint(**settings):
        return find_files([path], Settings(**settings))[0].fingerprint

    (path := tmp_path / "a.warc").write_text("one")
    first = fingerprint()
    assert fingerprint(max_depth=3) == first != fingerprint(media="pdf")
    path.write_text("other")
    assert fingerprint() != first


def test_the_paths_of_a_list_start_where_its_own_does(web):
    site = web.site("127.0.0.1")
    listed = gzip.compress(b"crawl-data/CC/segments/1/a.warc.gz\r\nb.warc.gz\n\n")
    site.routes["/mirror/crawl-data/CC/warc.paths.gz"] = Answer(listed)
    assert sources(site.url("/mirror/crawl-data/CC/warc.paths.gz")) == [
        site.url("/mirror/crawl-data/CC/segments/1/a.warc.gz"),
        site.url("/mirror/crawl-data/CC/b.warc.gz"),
    ]


def test_mistakes(tmp_path):
    (tmp_path / "warc.paths").write_text("crawl-data/CC/a.warc.gz")
    for given, words in (
        (tmp_path / "none.warc", "no file or folder"),
        (tmp_path, "has no WARC file"),
        (tmp_path / "warc.paths", "give the list's own URL"),
        ("https://ann:secret@a.localhost/a.warc", "cannot hold a password"),
    ):
        with pytest.raises(InputError, match=words):
            sources(given)


def test_a_download_is_tried_again_and_its_error_does_not_name_a_signed_url(web):
    site = web.site("127.0.0.1")
    cut = Answer(raw=[b"HTTP/1.1 200 X\r\nContent-Length: 9\r\n\r\nhalf"])
    site.routes["/a.warc"] = in_turn(cut, Answer(b"whole"))
    with local_copy(site.url("/a.warc"), Settings(), None) as path:
        assert path.read_bytes() == b"whole"
    assert not path.exists()
    with (
        pytest.raises(OSError, match=r"^its server answered 404$"),
        local_copy(site.url("/b?key=secret"), Settings(), None),
    ):
        pass


def test_a_round_has_a_file_for_each_core_and_a_bounded_size():
    files = [WarcFile(str(number), 3 << 30, "") for number in range(9)]
    assert list(map(len, in_rounds(files, cores=4))) == [4, 4, 1]


def test_urls_that_differ_in_their_query_are_two_files():
    assert (
        len(
            {
                file.fingerprint
                for file in find_files(["http://a.localhost/?id=1", "http://a.localhost/?id=2"], Settings())
            }
        )
        == 2
    )


def test_a_busy_server_is_waited_for_as_it_asks_and_a_cut_download_is_resumed(web, monkeypatch):
    waits = []
    monkeypatch.setattr("crawler_lib.importer.download.time", SimpleNamespace(sleep=waits.append, time=time.time))
    site, data = web.site("127.0.0.1"), bytes(range(256)) * 1024
    head = f'HTTP/1.1 200 X\r\nETag: "1"\r\nContent-Length: {len(data)}\r\n\r\n'.encode()

    def rest(hit):
        start = int(hit.headers["Range"].removeprefix("bytes=").rstrip("-"))
        return Answer(data[start:], 206, {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"})

    answers = [
        Answer(status=503, headers={"Retry-After": "90"}),
        *[Answer(status=503)] * 6,
        Answer(raw=[head + data[:200_000]]),
    ]
    site.routes["/a.warc"] = lambda hit: answers.pop(0) if answers else rest(hit)
    with local_copy(site.url("/a.warc"), Settings(), None) as path:
        assert path.read_bytes() == data
    assert waits[:7] == [90, 2, 4, 8, 16, 30, 30] and site.hits[-1].headers["If-Range"] == '"1"'
    site.routes["/a.warc"] = Answer(status=503)
    with pytest.raises(OSError, match="answered 503"), local_copy(site.url("/a.warc"), Settings(), None):
        pass


def test_what_the_user_did_not_type_has_to_be_in_the_network(web):
    typed, other = web.site("127.0.0.1"), web.site("inner", tls=True)
    other.routes["/a.warc"] = Answer(b"secret")
    typed.routes["/moved.warc"] = redirect(302, other.url("/a.warc"))
    typed.routes["/warc.paths"] = Answer(f"{other.url('/a.warc')}\nmoved.warc".encode())
    files = find_files([typed.url("/warc.paths")], Settings())
    for file in files:
        with (
            pytest.raises(OSError, match="outside the setting `network`"),
            local_copy(file.source, Settings(), None, file.listed_by),
        ):
            pass
    assert (len(files), other.all_hits) == (2, [])
    for file in files:
        with local_copy(
            file.source, Settings(network="127.0.0.0/8", ca_file=web.ca_file), None, file.listed_by
        ) as path:
            assert path.read_bytes() == b"secret"
    typed.routes["/warc.paths"] = Answer(b"s3://ours/private.warc")
    with pytest.raises(InputError, match="not a URL"):
        sources(typed.url("/warc.paths"))
