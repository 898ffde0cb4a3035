"""The link graph of a real crawl: anchors, ranks on both engines, and what the plan makes of them."""

import shutil
from collections import Counter
from types import SimpleNamespace

import networkx as nx
import pytest

from crawler_lib import Crawl
from tests.support.crawls import cli, table
from tests.support.pages import frame
from tests.support.server import Answer, Web, redirect
from tests.support.slots import QUICK


@pytest.fixture(scope="module")
def it(tmp_path_factory):
    with Web() as web:
        a, b, c = map(web.site, "abc")
        a.robots("User-agent: *\nDisallow: /closed")
        a.page("/", "/old", "/copy-of-story", "/story", "/closed", b.url(), c.url())
        a.routes["/old"] = redirect(301, "/older?utm_source=x")
        a.routes["/older"] = redirect(308, b.url("/new"))
        a.page("/story", "/", about="story")
        a.page("/copy-of-story", "/", about="story")
        prose = f"<p>Read <a href={a.url('/closed')}>the plans</a> first. <a rel=nofollow href=/ad><img alt=Boots></a>"
        b.routes["/"] = Answer(frame(prose, a.url("/copy-of-story"), a.url("/old")))
        b.page("/new", a.url())
        b.page("/ad")
        c.page("/", b.url("/new"))
        root = tmp_path_factory.mktemp("rank")
        (crawl := Crawl(root)).run(a.url(), scope="web", **QUICK)
        crawl.curate()
        edges = [(a.url(), to) for to in (b.url("/new"), a.url("/story"), a.url("/closed"), b.url(), c.url())]
        edges += [(b.url(), to) for to in (a.url("/closed"), a.url("/story"), b.url("/new"))]
        edges += [(a.url("/story"), a.url()), (b.url("/new"), a.url()), (c.url(), b.url("/new"))]
        (graph := nx.DiGraph(edges)).add_node(b.url("/ad"))
        yield SimpleNamespace(**locals())


def ranks(root):
    return {row["url"]: row["rank"] for row in table(root, "ranks", where="counts_for is null")}


def test_anchors_count_for_the_target_of_a_redirect_and_the_canonical_of_a_copy(it):
    rows = it.crawl.table("anchors").collect()
    sources = Counter(row.target for row in rows)
    assert (sources[it.b.url("/new")], sources[it.a.url("/story")], sources[it.a.url("/old")]) == (3, 3, 0)
    on_b = {row.target: (row.anchor, row.context, row.nofollow) for row in rows if row.source == it.b.url()}
    assert on_b[it.a.url("/closed")] == ("the plans", "Read the plans first.", False)
    assert on_b[it.b.url("/ad")][::2] == ("Boots", True)


@pytest.mark.parametrize("in_process_rows", [0, 10**6])
def test_pages_are_ranked_as_networkx_does(it, monkeypatch, in_process_rows):
    monkeypatch.setattr("crawler_lib.ranking.step.IN_PROCESS_ROWS", in_process_rows)
    assert cli("rank", it.root) == (0, "Ranked 7 URLs with 11 links between them.\n")
    expected = {url: 7 * rank for url, rank in nx.pagerank(it.graph, tol=1e-10).items()}
    assert ranks(it.root) == pytest.approx(expected, rel=2e-3)
    assert f"Its links count for {it.b.url('/new')}" in it.crawl.why(it.a.url("/old"))


def test_above_a_size_hosts_are_ranked(it):
    it.crawl.run(max_ranked_urls=3)
    assert it.crawl.rank().over == "hosts"
    hosts = nx.MultiDiGraph((u.split("/")[2], v.split("/")[2]) for u, v in it.graph.edges)
    hosts.remove_edges_from(list(nx.selfloop_edges(hosts)))
    found = Counter()
    for url, rank in ranks(it.root).items():
        found[url.split("/")[2]] += rank / 7
    assert found == pytest.approx(nx.pagerank(hosts, tol=1e-10), rel=2e-3)


def test_forget_reaches_the_ranks(it, tmp_path):
    crawl = Crawl(root := shutil.copytree(it.root, tmp_path / "crawl"))
    crawl.rank()
    before = ranks(root).keys()
    crawl.forget("c.localhost")
    assert before - ranks(root).keys() == {it.c.url()}


def test_ranks_decide_who_gets_the_last_pages_and_who_makes_room(web, tmp_path):
    hubs, dull, fine = [web.site(f"hub{number}") for number in range(3)], web.site("dull"), web.site("fine")
    for number, hub in enumerate(hubs):
        hub.page("/", *(dull.url(f"/{number}-{n}") for n in range(6)), *(fine.url(f"/{n}") for n in range(3)))
    for number in range(3):
        fine.page(f"/{number}")
    crawl = Crawl(tmp_path)
    crawl.run([hub.url() for hub in hubs], rounds=1, scope="web", **QUICK)
    crawl.rank()
    status = crawl.run(rounds=1, round_pages=3, max_queued=10)
    assert (sorted(fine.targets), dull.hits) == (["/0", "/1", "/2", "/robots.txt"], [])
    assert (status.rejected["frontier_full"], status.urls["queued"]) == (12, 6)
    assert crawl.run(round_pages=None).urls["gone"] == 18
