"""What a fetch task requests under the patterns and the scope `path`."""

from tests.support.pages import frame, sitemap
from tests.support.server import Answer, redirect
from tests.support.slots import fetch

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def test_every_hop_is_judged_and_an_exclusion_wins(web):
    site = web.site("a")
    site.page("/", "/docs/a", "/docs/print/a", "/blog", "/docs/moved", "/docs/away")
    site.page("/docs/a")
    site.routes["/docs/moved"], site.routes["/docs/away"] = redirect(302, "/docs/print/b"), redirect(302, "/blog")
    fetched = fetch([site.url(), site.url("/docs/print/seed")], include="*/docs/*", exclude="*/docs/print/*")
    assert site.targets == ["/robots.txt", "/", "/docs/a", "/docs/moved", "/docs/away"]
    assert [fetched.verdict(site.url(f"/docs/{path}"))[1] for path in ("moved", "away", "print/seed")] == [
        "excluded", "not_included", "excluded",
    ]  # fmt: skip


def test_a_seed_that_redirects_has_both_folders_and_a_sitemap_leads_into_them(web):
    site = web.site("a")
    site.routes["/docs"] = redirect(302, "/v2/start.html")
    site.page(
        "/v2/start.html",
        "/v2/a",
        "/docs/b",
        "/docs-old/",
        "/",
        head="<link rel=alternate type=application/rss+xml href=/news>",
    )
    site.routes["/sitemap.xml"] = Answer(sitemap(site.url("/v2/listed"), site.url("/other")))
    site.page("/news")
    fetched = fetch([site.url("/docs")], scope="path", sitemaps=True)
    assert set(site.targets) == {
        "/robots.txt",
        "/docs",
        "/v2/start.html",
        "/v2/a",
        "/docs/b",
        "/v2/listed",
        "/sitemap.xml",
        "/news",
    }
    assert fetched.verdict(site.url("/news")) == ("skipped", "not_a_listing")


def test_nofollow_is_ignored_only_on_ones_own_hosts(web):
    mine, other = web.site("www.mine.localhost"), web.site("other")
    for site in (mine, other):
        site.page("/", "/a", head="<meta name=robots content=nofollow>")
    fetch([mine.url(), other.url()], own_hosts="mine.localhost")
    assert ("/a" in mine.targets, "/a" in other.targets) == (True, False)


def test_a_field_downloads_its_images_under_robots_and_the_size_limit(web):
    site, names = web.site("a"), ("ok.png", "large.png", "closed.png", "page.png")
    site.robots("User-agent: *\nDisallow: /closed")
    site.routes["/shop/"] = Answer(
        frame("".join(f"<img class=photo src=/{name}>" for name in names) + "<img src=/logo.png>")
    )
    site.routes["/ok.png"], site.routes["/large.png"], site.routes["/page.png"] = (
        Answer(PNG),
        Answer(PNG * 99),
        Answer(b"<p>Gone"),
    )
    rules = [{"url": "*", "fields": {"photo": {"css": ".photo", "image": True, "download": True}}}]
    fetched = fetch([site.url("/shop/")], rules=rules, max_page_bytes=1000, max_depth=0, scope="path")
    assert [fetched.verdict(site.url(f"/{name}"))[1] for name in names] == [
        None,
        "too_large",
        "robots_txt",
        "not_an_image",
    ]
    assert [page.body for page in fetched.pages if page.kind == "image" and page.body] == [PNG]
    assert "/logo.png" not in site.targets
