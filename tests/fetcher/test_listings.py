"""Sitemaps and feeds go through the same fetcher as pages."""

import pytest

from tests.support.pages import page, sitemap
from tests.support.server import Answer, redirect
from tests.support.slots import fetch

XML = {"Content-Type": "text/xml"}


def test_robots_and_the_usual_place_are_read_once_and_robots_rules_hold(web):
    site = web.site("a")
    site.robots("User-agent: *\nSitemap: /index\nDisallow: /closed\nSitemap: /closed.xml")
    site.page("/", "/sitemap.xml")
    site.routes["/index"] = Answer(sitemap("/index", "/part", root="sitemapindex", item="sitemap"), headers=XML)
    site.routes["/part"] = Answer(sitemap("/a", "/closed"))
    site.routes["/sitemap.xml"] = Answer(site.url("/b").encode(), headers={"Content-Type": "text/plain"})
    fetch([site.url()], sitemaps=True)
    assert site.targets == ["/robots.txt", "/", "/index", "/sitemap.xml", "/part", "/b", "/a"]
    assert min(site.gaps) >= 0.02


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(Answer(page("home")), "not_a_listing"), (redirect(302, "/"), "not_a_listing"), (Answer(status=403), "http_403")],
)
def test_a_wrong_guess_is_neither_a_page_nor_a_dead_letter(web, answer, reason):
    site = web.site("a")
    site.page("/")
    site.routes["/sitemap.xml"] = answer
    assert fetch([site.url()], sitemaps=True).verdict(site.url("/sitemap.xml")) == ("skipped", reason)


def test_the_content_decides_what_a_seed_or_a_named_feed_is(web):
    site = web.site("a")
    site.routes["/news"] = Answer(b"<rss><item><link>/a</link></item></rss>", headers=XML)
    site.routes["/data"] = Answer(b"<records/>", headers=XML)
    site.page("/a", "/linked", head="<link rel=alternate type=application/rss+xml href=/about>")
    site.routes["/linked"] = site.routes["/news"]
    site.page("/about")
    entries = fetch([site.url("/news"), site.url("/data")]).entries
    assert {url.removeprefix(site.origin): (one.kind, one.status) for url, one in entries.items()} == {
        "/news": ("feed", "fetched"),
        "/data": ("page", "skipped"),
        "/a": ("page", "fetched"),
        "/about": ("page", "fetched"),
        "/linked": ("page", "skipped"),
    }


@pytest.mark.parametrize("settings", [{"max_depth": 1}, {"sitemaps": False, "feeds": False}])
def test_none_is_requested_if_its_urls_would_be_too_deep_or_it_is_turned_off(web, settings):
    site = web.site("a")
    site.robots("Sitemap: /map")
    site.page("/", head="<link rel=alternate type=application/rss+xml href=/feed>")
    assert list(fetch([site.url()], **{"sitemaps": True} | settings).entries) == [site.url()]


def test_a_large_index_does_not_keep_the_pages_waiting(web):
    site = web.site("a")
    site.routes["/"] = Answer(
        sitemap(*(f"/map{n}" for n in range(30)), root="sitemapindex", item="sitemap"), headers=XML
    )
    site.robots("")
    site.fallback = lambda hit: Answer(sitemap(f"/page{hit.target}") if hit.target[1] == "m" else page(hit.target))
    fetch([site.url()])
    assert len(site.targets) == 62 and site.targets.index("/page/map0") < 10


def test_a_feed_for_every_page_is_cut_off(web):
    site = web.site("a")
    for number in range(5):
        site.page(f"/{number}", head=f"<link rel=alternate type=application/rss+xml href=/{number}/feed>")
        site.routes[f"/{number}/feed"] = Answer(b"<rss></rss>")
    result = fetch([site.url(f"/{number}") for number in range(5)], trap_patience=3)
    assert [one.reason for one in result.entries.values()].count("too_many_feeds") == 2


@pytest.mark.parametrize(("order", "targets"), [("breadth-first", "/a /b /a/1"), ("depth-first", "/b /a /a/1")])
def test_links_are_followed_in_the_crawls_order(web, order, targets):
    site = web.site("a")
    site.page("/", "/a", "/b")
    site.page("/a", "/a/1")
    fetch([site.url()], order=order)
    assert site.targets[2:] == targets.split()
