"""Whole fetch tasks against real servers, judged by the servers' own logs."""

import time
from dataclasses import replace

import pytest

from crawler_lib.records.hosts import FileRequest
from crawler_lib.storage.spool import Spool
from tests.support.pages import page
from tests.support.server import Answer, closed_port, redirect
from tests.support.slots import assignments, entry, fetch


def test_hundreds_of_slow_hosts_are_worked_on_at_once_and_none_is_rushed(web):
    sites = [web.site(f"s{number}") for number in range(200)]
    for site in sites:
        site.fallback = Answer(b"<p>Hello</p>", wait_s=0.3)
    result = fetch([site.url(path) for site in sites for path in ("/a", "/b")], delay_s=1, timeout_s=8)
    assert {one.status for one in result.entries.values()} == {"fetched"}
    assert len(result.entries) == 400
    assert all(site.targets == ["/robots.txt", "/a", "/b"] for site in sites)
    assert min(gap for site in sites for gap in site.gaps) >= 1


def test_both_schemes_of_a_host_share_one_clock_and_an_upgrade_is_followed(web):
    site = web.site("a", tls=True)
    plain = web.origin(site.host)
    site.routes["/"] = lambda hit: (
        Answer(page("a")) if site.origin.endswith(hit.headers["Host"]) else redirect(301, site.url())
    )
    result = fetch([plain + "/"], delay_s=0.2, ca_file=web.ca_file)
    assert site.targets == ["/robots.txt", "/", "/robots.txt", "/"]
    assert min(site.gaps) >= 0.2
    assert [one.status for one in result.entries.values()] == ["redirected", "fetched"]


def test_a_partition_that_runs_twice_fetches_once(web):
    site = web.site("a")
    site.page("/")
    assert len(fetch([site.url()], attempts=3).pages) == 3
    assert site.targets == ["/robots.txt", "/"]


def test_without_its_permit_a_task_stops_and_keeps_what_it_has(web):
    quick, hung = web.site("quick"), web.site("hung")
    quick.fallback, hung.routes["/"] = Answer(b"<p>Hello</p>"), Answer(wait_s=60)
    urls = [quick.url(f"/{number}") for number in range(50)]
    result = fetch([*urls, hung.url()], delay_s=0.2, timeout_s=60, revoke_after_s=1.5)
    assert 0 < len(result.entries) == len(quick.hits) - 1 < 15
    assert result.hosts[hung.host].next_allowed_at > time.time() - 1


def test_the_page_target_is_exact(web):
    sites = [web.site(f"s{number}") for number in range(20)]
    for site in sites:
        site.fallback = Answer(b"<p>Hello</p>")
    assert len(fetch([site.url(f"/{n}") for site in sites for n in range(5)], max_pages=33).entries) == 33
    assert sum(len(site.hits) - 1 for site in sites if site.hits) == 33


def test_a_task_follows_links_by_the_usual_rules_and_never_to_a_known_url(web):
    site, elsewhere = web.site("a"), web.site("elsewhere")
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", "/1", "/known", "/private", "/x/x/x/x/", "/shy", elsewhere.url())
    site.page("/shy", "/hidden", head="<meta name=robots content=nofollow>")
    for number in range(1, 9):
        site.page(f"/{number}", "/", f"/{number + 1}", f"/{number}#top")
    (work,) = assignments([site.url()])
    work.known_keys = sorted([*work.known_keys, entry(site.url("/known")).key_hi])
    result = fetch([work], max_depth=4)
    assert sorted(site.targets) == ["/", "/1", "/2", "/3", "/4", "/robots.txt", "/shy"]
    assert result.verdict(site.url("/private")) == ("blocked", "robots_txt")
    assert (result.entries[site.url("/4")].depth, result.entries[site.url("/4")].found_on) == (4, site.url("/3"))
    assert elsewhere.hits == []


@pytest.mark.parametrize(
    ("routes", "verdict", "requests"),
    [
        ({"/": redirect(302, "/b")}, ("fetched", None), ["/", "/b"]),
        ({"/": redirect(301, "/b")}, ("redirected", "moved_permanently"), ["/", "/b"]),
        ({"/": redirect(302, "/a"), "/a": redirect(301, "/b")}, ("fetched", None), ["/", "/a", "/b"]),
        ({"/": redirect(302, "/café")}, ("fetched", None), ["/", "/caf%C3%A9"]),
        ({"/": redirect(301, "/?PHPSESSID=1")}, ("fetched", None), ["/", "/?PHPSESSID=1"]),
        ({"/": redirect(307, "http://other.localhost/")}, ("redirected", "moved_temporarily"), ["/"]),
        ({"/": redirect(302, "/private")}, ("blocked", "robots_txt"), ["/"]),
        ({"/": redirect(301, "/")}, ("failed", "redirect_loop"), ["/"]),
        ({"/": redirect(302, "/a"), "/a": redirect(302, "/")}, ("failed", "redirect_loop"), ["/", "/a"]),
        ({"/": redirect(302, "ftp://a.localhost/")}, ("failed", "bad_redirect"), ["/"]),
        ({"/": redirect(302, None)}, ("failed", "bad_redirect"), ["/"]),
    ],
)
def test_redirects(web, routes, verdict, requests):
    site = web.site("a")
    site.robots("User-agent: *\nDisallow: /private")
    site.fallback = Answer(page("end"))
    site.routes |= routes
    assert fetch([site.url()]).verdict(site.url()) == verdict
    assert site.targets == ["/robots.txt", *requests]


