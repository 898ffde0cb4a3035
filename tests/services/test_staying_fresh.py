"""Recrawls on the real clock, and a site with rules and a login from crawl to export."""

import gzip
import json
import time
from datetime import UTC, datetime

import pytest

from crawler_lib import Crawl
from tests.support.crawls import table
from tests.support.pages import frame, page, sitemap, text_about
from tests.support.server import Answer, conditional, redirect
from tests.support.slots import QUICK
from tests.support.stored import decoded_files


def rows_of(out):
    return [json.loads(line) for file in out.glob("data/*") for line in gzip.open(file)]


@pytest.mark.parametrize("large", [False, True])
def test_one_setting_keeps_a_capped_crawl_fresh(web, tmp_path, request, large):
    site, crawl = web.site("a"), Crawl(tmp_path)
    site.routes["/"] = conditional(page("home", "/a", "/gone", "/deep/b"))
    site.page("/a")
    site.page("/gone")
    assert crawl.run(site.url(), max_pages=3, **QUICK).state == "finished"
    first = crawl.status().rounds
    site.page("/a", about="news")
    site.routes["/gone"] = Answer(status=404)
    if large:
        request.getfixturevalue("on_spark")
    time.sleep(6)  # Every page is due a cycle and a segment after its visit.
    status = crawl.run(recrawl_days=5 / 86_400, rounds=1)
    assert (status.pages, status.changed, "/deep/b" in site.targets) == (3, 1, False)
    changes = crawl.table("changed_content", since=first).select("url", "change", "text").collect()
    assert sorted(changes) == [(site.url("/a"), "changed", text_about("news")), (site.url("/gone"), "removed", None)]
    status = crawl.run(recrawl_days=3_000, realtime_share=0, daily_share=0)
    assert (status.state, status.detail) == ("waiting", "no URL is due for another visit yet")
    assert crawl.run(recrawl_days=None).state == "finished"


def test_a_new_lastmod_brings_a_page_forward(web, tmp_path):
    site, crawl = web.site("a"), Crawl(tmp_path)
    site.routes["/sitemap.xml"] = Answer(sitemap("/a", "/b"))
    site.page("/a")
    site.page("/b")
    crawl.run(site.url("/sitemap.xml"), recrawl_days=3_000, daily_share=0, realtime_share=0, round_s=2, **QUICK)
    time.sleep(2)
    site.routes["/sitemap.xml"] = Answer(sitemap("/a", lastmod=datetime.now(UTC).isoformat()))
    crawl.refresh(site.url("/sitemap.xml"))
    assert crawl.run().state == "waiting"
    assert (site.targets.count("/a"), site.targets.count("/b")) == (2, 1)


def test_another_format_is_no_change_but_reparse_brings_the_new_texts(web, tmp_path):
    site, crawl = web.site("a"), Crawl(tmp_path / "crawl")

    def publish(moment):
        site.routes["/"] = Answer(frame(f"<h2>Tides</h2><p>{text_about('a')}</p><p>Last updated at {moment}.</p>"))

    publish("10:00")
    first = crawl.run(site.url(), text_format="plain", **QUICK).rounds
    publish("11:00")
    crawl.refresh()
    assert crawl.run(text_format="markdown").changed == 0
    assert crawl.sql("select text from corpus")["text"][0].as_py().endswith("11:00.")
    assert crawl.reparse().urls["parsed"] == 1
    news = crawl.export(tmp_path / "news", since=first)
    assert (news.rows, news.withdrawn) == (1, 0) and rows_of(tmp_path / "news")[0]["text"].startswith("## Tides")
    assert crawl.table("changed_content", since=first).count() == 0
    crawl.reparse()
    assert crawl.export(tmp_path / "later", since=news.round).rows == 0
    crawl.forget(site.url())
    assert table(tmp_path / "crawl", "replacements") == []


def test_restricted_pages_are_left_out_and_no_file_has_a_secret(web, tmp_path, monkeypatch):
    monkeypatch.setenv("LAKECRAWL_SECRET_KEY", "open-sesame")
    site, root = web.site("a"), tmp_path / "crawl"
    body = frame(f"<p>{text_about('a')} Your key is open-sesame.</p><address>ann@example.org</address>")
    site.routes["/"] = lambda hit: Answer(body) if hit.headers.get("X-Key") == "open-sesame" else Answer(status=401)
    (crawl := Crawl(root)).run(site.url(), rules=[{"url": "*", "fields": {"author": "address"}}], **QUICK)
    assert crawl.run(access={site.origin: {"headers": {"X-Key": "${LAKECRAWL_SECRET_KEY}"}}}).texts == 1
    assert crawl.export(tmp_path / "out").removed == {"restricted": 1}
    crawl.export(tmp_path / "kept", keep="restricted", mask="email")
    (row,) = rows_of(tmp_path / "kept")
    assert (row["exclusion"], json.loads(row["fields"])) == ("restricted", [{"name": "author", "value": "[email]"}])
    assert [path for path, text in decoded_files(tmp_path) if "open-sesame" in text] == []
    assert table(root, "documents", "restricted") == [{"restricted": True}]


def test_forgetting_where_a_queued_page_led_erases_that_text_and_withdraws_the_page(web, tmp_path):
    site, crawl = web.site("a"), Crawl(tmp_path / "crawl")
    site.routes["/"] = redirect(302, "/quagga")
    site.routes["/quagga"] = Answer(frame("<p>The quagga was a kind of zebra.</p>"))
    first = crawl.run(site.url(), **QUICK).rounds
    crawl.curate()  # as any export does that could have had it
    site.routes["/"] = Answer(status=429, headers={"Retry-After": "3600"})
    crawl.refresh()
    assert crawl.run().urls["queued"] == 1
    assert crawl.forget(site.url("/quagga")).texts == 1
    assert [path for path, text in decoded_files(tmp_path) if "quagga" in text.replace(str(tmp_path), "")] == []
    assert table(tmp_path / "crawl", "frontier", "read_round, text_hash") == [{"read_round": None, "text_hash": None}]
    assert crawl.export(tmp_path / "out", since=first).withdrawn == 1
