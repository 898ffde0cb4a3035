"""The DAG in the Airflow that `make airflow` starts: a real scheduler, API server and spark-submit."""

import contextlib
import json
import os
import time
import uuid
from collections import Counter

import pytest
import requests

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from tests.support.api import serving
from tests.support.crawls import PROJECT, table, verdicts, wait_until
from tests.support.outside_readers import duck
from tests.support.pages import frame
from tests.support.processes import descendants, kill, running
from tests.support.seaweed import BUCKET
from tests.support.server import Answer, Web, closed_port
from tests.support.slots import QUICK

LOCAL = {"network": ["127.0.0.0/8"]}


class Airflow:
    def __init__(self, url, home, process, web):
        self.url, self.home, self.process, self.web = url, home, process, web
        self.dag = "lakecrawl_crawl"

    @property
    def password(self):
        return json.loads((self.home / "simple_auth_manager_passwords.json.generated").read_text())["admin"]

    def is_ready(self):
        assert self.process.poll() is None, (self.home / "log.txt").read_text()
        time.sleep(1)
        with contextlib.suppress(OSError, ValueError, KeyError):
            login = {"username": "admin", "password": self.password}
            self._token = requests.post(f"{self.url}/auth/token", json=login, timeout=60).json()["access_token"]
            return self.call("GET", "").ok
        return False

    def call(self, method, path, **options):
        url, headers = f"{self.url}/api/v2/dags/{self.dag}{path}", {"Authorization": f"Bearer {self._token}"}
        return requests.request(method, url, headers=headers, timeout=60, **options)

    def trigger(self, name, **params):
        return self.call("POST", "/dagRuns", json={"dag_run_id": name, "logical_date": None, "conf": params})

    def finish(self, name):
        """Each run of the chain: its state, and the state and tries of each task that was not skipped."""

        def runs():
            time.sleep(2)
            return self.call("GET", "/dagRuns", params={"run_id_pattern": name, "order_by": "id"}).json()["dag_runs"]

        def tasks(run):
            found = self.call("GET", f"/dagRuns/{run['dag_run_id']}/taskInstances").json()["task_instances"]
            return {one["task_id"]: (one["state"], one["try_number"]) for one in found if one["try_number"]}

        wait_until(lambda: {run["state"] for run in runs()} <= {"success", "failed"}, 2400)
        return [(run["state"], tasks(run)) for run in runs()]

    def asset_events(self):
        headers = {"Authorization": f"Bearer {self._token}"}
        return requests.get(f"{self.url}/api/v2/assets/events", headers=headers, timeout=60).json()["asset_events"]

    def alerts(self, name):
        return [alert["error"] for alert in map(json.loads, self.web.posts) if name in alert["run"]]


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, seaweed):
    home, port = tmp_path_factory.mktemp("airflow"), closed_port()
    with Web() as web:
        environment = os.environ | {
            "AIRFLOW_HOME": str(home),
            "PORT": str(port),
            "LAKECRAWL_REFRESH_ROOT": str(home / "refreshed"),
            "LAKECRAWL_REFRESH_SCHEDULE": "* * * * *",
            "LAKECRAWL_REFRESH_COMPACT": "true",
            "LAKECRAWL_RETRY_AFTER_S": "1",
            "PYTHONPATH": str(PROJECT),  # for a score
            "AIRFLOW_CONN_LAKECRAWL_ALERT": json.dumps({"conn_type": "generic", "host": web.origin("127.0.0.1")}),
        }
        web.site("refreshed").page("/", "/a")
        web.sites["refreshed.localhost"].page("/a")
        Crawl(home / "refreshed").run(
            web.origin("refreshed.localhost"), recrawl_days=30, realtime_share=0, daily_share=0, **QUICK
        )
        Crawl(home / "refreshed").refresh()
        with running([PROJECT / "airflow_dags/run-local"], home / "log.txt", env=environment) as process:
            started = Airflow(f"http://127.0.0.1:{port}", home, process, web)
            wait_until(started.is_ready, 400)
            yield started


ONCE = ("success", 1)
FAILS_AT_ONCE = [("failed", {"crawl_round": ("failed", 1)})]


@pytest.mark.parametrize(
    "params", [{}, {"root": "relative"}, {"root": "/x", "scope": "all"}, {"root": "/x", "max_pages": 0}]
)
def test_bad_params_start_no_run(airflow, params):
    assert airflow.trigger("invalid", **params).status_code in (400, 422)


