"""Imports: of what wget writes, again, after a kill, and on S3."""

import subprocess
from unittest.mock import patch

import pytest

from crawler_lib import Crawl
from crawler_lib.importer.sources import find_files
from crawler_lib.importer.task import read_warc
from crawler_lib.settings.model import Settings
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.workspace import Workspace
from tests.support.crawls import cli, table, verdicts
from tests.support.pages import page, text_about
from tests.support.relay import relaying
from tests.support.server import Answer, redirect
from tests.support.slots import QUICK
from tests.support.warcs import gzipped, response


def texts(root):
    return {row["url"]: row["text"] for row in Crawl(root).sql("select url, text from corpus").to_pylist()}


def test_a_run_goes_on_from_what_wget_has_saved(web, tmp_path):
    site, warc, root = web.site("127.0.0.1"), tmp_path / "saved", tmp_path / "crawl"
    site.page("/", "/a", "/moved", "/gone", "/shy", "/copy", "/logo.png")
    site.page("/a", "/deep")
    site.page("/copy", about=f"{site.host}/a")
    site.page("/shy", headers={"X-Robots-Tag": "noai"})
    site.routes["/moved"], site.routes["/logo.png"] = (
        redirect(301, "/new"),
        Answer(b"png", headers={"Content-Type": "image/png"}),
    )
    for path in ("/new", "/deep"):
        site.page(path)
    wget = [
        "wget",
        "-q",
        "-r",
        "-l1",
        "--no-proxy",
        "--no-config",
        "--compression=gzip",
        f"--warc-file={warc}",
        site.url(),
    ]
    subprocess.run(wget, cwd=tmp_path, check=False)
    site.all_hits.clear()
    site.hits.clear()

    status, output = cli("import", root, tmp_path)
    assert (status, "Imported 5 pages from 1 file." in output, site.all_hits) == (0, True, []), output
    assert texts(root) == {site.url(path): text_about(site.host + path) for path in ("/", "/a", "/new")}
    assert (verdicts(root)[site.url("/moved")][0], verdicts(root)[site.url("/gone")][0]) == ("redirected", "gone")
    assert "imported from a WARC" in Crawl(root).why(site.url("/a")) and "next `lakecrawl run`" in Crawl(root).why(
        site.url("/deep")
    )
    assert "1 file had been imported already" in cli("import", root, tmp_path)[1] and Crawl(root).status().rounds == 1

    # Seeds take over imported rows: a page is not fetched again, and what only failed in the archive is.
    (seeds := tmp_path / "seeds.csv").write_text(f"url,source\n{site.url()},archive\n{site.url('/gone')},other\n")
    assert Crawl(root).run(seeds=seeds, **QUICK).state == "finished"
    assert sorted(site.targets) == ["/deep", "/gone", "/logo.png", "/robots.txt"] and site.url("/deep") in texts(root)
    assert Crawl(root).sql("select distinct metadata['source'] as s from corpus").to_pylist() == [{"s": "archive"}]


def test_only_a_newer_word_replaces_a_page_and_a_killed_import_goes_on(s3_root):
    def save(name, *records, cut=None):
        with bucket.writing(name) as draft:
            draft.write_bytes(gzipped(*records)[:cut])
        return bucket.uri(name)

    def capture(path, version, year, **options):
        return response(f"http://a.test/{path}", page(f"{path} {version}"), date=f"{year}-01-01T00:00:00Z", **options)

    bucket, crawl = open_store(f"{s3_root}-warcs"), Crawl(s3_root)
    first = [capture("a", 1, 2020), capture("a", 2, 2021), capture("b", 1, 2020), capture("c", 1, 2020)]
    save("one/1.warc.gz", *first)
    save(
        "one/2.warc.gz",
        capture("d", 1, 2020),
        response("http://ads.b.test/", page("ad")),
        capture("e", 1, 2020),
        cut=-99,
    )
    with (
        patch("crawler_lib.rounds.shared_steps.run_parse", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        crawl.import_warc(bucket.uri("one"), block="b.test")
    done = crawl.import_warc(bucket.uri("one"))
    assert (done.pages, done.skipped, done.damaged) == (
        4,
        {"known": 2},
        {bucket.uri("one/2.warc.gz"): "it is cut short"},
    )

    later = [
        capture("a", 0, 2019),
        capture("b", 2, 2022),
        capture("c", 2, 2022, status=404),
        capture("d", 2, 2022, Truncated="time"),
    ]
    assert crawl.import_warc([save("copy.warc.gz", *first), save("later.warc.gz", *later)]).pages == 1
    assert texts(s3_root) == {f"http://a.test/{name[0]}": text_about(name) for name in ("a 2", "b 2", "d 1")}
    assert len(table(s3_root, "pages")) == 6
    assert crawl.sql("select url, change from changed_content order by 1", since=1).to_pylist() == [
        {"url": "http://a.test/b", "change": "changed"},
        {"url": "http://a.test/c", "change": "removed"},
    ]
    assert crawl.page("http://a.test/b", round=1) == page("b 1")


def test_a_file_that_gives_nothing_says_why(tmp_path):
    (tmp_path / "a.warc").write_text("<html>Access denied")
    status, output = cli("import", tmp_path / "crawl", tmp_path / "a.warc")
    assert (status, "it is not a WARC file" in output) == (1, True), output


def test_a_file_that_s3_refuses_is_that_files_damage(s3_root, seaweed, tmp_path, monkeypatch):
    bucket = open_store(s3_root)
    for name in ("archived", "readable"):
        with bucket.writing(f"{name}.warc") as draft:
            draft.write_bytes(response(f"http://a.test/{name}", page(name)))
    with relaying(seaweed.url, faults={rb"GET \S+/archived\.warc": None}) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        work = Workspace(open_store(tmp_path / "work"), 1)
        results = [read_warc(work, Settings(), None, file) for file in find_files([s3_root], Settings())]
    assert [(one.is_missing, one.records) for one in results] == [(True, 0), (False, 1)] and "403" in results[0].damage


def test_an_import_that_lacks_a_file_takes_the_others_and_ends_with_1(web, tmp_path):
    site = web.site("127.0.0.1")
    site.routes |= {"/a.warc": Answer(response("http://a.test/a", page("a"))), "/b.warc": Answer(status=403)}
    status, output = cli("import", tmp_path, site.url("/a.warc"), site.url("/b.warc"))
    assert (status, "1 file could not be had" in output, list(texts(tmp_path))) == (1, True, ["http://a.test/a"])
    site.routes["/b.warc"] = Answer(response("http://a.test/b", page("b")))
    assert cli("import", tmp_path, site.url("/a.warc"), site.url("/b.warc"))[0] == 0
    assert (len(texts(tmp_path)), site.targets.count("/a.warc")) == (2, 1)
