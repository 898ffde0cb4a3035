"""What an operator does to a crawl that exists: more depth, retries, a block list, another extractor."""

import pytest

from crawler_lib import Crawl, CrawlError
from tests.support.crawls import cli, table, verdicts
from tests.support.name_server import NameServer
from tests.support.pages import frame, prose
from tests.support.server import Answer, closed_port, redirect
from tests.support.slots import QUICK


def test_the_links_of_a_large_crawl_are_judged_again_in_parts(web, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler_lib.frontier.relink.PAGES_PER_CORE", 0)
    sites, crawl = [web.site(name) for name in "ab"], Crawl(tmp_path)
    for site in sites:
        site.page("/", "/deeper")
        crawl.run(site.url(), max_depth=0, **QUICK)
    crawl.run(rounds=1, max_depth=1)
    assert ["/deeper" in site.targets for site in sites] == [True, False]
    assert crawl.run().state == "finished" and [site.targets.count("/deeper") for site in sites] == [1, 1]


def test_wider_limits_retries_and_a_lifted_block_go_on_from_what_is_stored(web, tmp_path):
    site, other, denied = web.site("a"), web.site("b"), web.site("www.denied.localhost")
    site.page("/", "/1", "/locked", other.url(), denied.url())
    site.page("/1", "/2")
    site.page("/2")
    site.routes["/locked"] = Answer(status=403)
    other.page("/")
    denied.page("/")
    (tmp_path / "block.txt").write_text("0.0.0.0 denied.localhost\nunrelated.test\n")
    crawl = Crawl(tmp_path / "crawl")
    crawl.run([site.url(), denied.url()], max_depth=1, block_file=tmp_path / "block.txt", **QUICK)
    assert verdicts(tmp_path / "crawl")[denied.url()] == ("skipped", "denied")
    assert (other.hits, denied.hits, "/2" in site.targets) == ([], [], False)

    site.page("/locked")
    assert cli("retry", tmp_path / "crawl")[1].startswith("Queued 1 URL again.")
    status = crawl.run(max_depth=2, scope="web", block_file=None)
    assert (status.state, status.urls["parsed"], status.texts) == ("finished", 6, 6)
    assert sorted(site.targets) == ["/", "/1", "/2", "/locked", "/locked", "/robots.txt"]


def test_links_that_a_cap_or_a_long_way_round_turned_away_are_not_lost(web, tmp_path):
    wide, long, short = web.site("wide"), web.site("long"), web.site("short")
    short.page("/", *(wide.url(f"/{n}") for n in range(5)), long.url("/2"))
    for number in range(5):
        wide.page(f"/{number}")
        long.page(f"/{number}", f"/{number + 1}")
    Crawl(tmp_path).run([long.url("/0"), wide.url("/0")], scope="web", max_depth=2, max_queued_per_host=3, **QUICK)
    status = Crawl(tmp_path).run(short.url())
    assert status.rejected["host_queue_full"] == 1
    assert sorted(wide.targets) == ["/0", "/1", "/2", "/3", "/4", "/robots.txt"]
    assert sorted(long.targets) == ["/0", "/1", "/2", "/3", "/robots.txt"]


def test_a_robots_file_on_another_host_travels_through_the_tables(web, tmp_path):
    site, other = web.site("a"), web.site("rules")
    site.routes["/robots.txt"] = redirect(301, other.url("/robots.txt"))
    other.robots("User-agent: *\nDisallow: /x")
    site.page("/", "/x")
    Crawl(tmp_path).run(site.url(), **QUICK)
    assert verdicts(tmp_path) == {site.url(): ("parsed", None), site.url("/x"): ("blocked", "robots_txt")}
    assert (site.targets, other.targets) == (["/robots.txt", "/"], ["/robots.txt"])


def test_traps_end_and_are_counted_and_logged(web, tmp_path, caplog):
    calendar, hub = web.site("calendar"), web.site("hub")
    calendar.robots("")
    calendar.fallback = lambda hit: Answer(frame(f"<p>No events on {hit.target}.</p>", f"/day/{len(calendar.hits)}"))
    copies = [web.site(f"n{number}.hub.localhost") for number in range(30)]
    for site in (hub, *copies):
        site.page("/", *(copy.url() for copy in copies), about="always the same")
    seeds = [calendar.url("/day/0"), hub.url()]
    status = Crawl(tmp_path).run(seeds, max_depth=9999, trap_patience=5, log_level="info", **QUICK)
    for words in ("gets no request (barren_pattern)", "too_many_subdomains", "The fetch of round 1 ended: the hosts"):
        assert words in caplog.text
    assert status.state == "finished"
    assert len(calendar.hits) < 15 and ("skipped", "barren_pattern") in verdicts(tmp_path).values()
    assert sum(bool(copy.hits) for copy in copies) == 13 and status.rejected["too_many_subdomains"] > 0


def test_reparse_makes_no_request_and_doubles_no_row(web, tmp_path):
    site = web.site("a")
    site.routes["/"] = Answer(frame("<h2>Tides</h2>" + "".join(f"<p>{words}</p>" for words in prose("a")), "/heavy"))
    site.routes["/heavy"] = Answer(frame("".join(f"<p>{words}</p>" for words in prose("b", 4000))))
    crawl = Crawl(tmp_path)
    crawl.run(site.url(), parse_timeout_s=0.03, **QUICK)
    assert verdicts(tmp_path)[site.url("/heavy")] == ("failed", "parser_timeout")

    assert cli("reparse", tmp_path, "--set", "extractor=trafilatura", "--set", "parse_timeout_s=60")[0] == 0
    assert set(verdicts(tmp_path).values()) == {("parsed", None)}
    assert {row.url: row.text for row in crawl.table("corpus").collect()}[site.url()].startswith("## Tides")
    assert len(site.hits) == 3
    assert crawl.table("documents").count() == len(table(tmp_path, "documents")) == 2
    assert (crawl.status().urls["parsed"], crawl.status().urls["failed"], crawl.status().pages) == (2, 0, 2)


def test_a_dead_resolver_stops_the_crawl_and_costs_no_site(web, tmp_path):
    site = web.site("good.test")
    site.page("/")
    with NameServer({"good.test": "127.0.0.1"}) as server:
        server.broken = True
        with pytest.raises(CrawlError, match="our DNS resolver does not answer"):
            Crawl(tmp_path).run(site.url(), name_servers=server.address, **QUICK)
        assert Crawl(tmp_path).status().state == "blocked"
        assert table(tmp_path, "hosts", "failures") == [{"failures": 0}]
        server.broken = False
        assert Crawl(tmp_path).run().texts == 1
    assert table(tmp_path, "frontier", "attempts") == [{"attempts": 0}]


def test_a_crawl_without_text_says_why_seed_by_seed(web, tmp_path):
    closed, empty, dead = web.site("closed"), web.site("empty"), f"http://127.0.0.1:{closed_port()}/"
    closed.robots("User-agent: *\nDisallow: /")
    empty.routes["/"] = Answer(b"<div id=app></div><script>start()</script>")
    status, output = cli("run", tmp_path, closed.url(), empty.url(), dead, "--network", "127.0.0.0/8")
    assert (status, "The crawl is waiting" in output) == (0, True)
    lines = {line.split(": ")[0].strip(): line for line in output.splitlines()}
    assert "robots.txt forbids it" in lines[closed.url()]
    assert "may need JavaScript" in lines[empty.url()]
    assert "refused or dropped the connection" in lines[dead]
