"""The real commands in processes of their own, and signals to them."""

import os
import signal
import time
from collections import Counter

from crawler_lib import Crawl
from tests.support.crawls import cli, start, table, verdicts, wait_until
from tests.support.processes import descendants, kill

PAGES = 45


def test_a_crawl_outlives_its_worker_its_jvm_its_driver_a_pause_and_ctrl_c(web, tmp_path, processes):
    site, late = web.site("a"), web.site("late")
    site.page("/", *(f"/{number}" for number in range(PAGES)))
    for number in range(PAGES):
        site.page(f"/{number}")
    late.page("/")
    blows = []

    def run_until_more_hits(count):
        if not processes or processes[-1].poll() is not None:
            processes.append(start("run", tmp_path, site.url(), "--network", "127.0.0.0/8"))
        wanted = len(site.hits) + count
        wait_until(lambda: len(site.hits) >= wanted or processes[-1].poll() is not None)
        assert processes[-1].poll() is None, processes[-1].stdout.read()
        return processes[-1]

    def strike(driver, words):
        blows.append(time.time())
        kill(*descendants(driver, words))

    driver = run_until_more_hits(7)
    assert cli("run", tmp_path)[0] == 3
    live = Crawl(tmp_path).status()
    assert (live.state, live.stage, live.hosts) == ("running", "fetch", 1) and live.pages > 0
    assert cli("seed", tmp_path, late.url())[0] == 0
    strike(driver, "-m crawler_lib.spark_daemon")

    strike(run_until_more_hits(6), "SparkSubmit")
    output = driver.communicate(timeout=60)[0]
    assert (driver.returncode, "Java process has ended" in output, "Traceback" in output) == (1, True, False), output

    driver = run_until_more_hits(6)
    blows.append(time.time())
    driver.kill()
    driver.wait()
    assert Crawl(tmp_path).status().state == "stopped"

    driver = run_until_more_hits(3)
    os.killpg(driver.pid, signal.SIGINT)
    assert "The crawl is stopped" in driver.communicate(timeout=120)[0] and driver.returncode == 130
    assert verdicts(tmp_path)[site.url(site.targets[-1])] == ("parsed", None)

    def pause_soon(progress):
        if progress.fetched >= 2 and not paused_at:
            paused_at.append(time.time())
            Crawl(tmp_path).pause()

    paused_at = []
    assert Crawl(tmp_path).run(on_progress=pause_soon).state == "paused"
    assert site.hits[-1].started < paused_at[0] + 5
    Crawl(tmp_path).resume()
    assert min(site.gaps) >= 1
    assert Crawl(tmp_path).run(delay_s=0.05).state == "finished"

    assert Counter(verdicts(tmp_path).values()) == {("parsed", None): PAGES + 2}
    stored = Counter(row["url"] for row in table(tmp_path, "pages", "url", "http_status = 200"))
    assert (len(stored), set(stored.values()), len(table(tmp_path, "texts"))) == (PAGES + 2, {1}, PAGES + 2)
    repeated = [hit for number, hit in enumerate(site.hits) if hit.target in site.targets[number + 1 :]]
    assert all(min(abs(hit.started - blow) for blow in blows) < 7 for hit in repeated)


def test_a_root_that_is_not_ascii_in_the_c_locale(web, tmp_path, processes):
    (site := web.site("a")).page("/")
    root, locale = tmp_path / "größe", os.environ | {"LC_ALL": "C"}
    processes.append(driver := start("run", root, site.url(), "--network", "127.0.0.0/8", env=locale))
    output = driver.communicate(timeout=400)[0]
    assert (driver.returncode, verdicts(root)) == (0, {site.url(): ("parsed", None)}), output
