"""Two drivers on one ROOT: the crawl's own in this process, and a region's under spark-submit."""

import threading

import pytest

from crawler_lib import Crawl
from crawler_lib.cli.main import fetch_region
from tests.support.crawls import BIN, PROJECT, submit_environment, table, verdicts, wait_until
from tests.support.processes import descendants, kill, running
from tests.support.slots import QUICK

ACCESS = {"headers": {"X-Driver": "${LAKECRAWL_SECRET_DRIVER}"}}


def region_driver(root, log):
    command = [BIN / "spark-submit", "--properties-file", "conf/local.properties", "jobs/fetch_region.py", root, "far"]
    return running(command, log, cwd=PROJECT, env=submit_environment() | {"LAKECRAWL_SECRET_DRIVER": "far"})


@pytest.fixture
def sites(web, monkeypatch):
    monkeypatch.setenv("LAKECRAWL_SECRET_DRIVER", "home")
    monkeypatch.setattr("crawler_lib.fetcher.monitors.SILENCE_S", 5)
    monkeypatch.setattr("crawler_lib.storage.permit.QUIET_AFTER_S", 3)
    near, far = web.site("near"), web.site("www.far.localhost")
    for site in (near, far):
        site.page("/", *(f"/{number}" for number in range(20)))
        for number in range(20):
            site.page(f"/{number}")
    access = {near.origin: ACCESS, far.origin: ACCESS}
    return near, far, QUICK | {"regions": {"far": {"domains": "far.localhost"}}, "access": access, "delay_s": 0.4}


def drivers(site):
    return {hit.headers["X-Driver"] for hit in site.all_hits}


def test_a_region_that_is_down_leaves_its_urls_queued(sites, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("crawler_lib.fetcher.monitors.CLAIM_WAIT_S", 2)
    near, far, settings = sites
    status = Crawl(tmp_path).run([near.url(), far.url()], **settings)
    assert (status.state, status.urls["parsed"], far.all_hits) == ("waiting", 21, [])
    assert table(tmp_path, "frontier", "status, attempts", f"host = '{far.host}'") == [
        {"status": "queued", "attempts": 0}
    ]
    assert fetch_region([str(tmp_path), "fra"]) == 2 and "Its regions are far." in capsys.readouterr().err


def test_each_driver_fetches_its_own_and_a_killed_region_loses_nothing(sites, tmp_path, monkeypatch):
    monkeypatch.setattr("crawler_lib.frontier.merge.sources.ABSENCE_S", 1)
    (near, far, settings), root, log = sites, tmp_path / "crawl", tmp_path / "region.log"
    Crawl(root).run(near.url(), **settings)
    Crawl(root).seed(far.url())

    with region_driver(root, log) as region:

        def kill_midway():
            wait_until(lambda: len(far.hits) > 16)
            kill(*descendants(region), region)

        wait_until(lambda: "Ready to fetch" in log.read_text())
        threading.Thread(target=kill_midway).start()
        assert 21 < Crawl(root).run(rounds=1).urls["parsed"] < 42
    with region_driver(root, log):
        wait_until(lambda: log.read_text().count("Ready to fetch") == 2)
        assert Crawl(root).run().state == "finished"
    assert (drivers(near), drivers(far)) == ({"home"}, {"far"})
    assert list(verdicts(root).values()) == [("parsed", None)] * 42
    assert len(table(root, "pages", where="kind = 'page'")) == 42 and min(far.gaps) >= 0.4
