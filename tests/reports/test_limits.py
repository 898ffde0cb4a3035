"""`why` and `report` on a crawl that is too large for one process to read."""

from crawler_lib import Crawl
from tests.support.crawls import cli
from tests.support.slots import QUICK


def test_they_read_a_part_and_say_so(web, tmp_path, monkeypatch):
    old, new, crawl = web.site("old"), web.site("new"), Crawl(root := tmp_path / "crawl")
    for site in (old, new):
        site.page("/", "/unwanted")
        crawl.run(site.url(), max_depth=0, **QUICK)
    assert f"It is linked from {old.url()}" in crawl.why(old.url("/unwanted"))

    monkeypatch.setattr("crawler_lib.reports.limits.RECENT_PAGES", 1)
    monkeypatch.setattr("crawler_lib.reports.limits.MOST_URLS", 1)
    assert f"It is linked from {new.url()}" in crawl.why(new.url("/unwanted"))
    assert "No page that the crawl has parsed since round 2 links to it" in crawl.why(old.url("/unwanted"))
    answer = crawl.why(old.url())
    assert f"{old.url()}  200" in answer and "too large to look its text up" in answer
    assert cli("report", root, "--out", tmp_path / "report.html")[0] == 0
    assert "only the first 1 of the frontier" in (tmp_path / "report.html").read_text()
