"""Pages that move, seeds that redirect, and what a refresh reads again."""

from crawler_lib import Crawl
from tests.support.crawls import verdicts
from tests.support.pages import page
from tests.support.server import Answer, redirect
from tests.support.slots import QUICK


def corpus(crawl):
    return set(crawl.sql("select url from corpus")["url"].to_pylist())


def test_a_refresh_loses_no_moved_page_to_a_limit_and_sees_every_new_opt_out(web, tmp_path):
    full, shy, crawl = web.site("full"), web.site("shy"), Crawl(tmp_path)
    full.page("/", "/a", "/b", "/known")
    for site, path in ((full, "/a"), (full, "/b"), (full, "/known"), (full, "/new"), (shy, "/closed")):
        site.page(path)
    headers = {"ETag": '"1"'}
    shy.routes["/"] = lambda hit: (
        Answer(status=304) if "If-None-Match" in hit.headers else Answer(page("shy"), headers=headers)
    )
    seeds = [*map(full.url, ("/", "/a", "/b")), shy.url(), shy.url("/closed")]
    crawl.run(seeds, hosts={full.host: {"max_pages": 3}}, **QUICK)
    assert (corpus(crawl), verdicts(tmp_path)[full.url("/known")]) == (set(seeds), ("skipped", "host_page_limit"))

    full.routes |= {"/a": redirect(301, "/via"), "/via": redirect(301, "/new"), "/b": redirect(301, "/known")}
    headers["X-Robots-Tag"] = "noai"
    shy.robots("User-agent: *\nDisallow: /closed")
    crawl.refresh()
    assert crawl.run(max_pages=5, include=f"{shy.host}/*,{full.host}/*n*,{full.host}/via").state == "finished"
    assert (corpus(crawl), shy.targets.count("/closed")) == (set(map(full.url, ("/", "/new", "/known"))), 1)


def test_a_seed_that_redirects_to_its_hosts_top_does_not_open_the_host(web, tmp_path):
    sites = [web.site(name) for name in ("temporary", "permanent", "dotted")]
    for site, answer in zip(sites, (redirect(302, "/login.php"), redirect(301, "/"), None), strict=True):
        for path in ("/", "/login.php", "/~ann.lee", "/admin"):
            site.page(path, "/admin", "/~ann.lee/notes")
        site.routes |= {"/~ann.lee": answer} if answer else {}
    Crawl(tmp_path).run([site.url("/~ann.lee") for site in sites], scope="path", **QUICK)
    assert [site.targets[2:] for site in sites] == [["/login.php", "/~ann.lee/notes"], [], ["/~ann.lee/notes"]]
