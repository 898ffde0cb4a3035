"""A crawl that takes its frontier one bucket at a time."""

import itertools

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.lake import Lake
from tests.support.crawls import table, verdicts
from tests.support.slots import QUICK
from tests.support.stored import decoded_files


def test_every_link_arrives_and_is_fetched_once(web, tmp_path, spark):
    cores = Lake(spark, open_store(tmp_path)).cores
    sites = [web.site(f"s{number:02}") for number in range(2 * cores + 4)]
    unseeded, doomed = web.site("z"), web.site("y")
    for site, after in itertools.pairwise([*sites, sites[0]]):
        site.page("/", sites[-1].url("/shared"), after.url("/linked"), unseeded.url())
        site.page("/linked")
    sites[0].page("/", *(one.url("/linked") for one in sites), doomed.url("/quagga"), unseeded.url())
    sites[-1].page("/shared")
    unseeded.page("/")
    crawl, small = Crawl(tmp_path), {"buckets_from_urls": 0, "hosts_per_slot": 1, "scope": "web"}

    crawl.run([site.url() for site in sites], rounds=1, **small, **QUICK)
    assert unseeded.url() not in verdicts(tmp_path) and "its bucket" in crawl.why(unseeded.url())
    crawl.run(rounds=1)
    crawl.forget(doomed.url("/quagga"))
    holders = {path.relative_to(tmp_path).parts[0] for path, text in decoded_files(tmp_path) if "quagga" in text}
    assert holders <= {"pages", "_control"}  # the body of the page that links to it

    assert crawl.run().state == "finished"
    wanted = [site.url(path) for site in sites for path in ("/", "/linked")] + [
        sites[-1].url("/shared"),
        unseeded.url(),
    ]
    assert verdicts(tmp_path) == dict.fromkeys(wanted, ("parsed", None))
    assert len(table(tmp_path, "frontier")) == len(table(tmp_path, "pages", "url", "kind = 'page'")) == len(wanted)
    assert table(tmp_path, "pending") == []
