"""One crawl at the default pace, over HTTP and HTTPS, and all that can be asked of it afterwards."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from deltalake import DeltaTable

from crawler_lib import Crawl
from tests.support.crawls import cli, table, verdicts
from tests.support.pages import text_about
from tests.support.server import Answer, Web, in_turn, redirect


@pytest.fixture(scope="module")
def it(tmp_path_factory):
    with Web() as web:
        old, home, blog = web.site("old"), web.site("home"), web.site("blog.home.localhost", tls=True)
        mirror, slow, outside = web.site("mirror.home.localhost"), web.site("slow"), web.site("outside")
        old.fallback = lambda hit: redirect(301, home.url(hit.target))
        home.robots("User-agent: *\nDisallow: /private")
        home.page(
            "/", "/a", "/private", "/missing", "/file", "/secret", "/empty", blog.url(), mirror.url(), outside.url()
        )
        home.page("/a", "/a/deep", "/", about="shared")
        home.page("/a/deep", "/too-deep")
        home.routes["/file"] = Answer(b"bytes", headers={"Content-Type": "application/zip"})
        home.routes["/secret"], home.routes["/empty"] = Answer(status=403), Answer(b"<html></html>")
        blog.page("/", "/moved", "/flaky")
        blog.routes["/moved"] = Answer(b"<meta http-equiv=refresh content='0;url=/new'>")
        blog.page("/new")
        blog.routes["/flaky"] = in_turn(Answer(status=503), Answer(status=503), Answer(b"<p>It works after all.</p>"))
        mirror.page("/", about="shared", head="<meta name=generator content=copy>")
        slow.robots("User-agent: *\nCrawl-delay: 4")
        slow.page("/", "/1")
        slow.page("/1")
        root = tmp_path_factory.mktemp("whole") / "a crawl"
        command = ["run", root, old.url(), "--network", "127.0.0.0/8", slow.url(), "--max-depth", "2"]
        status, output = cli(*command, "--set", f"ca_file={web.ca_file}")
        assert status == 0, output
        yield SimpleNamespace(**locals())


def test_every_url_has_a_status_and_a_reason_where_it_gave_no_text(it):
    parsed = [it.home.url(path) for path in ("/", "/a", "/a/deep")] + [it.blog.url(p) for p in ("/", "/new", "/flaky")]
    assert verdicts(it.root) == {
        **dict.fromkeys([*parsed, it.mirror.url(), it.slow.url(), it.slow.url("/1")], ("parsed", None)),
        it.old.url(): ("redirected", "moved_permanently"),
        it.blog.url("/moved"): ("redirected", "meta_refresh"),
        it.home.url("/private"): ("blocked", "robots_txt"),
        it.home.url("/missing"): ("gone", "http_404"),
        it.home.url("/file"): ("skipped", "not_html"),
        it.home.url("/secret"): ("failed", "http_403"),
        it.home.url("/empty"): ("parsed", "no_text"),
    }


def test_the_servers_saw_a_polite_crawler(it):
    for site in (it.old, it.home, it.blog, it.mirror, it.slow):
        assert site.targets[0] == "/robots.txt"
        assert min(site.gaps) >= (4 if site is it.slow else 1)
    assert [hit.target for hit in it.blog.hits].count("/flaky") == 3
    pages = [target for target in it.home.targets if target != "/robots.txt"]
    assert len(pages) == len(set(pages)) and "/private" not in pages
    assert it.outside.hits == []


def test_each_text_is_stored_once_and_each_request_is_logged(it):
    texts = [row["text"] for row in table(it.root, "texts")]
    assert len(texts) == len(set(texts)) == 8
    assert text_about("shared") in texts
    assert len(table(it.root, "pages")) == sum(len(site.all_hits) for site in it.web.sites.values())
    assert table(it.root, "pages", "body", f"url = '{it.home.url()}'") == [{"body": it.home.routes["/"].body}]


def test_spark_and_deltalake_see_the_same_tables(it):
    for name in ("frontier", "hosts", "pages", "documents", "texts", "rounds"):
        assert Crawl(it.root).table(name).count() == len(table(it.root, name)) > 0
    assert len(DeltaTable(it.root / "texts").to_pandas(engine="datafusion")) == 8


def test_the_views(it):
    crawl = Crawl(it.root)
    corpus = {row.url: row for row in crawl.table("corpus").collect()}
    assert len(corpus) == 8
    assert (corpus[it.home.url("/a")].text, corpus[it.home.url("/a")].title) == (text_about("shared"), "Harbour notes")
    links = {(row.source, row.target): (row.anchor, row.redirect) for row in crawl.table("links").collect()}
    assert links[it.home.url(), it.outside.url()] == ("Go to 8", False)
    assert links[it.old.url(), it.home.url()] == ("", True)
    assert [(row.url, row.reason) for row in crawl.table("dead_letters").collect()] == [
        (it.home.url("/secret"), "http_403")
    ]


def test_the_summary_and_the_status_add_up(it):
    assert "The crawl is finished" in it.output and "lakecrawl export" in it.output and "pages/s" in it.output
    status = json.loads(cli("status", it.root, "--json")[1])
    assert (status["state"], status["texts"], status["pages"]) == ("finished", 8, 11)
    assert {name: n for name, n in status["urls"].items() if n} == {
        "parsed": 10, "redirected": 2, "blocked": 1, "gone": 1, "skipped": 1, "failed": 1,
    }  # fmt: skip
    assert status["rejected"] == {"out_of_scope": 1, "too_deep": 1}
    assert {(row["known"], row["queued"]) for row in table(it.root, "hosts", where="host = 'home.localhost'")} == {
        (9, 0)  # with /sitemap.xml
    }


def test_the_same_command_again_repeats_nothing(it):
    rounds, hits = Crawl(it.root).status().rounds, len(it.home.hits)
    assert cli(*it.command)[0] == 0
    assert (Crawl(it.root).status().rounds, len(it.home.hits)) == (rounds, hits)


def test_why(it):
    def why(url):
        return cli("why", it.root, url)[1]

    assert "Disallow: /private" in why(it.home.url("/private?utm_source=x"))
    assert why(it.blog.url("/flaky")).count(" 503\n") == 2
    assert f"linked from {it.blog.url()}, at depth 2" in why(it.blog.url("/flaky"))
    assert f"also came from: {it.mirror.url()}" in why(it.home.url("/a"))
    assert "--scope" in why(it.outside.url()) and f"linked from {it.home.url()}" in why(it.outside.url())
    assert "--max-depth" in why(it.home.url("/too-deep"))
    assert "No page that the crawl has parsed links to it" in why(it.home.url("/it's'); --"))
    assert "not an http(s) URL" in why("mailto:ann@example.test")


def test_failed(it):
    assert (
        f"403 Forbidden (http_403):\n        1  home.localhost  such as {it.home.url('/secret')}"
        in cli("failed", it.root)[1]
    )
    assert json.loads(cli("failed", it.root, "--json", "--reason", "not_html")[1])[0]["urls"] == 1
    assert cli("failed", it.root, "--host", "slow.localhost")[1] == "No URL matches.\n"


def test_the_small_commands_never_import_spark(it, tmp_path):
    commands = [[name, str(it.root)] for name in ("status", "pause", "resume", "failed")]
    commands += [["why", str(it.root), it.home.url()], ["seed", str(tmp_path), it.home.url()]]
    script = "import sys; from crawler_lib.cli.main import main\n"
    script += f"print({{*map(main, {commands})}}, 'pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("{0} False\n")
