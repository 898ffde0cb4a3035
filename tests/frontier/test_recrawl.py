"""One site, crawled once, refreshed while nothing has changed, and refreshed again after much has."""

import gzip
import json
from types import SimpleNamespace

import pytest

from crawler_lib import Crawl, CrawlError
from tests.support.crawls import cli, table, verdicts
from tests.support.pages import frame, page, prose, sitemap, text_about
from tests.support.server import Answer, Web, conditional, redirect
from tests.support.slots import QUICK

STILL = ("/tagged", "/same", "/clock", "/edited", "/gone", "/down", "/opts-out", "/closed", "/copy", "/twin")


def stamped(moment):
    return Answer(frame("".join(f"<p>{words}</p>" for words in [*prose("clock"), f"Last updated on {moment}."])))


def exported(out):
    return {json.loads(line)["url"] for file in out.glob("data/*") for line in gzip.open(file)}


@pytest.fixture(scope="module")
def it(tmp_path_factory):
    with Web() as web:
        site, folder = web.site("a"), tmp_path_factory.mktemp("recrawl")
        site.robots("Sitemap: /map")
        site.page("/", *STILL, head="<link rel=alternate type=application/atom+xml href=/feed>")
        for path in (*STILL, "/mapped", "/posted", "/later"):
            site.page(path)
        site.page("/copy", about="twins")
        site.page("/twin", about="twins", head="<meta name=generator content=x>")
        site.routes |= {
            "/map": Answer(gzip.compress(sitemap(site.url("/mapped"))), headers={"Content-Type": "application/gzip"}),
            "/feed": conditional(b"<feed><entry><link href='/posted'/></entry></feed>"),
            "/tagged": conditional(page("tagged")),
            "/clock": stamped("1 May 2026 at 10:00"),
        }
        root, crawl = folder / "crawl", Crawl(folder / "crawl")
        crawl.run(site.url(), **QUICK | {"sitemaps": True})
        first, first_texts = crawl.status(), len(table(root, "texts"))

        site.routes["/clock"] = stamped("2 June 2026 at 11:30")
        assert cli("refresh", root)[1].startswith("Queued 16 URLs")
        second = crawl.run()
        second_texts, stamp = len(table(root, "texts")), crawl.export(folder / "stamp", since=first.rounds)

        site.page("/", *STILL[1:], "/new", head="<link rel=alternate type=application/atom+xml href=/feed>")
        site.page("/new")
        site.page("/opts-out", headers={"X-Robots-Tag": "noai"})
        site.routes |= {
            "/edited": Answer(frame("".join(f"<p>{words}</p>" for words in prose("a.localhost/edited", 4)))),
            "/gone": Answer(status=410),
            "/copy": Answer(status=404),
            "/down": Answer(status=403),
            "/closed": redirect(301, "/same"),
            "/map": Answer(sitemap(site.url("/mapped"), site.url("/later"))),
        }
        crawl.refresh(host="a.localhost")
        third = crawl.run()
        yield SimpleNamespace(**locals())


def test_sitemaps_and_feeds_give_their_urls_and_each_says_how_it_was_found(it):
    found = {row["url"]: (row["kind"], row["found_via"], row["depth"]) for row in table(it.root, "frontier")}
    assert [found[it.site.url(path)] for path in ("/map", "/sitemap.xml", "/feed", "/mapped", "/posted", "/later")] == [
        ("sitemap", "robots", 1),
        ("sitemap", "guess", 1),
        ("feed", "link", 1),
        ("page", "sitemap", 2),
        ("page", "feed", 2),
        ("page", "sitemap", 2),
    ]
    assert (it.first.urls["parsed"], it.first.urls["gone"], it.first.listings, it.first.pages) == (13, 0, 3, 13)
    assert f"It is in the sitemap {it.site.url('/map')}" in it.crawl.why(it.site.url("/mapped"))


