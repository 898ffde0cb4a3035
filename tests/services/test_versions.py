"""A crawl whose old versions are patches: killed while it compacts, parsed again, exported and erased."""

import gzip
import random
from unittest.mock import patch

import pytest

from crawler_lib import Crawl, CrawlError
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.queries import data_files
from tests.support.crawls import table
from tests.support.pages import page
from tests.support.warcs import gzipped, response

URLS = ["http://a.test/", "http://b.test/"]


def body(url, version):
    return page(f"{url} {version}", head=f"<script>'{random.Random(url).randbytes(20_000).hex()}'</script>")


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_every_version_comes_back_whatever_happens_to_the_crawl(tmp_path, s3_root, place):
    root = s3_root if place == "s3" else tmp_path / "crawl"
    crawl, store, rounds = Crawl(root), open_store(root), {}

    def add_version(number):
        records = (response(url, body(url, number), date=f"202{number}-01-01T00:00:00Z") for url in URLS)
        (warc := tmp_path / f"{number}.warc.gz").write_bytes(gzipped(*records))
        crawl.import_warc(warc)
        rounds[number] = crawl.status().rounds

    def check(urls=URLS):
        for url in urls:
            assert [crawl.page(url, round=number) for number in rounds.values()] == [
                body(url, number) for number in rounds
            ]

    add_version(0)
    assert (crawl.compact().versions, crawl.status().rounds) == (0, 1)
    add_version(1)
    for step in ("kinds.compact.swap_rewrites", "one_round.append_round") if place == "folder" else ():
        with (
            patch(f"crawler_lib.rounds.{step}", side_effect=KeyboardInterrupt),
            pytest.raises(KeyboardInterrupt),
        ):
            crawl.compact()
        check()
    assert crawl.compact().versions == 2
    oldest = data_files(store, "pages", [1])
    add_version(2)
    assert (crawl.compact().versions, data_files(store, "pages", [1])) == (2, oldest)
    if place == "s3":  # where nobody can tell whether a query still reads the old files
        assert len(store.keys("pages/round=1")) == 2
        with patch("crawler_lib.tables.retention.KEEP_HOURS", 0):
            crawl.compact()
    live = data_files(store, "pages")
    assert {key for key in store.keys_below("pages") if "_delta_log" not in key} == {file.key for file in live}
    assert [row["round"] for row in table(root, "pages", "round", "body is not null")] == [rounds[2]] * 2
    assert crawl.table("pages").count() == 6
    check()

    crawl.reparse(text_format="plain")
    assert [row["parser"] for row in table(root, "documents", "parser")] == ["quick/3"] * 6
    if place == "folder":
        crawl.export(tmp_path / "out", format="warc")
        exported = b"".join(gzip.decompress(file.read_bytes()) for file in tmp_path.glob("out/data/*"))
        assert all(body(url, 2) in exported for url in URLS)
        assert crawl.forget("a.test").pages == 3
        check(URLS[1:])
        with pytest.raises(CrawlError, match="no body"):
            crawl.page(URLS[0], round=1)


def test_a_query_outlasts_a_compaction(tmp_path):
    crawl = Crawl(tmp_path / "crawl")
    for number in range(2):
        (warc := tmp_path / f"{number}.warc").write_bytes(
            response(URLS[0], body(URLS[0], number), date=f"202{number}-01-01")
        )
        crawl.import_warc(warc)
    before = sorted((tmp_path / "crawl/pages").glob("round=*/*"))
    with crawl._querying("select body from pages", None, None) as result:
        assert crawl.compact().versions == 1 and all(file.exists() for file in before)
        assert result.read_all()["body"].null_count == 0