@pytest.mark.parametrize("status", [301, 302])
def test_an_endless_chain_ends_after_five_hops(web, status):
    site = web.site("a")
    site.robots("")
    site.fallback = lambda hit: redirect(status, f"/{len(site.hits)}")
    assert list(fetch([site.url()]).entries.values())[-1].reason == "too_many_redirects"
    assert len(site.hits) == 7


@pytest.mark.parametrize("status", [301, 302])
def test_a_chain_keeps_its_cookies_and_only_a_host_that_needs_them_gets_them_again(web, status):
    site = web.site("a")
    site.routes["/"] = lambda hit: (
        Answer(page("in", "/next")) if hit.headers.get("Cookie") else redirect(status, "/gate")
    )
    site.routes["/gate"] = redirect(status, "/", **{"Set-Cookie": "seen=secret; Path=/"})
    if status == 301:
        site.routes["/"] = lambda hit: (
            Answer(page("in", "/next"))
            if hit.headers.get("Cookie")
            else redirect(301, "/gate", **{"Set-Cookie": "a=secret"})
        )
    result = fetch([site.url()])
    assert site.targets == ["/robots.txt", "/", "/gate", "/", "/next"]
    assert ("Cookie" in site.hits[-1].headers) == (status == 301)  # a bounce of 301s shows that it does
    assert "secret" not in str([row.headers for row in result.pages])


def test_robots_is_followed_to_another_host_on_that_hosts_clock(web):
    site, other = web.site("a"), web.site("b")
    site.routes["/robots.txt"], other.routes["/rules"] = (
        redirect(301, other.url("/rules")),
        Answer(b"User-agent: *\nDisallow: /x"),
    )
    result = fetch([site.url("/x"), site.url("/y"), other.url("/x")], delay_s=0.2)
    assert site.targets == ["/robots.txt", "/y"]
    assert sorted(other.targets) == ["/robots.txt", "/rules", "/x"]
    assert min(other.gaps) >= 0.2
    assert result.verdict(site.url("/x")) == ("blocked", "robots_txt")


def test_a_robots_file_that_was_fetched_for_another_host_binds_its_own_too(web):
    site, www = web.site("a"), web.site("www.a.localhost")
    site.routes["/robots.txt"] = redirect(301, www.url("/robots.txt"))
    www.robots("User-agent: *\nCrawl-delay: 0.5")
    plan = assignments([site.url(), www.url()])
    plan[1].entries.clear()
    plan[1].known_keys = []
    site.routes["/"] = redirect(301, www.url())
    fetch(plan)
    assert www.targets == ["/robots.txt", "/"]
    assert min(www.gaps) >= 0.5


def test_a_link_to_a_closed_port_does_not_park_a_healthy_host(web):
    site, dead = web.site("a"), f"http://a.localhost:{closed_port()}/"
    site.page("/", dead)
    result = fetch([site.url()])
    assert (result.verdict(dead), result.entries[dead].attempts) == (("queued", "connection_failed"), 1)
    assert result.hosts[site.host].failures == 0


def test_a_host_outside_the_slot_gets_an_errand_and_no_request(web):
    site, other = web.site("a"), web.site("b")
    site.routes["/robots.txt"] = redirect(301, other.url("/rules"))
    result = fetch([site.url()])
    assert result.outbox == [FileRequest(other.host, other.host, site.origin, other.url("/rules"), hops=1)]
    assert (site.targets, other.targets, result.entries) == (["/robots.txt"], [], {})


def test_a_host_of_the_reserve_begins_when_another_is_done(web):
    sites = [web.site(name) for name in "abc"]
    for site in sites:
        site.page("/", "/next")
    plan = [replace(work, place=-number) for number, work in enumerate(assignments(site.url() for site in sites))]
    assert len(fetch(plan, hosts_per_slot=1).entries) == 6
    starts = [hit.started for site in reversed(sites) for hit in site.hits]
    assert starts == sorted(starts)


def test_a_long_crawl_delay_is_saved_once_and_not_after_each_reply(web, monkeypatch):
    monkeypatch.setattr("crawler_lib.fetcher.slot.GRACE_S", 0.05)
    saves, save_hosts = [], Spool.save_hosts
    monkeypatch.setattr(Spool, "save_hosts", lambda spool, hosts: saves.append(hosts) or save_hosts(spool, hosts))
    site = web.site("a")
    site.robots("User-agent: *\nCrawl-delay: 0.4")
    fetch([site.url(f"/{number}") for number in range(6)])
    assert len(site.hits) == 7 and 2 <= len(saves) <= 3