def test_a_web_where_only_a_stamp_has_moved_stores_and_exports_that_page_alone(it):
    between = f'"round" > {it.first.rounds} and "round" <= {it.second.rounds}'
    log = {row["url"]: row for row in table(it.root, "pages", where=f"{between} and kind != 'robots'")}
    assert [url for url, row in log.items() if row["body"]] == [it.site.url("/clock")]
    assert [row["url"] for row in table(it.root, "documents", where=between)] == [it.site.url("/clock")]
    assert [(log[it.site.url(path)]["http_status"], log[it.site.url(path)]["source"]) for path in STILL[:3]] == [
        (200, "store"),  # a refresh asks for the whole page
        (200, "store"),
        (200, "web"),
    ]
    assert all(row["body_hash"] for row in log.values() if row["http_status"] != 404)
    assert (it.second_texts, it.second.pages, it.second.revisited, it.second.changed) == (it.first_texts + 1, 13, 13, 0)
    assert (exported(it.folder / "stamp"), it.stamp.withdrawn) == ({it.site.url("/clock")}, 0)


def test_the_corpus_keeps_a_text_through_an_error_and_loses_what_is_gone(it):
    corpus = {row.url.removeprefix(it.site.origin): row.text for row in it.crawl.table("corpus").collect()}
    assert verdicts(it.root)[it.site.url("/down")] == ("failed", "http_403")
    assert corpus["/down"] == text_about("a.localhost/down") and "2 June" in corpus["/clock"]
    assert "/twin" in corpus and not {"/gone", "/copy", "/opts-out", "/closed"} & corpus.keys()


def test_each_url_keeps_its_change_frequency_and_last_change(it):
    edited, clock = (table(it.root, "frontier", where=f"url = '{it.site.url(p)}'")[0] for p in ("/edited", "/clock"))
    assert edited["changed_at"] == edited["fetched_at"] and clock["changed_at"] < clock["fetched_at"]
    assert edited["change_rate"] > 2 * clock["change_rate"] > 0
    assert "times a day" in it.crawl.why(it.site.url("/edited"))
    assert [(row["queued"], row["revisits"]) for row in table(it.root, "hosts")] == [(0, 0)]


def test_what_changed_between_two_rounds(it):
    def changes(name, column, **rounds):
        rows = it.crawl.table(name, **rounds).collect()
        return {row[column].removeprefix(it.site.origin): row.change for row in rows}

    assert changes("changed_content", "url", since=it.first.rounds, until=it.second.rounds) == {}
    assert changes("changed_content", "url", since=it.first.rounds) == {
        **dict.fromkeys(("/new", "/later"), "added"),
        **dict.fromkeys(("/gone", "/copy", "/closed"), "removed"),
        "/edited": "changed",
    }
    links = changes("changed_links", "target", since=it.second.rounds)
    assert (links["/tagged"], links["/new"], links["/clock"]) == ("removed", "added", "changed")
    with pytest.raises(CrawlError, match="Give numbers from 0"):
        it.crawl.table("changed_links", since=999)


def test_an_export_since_a_round_has_just_the_news(it, tmp_path):
    status, output = cli("export", it.root, tmp_path, "--since", it.second.rounds)
    assert status == 0 and f"--since {it.third.rounds}." in output
    # The home page has other links, so it was stored again, and its row has another `fetched_at`.
    assert exported(tmp_path) == set(map(it.site.url, ("/", "/new", "/later", "/edited", "/twin")))
    withdrawn = set((tmp_path / "withdrawn.txt").read_text().split())
    assert withdrawn == set(map(it.site.url, ("/gone", "/copy", "/closed", "/opts-out")))


def test_broken_links_and_the_report(it):
    broken = {(row.source, row.target, row.reason) for row in it.crawl.table("broken_links").collect()}
    reasons = {"/gone": "http_410", "/copy": "http_404", "/down": "http_403"}
    assert broken == {(it.site.url(), it.site.url(path), reason) for path, reason in reasons.items()}
    assert "Host budgets" in it.crawl.report()


def test_its_pages_can_seed_another_crawl(it, tmp_path):
    assert Crawl(tmp_path / "next").seed(seeds=it.root).added == 12
    with pytest.raises(CrawlError, match="neither a file, here or on S3, nor a crawl"):
        Crawl(tmp_path / "next").seed(seeds=it.folder)
