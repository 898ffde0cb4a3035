"""A focused crawl on real sockets, with a changed condition and an erasure."""

import pytest

from crawler_lib import Crawl, CrawlError
from crawler_lib.cli.display import describe
from tests.support.crawls import table


def test_a_crawl_spends_its_budget_on_what_it_has_learned_to_want(web, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler_lib.frontier.plan.focus.EXPLORED_SHARE", 0)
    monkeypatch.setattr("crawler_lib.frontier.plan.focus.LEAST_ROUND_URLS", 8)
    sites = [web.site(name) for name in "ab"]
    urls = {
        (topic, number): sites[number % 2].url(f"/{topic}-{number}")
        for topic in ("bees", "cars")
        for number in range(24)
    }
    for topic, number in urls:
        links = urls.values() if (topic, number) == ("cars", 0) else ()
        sites[number % 2].page(f"/{topic}-{number}", *links, about=f"{topic} {number}")
    crawl = Crawl(tmp_path / "crawl")
    seeds = [url for (_, number), url in urls.items() if number < 3]
    local = {"network": "127.0.0.0/8", "delay_s": 0.01, "sitemaps": False, "max_pages": 14}

    with pytest.raises(CrawlError, match=r"Bad value for focus .* can name"):
        crawl.run(seeds, focus="wrds > 1", **local)
    assert not sites[0].all_hits

    status = crawl.run(seeds, focus="url like '%bees%'", buckets_from_urls=0, **local)
    assert [(one["pages"], one["wanted"]) for one in status.wanted_by_round] == [(6, 3), (8, 8)]
    assert "11 of 14 pages; by round, up to 2: 50% 100%" in describe(status)
    assert "Wanted pages" in crawl.report()
    assert 'the word "cars" in its URL' in crawl.why(urls["cars", 20])

    status = crawl.run(focus="url like '%cars%'", max_pages=20)
    assert [(one["pages"], one["wanted"]) for one in status.wanted_by_round] == [(6, 3), (8, 0), (6, 6)]

    assert table(tmp_path / "crawl", "estimates")
    crawl.forget(urls["cars", 0])
    assert not table(tmp_path / "crawl", "estimates") and not (tmp_path / "crawl/_focus").exists()
