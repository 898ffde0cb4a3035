"""A crawl's whole life through the API, with drivers as local processes."""

import time
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from crawler_lib import Crawl
from tests.released.readings import exported_rows
from tests.support.api import serving
from tests.support.crawls import wait_until
from tests.support.processes import descendants, kill


def test_start_watch_pause_crash_and_resume(web, tmp_path):
    site, late = web.site("a"), web.site("late")
    site.page("/", *(f"/{number}" for number in range(20)))
    for number in range(20):
        site.page(f"/{number}", "/too-deep")
    late.page("/")
    base, log = tmp_path / "crawls", tmp_path / "api.log"
    with serving(base, log, "--max-running", 1) as api:
        wanted = {"seedUrls": [site.url()], "maxDepth": 1, "targetPageCount": 10_000_000_000}
        created = api("POST", "/api/v1/crawls", json=wanted).json()
        assert (set(created), created["status"]) == ({"crawlId", "status", "createdAt"}, "running")
        crawl_id = created["crawlId"]
        path = f"/api/v1/crawls/{crawl_id}"
        assert api.status(crawl_id)["status"] == "running"
        assert api("POST", "/api/v1/crawls", json=wanted).status_code == 429

        wait_until(lambda: api.status(crawl_id)["stats"]["urlsFetched"] >= 3)
        live = api.status(crawl_id)
        assert live["stats"]["urlsParsed"] == 0 and min(live["throughput"].values()) > 0
        kill(*descendants(api.process))
        wait_until(lambda: api.status(crawl_id)["status"] == "stopped", 10)

        assert api("POST", f"{path}/pause").json() == {"crawlId": crawl_id, "status": "paused"}
        added = api("POST", f"{path}/seeds", json={"seedUrls": [late.url()]}).json()
        assert (added["added"], added["status"], descendants(api.process)) == (1, "paused", [])
        assert api("POST", f"{path}/resume").json()["status"] == "running"
        driver = descendants(api.process)[0]
        api.process.kill()
        api.process.wait()

    try:
        with serving(base, log) as api:
            wait_until(lambda: api.status(crawl_id)["status"] != "running", 400)
            done = api.status(crawl_id)
            assert (done["status"], done["stats"].pop("textStoredGB") > 0) == ("finished", True)
            assert done["stats"] == {"urlsQueued": 0, "urlsFetched": 22, "urlsParsed": 22, "urlsFailed": 0}
            assert api("GET", "/api/v1/crawls").json() == {
                "crawls": [created | {"status": "finished"}],
                "unreadable": [],
            }
            assert "From URLs to the corpus" in api("GET", f"{path}/report").text
            families = text_string_to_metric_families(api("GET", "/metrics").text)
            samples = {one.name: one.value for family in families for one in family.samples}
            assert samples["lakecrawl_pages_total"] == Crawl(base / crawl_id).status().pages == 22
            assert f'lakecrawl_answers_total{{code="200",crawl="{crawl_id}"}}' in api("GET", "/metrics").text
            assert 0 < time.time() - samples["lakecrawl_last_progress_timestamp_seconds"] < 300
            assert api("GET", "/health").json() == {"status": "ok"}
            assert api("POST", f"{path}/exports", json={"language": ["English"]}).status_code == 422
            started = api("POST", f"{path}/exports", json={"exclude": ["*/1*"], "dropRepeated": True}).json()
            export = f"{path}/exports/{started['exportId']}"
            wait_until(lambda: time.sleep(1) or api("GET", export).json()["status"] != "running", 400)
            done = api("GET", export).json()
            assert (
                (done["status"], done["rows"])
                == ("finished", len(exported_rows(Path(done["location"]))))
                == ("finished", 11)
            )
            (Path(done["location"]) / "manifest.json").unlink()
            wait_until(lambda: api("GET", export).json()["status"] == "failed", 30)
    finally:
        if driver.is_running():
            kill(*descendants(driver), driver)
    assert "/too-deep" not in site.targets and min(site.gaps) >= 1