def test_the_schedule_refreshes_ranks_and_curates(airflow, monkeypatch):
    monkeypatch.setattr(airflow, "dag", "lakecrawl_refresh")

    def runs():
        time.sleep(1)
        return airflow.call("GET", "/dagRuns", params={"order_by": "id"}).json().get("dag_runs")

    try:
        wait_until(runs, 300)
        first = runs()[0]
        assert first["run_type"] == "scheduled"
        # This run starts with Airflow itself, which may cost a task a try on a busy machine.
        [(state, tasks)] = airflow.finish(first["dag_run_id"])
        assert state == "success"
        assert {task: ended for task, (ended, _) in tasks.items()} == dict.fromkeys(
            ("refresh", "rank", "curate", "compact"), state
        )
    finally:
        airflow.call("PATCH", "", json={"is_paused": True})
    root = airflow.home / "refreshed"
    assert (Crawl(root).status().revisited, len(table(root, "ranks")), len(table(root, "labels"))) == (2, 2, 2)


def test_one_trigger_goes_from_seeds_on_s3_to_a_scored_export(airflow, web):
    site, other = web.site("a"), web.site("b")
    site.page("/", "/short", other.url())
    site.routes["/short"] = Answer(frame("<p>A short note on the tides of the bay.</p>"))
    other.page("/")
    store = open_store(f"s3://{BUCKET}/{uuid.uuid4().hex}")
    for name, text in (("seeds.csv", f"url,licence\n{site.url()},open\n"), ("crawl.toml", 'scope = "web"\n')):
        with store.writing(name) as draft:
            draft.write_text(text)
    places = {"root": "crawl", "seeds_file": "seeds.csv", "config": "crawl.toml", "export": "out"}
    options = {
        "scores": ["size=tests.support.models:lengths"],
        "export_where": "size > 100",
        "export_format": "parquet",
        "focus": "size > 100",
        "settings": ["sitemaps=false"],
        "export_flags": [f"--without={store.uri('theirs.jsonl')}", f"--decontaminate={store.uri('test.jsonl')}"],
    }
    for name in ("theirs.jsonl", "test.jsonl"):
        with store.writing(name) as draft:
            draft.write_text('{"text": "A text of a dozen words, which none of the pages here has."}')
    airflow.trigger(
        "whole", rounds_per_run=1, **{name: store.uri(key) for name, key in places.items()}, **options, **LOCAL
    )
    assert airflow.finish("whole") == [
        ("success", dict.fromkeys(("crawl_round", "curate", "what_next", *last), ONCE))
        for last in (["next_round"], ["ended", "export"])
    ]
    corpus = duck("select url, scores['size'] > 100 from delta_scan(?)", store.uri("crawl/corpus"))
    assert corpus == [(site.url(), True), (site.url("/short"), False), (other.url(), True)]
    exported = duck("select url, metadata.licence from read_parquet(?)", store.uri("out/data/*"))
    assert exported == [(site.url(), "open"), (other.url(), "open")]
    assert [one["wanted"] for one in Crawl(store.uri("crawl")).status().wanted_by_round] == [1, 1]
    assert all(name in str(store.get("out/manifest.json")["options"]) for name in ("theirs.jsonl", "test.jsonl"))
    events = [event for event in airflow.asset_events() if event["extra"].get("root") == store.uri("crawl")]
    assert {event["name"]: event["extra"].get("rows") for event in events} == {
        "lakecrawl_crawl_ended": None,
        "lakecrawl_exported": 2,
    }


def test_the_api_starts_a_crawl_and_a_killed_one_is_tried_again(airflow, web, tmp_path):
    site = web.site("a")
    site.page("/", *(f"/{number}" for number in range(8)))
    for number in range(8):
        site.page(f"/{number}")
    login = {"LAKECRAWL_AIRFLOW_USERNAME": "admin", "LAKECRAWL_AIRFLOW_PASSWORD": airflow.password}
    with serving(tmp_path / "crawls", tmp_path / "api.log", "--airflow", airflow.url, **login) as api:
        crawl_id = api("POST", "/api/v1/crawls", json={"seedUrls": [site.url()]}).json()["crawlId"]
        assert api.status(crawl_id)["status"] in ("scheduled", "running")
        wait_until(lambda: len(site.hits) > 4, 600)
        kill(*descendants(airflow.process, "SparkSubmit"))
        assert airflow.finish(crawl_id) == [
            (
                "success",
                {
                    "crawl_round": ("success", 2),
                    "curate": ONCE,
                    "what_next": ONCE,
                    "ended": ONCE,
                    "export": ("skipped", 1),
                },
            )
        ]
        assert api.status(crawl_id)["status"] == "finished"
    root = tmp_path / "crawls" / crawl_id
    assert Counter(verdicts(root).values()) == {("parsed", None): 9} and len(table(root, "labels")) == 9
    assert min(site.gaps) >= 1 and airflow.alerts(crawl_id) == []


def test_a_refused_param_is_not_retried_or_rendered_and_raises_an_alert(airflow, tmp_path):
    airflow.trigger("refused", root=str(tmp_path), seeds=["a.localhost"], settings=["scop{{7*7}}=web"], **LOCAL)
    assert airflow.finish("refused") == FAILS_AT_ONCE
    wait_until(lambda: airflow.alerts("refused"), 30)
    assert "Unknown setting scop{{7*7}}" in airflow.alerts("refused")[0]
