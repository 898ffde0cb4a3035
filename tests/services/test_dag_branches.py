"""Each branch of the DAGs, with no scheduler: the DAG builds the job's arguments, and decides by the job's outcome."""

import json
import os
import re
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from crawler_lib.cli.main import build_parser, crawl_round
from crawler_lib.crawl import Crawl
from crawler_lib.records.rounds import Check
from crawler_lib.rounds.driver import Driver
from crawler_lib.storage import blocked_round, lease, steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.steps import RoundSpec
from crawler_lib.storage.workspace import Workspace
from tests.support.crawls import PROJECT, verdicts

LOCAL = {"network": ["127.0.0.0/8"]}


@pytest.fixture(scope="module")
def dag(tmp_path_factory):
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("dags")),
        "PYTHONPATH": str(PROJECT / "airflow_dags"),
    }
    command = [PROJECT / ".services/airflow/bin/python", "-P", Path(__file__).with_name("dag_functions.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as process:

        def call(name, params, run_id="first", try_number=1):
            print(json.dumps([name, run_id, try_number, params]), file=process.stdin, flush=True)
            return json.loads(next(line for line in process.stdout if line.startswith("answer:"))[7:])

        yield call


def after_the_round(dag, root, **params):
    params = LOCAL | params | {"root": str(root)}
    assert crawl_round(dag("round_arguments", params)) == 0
    return dag("decide", params)


def test_every_param_reaches_the_crawl_and_a_paused_one_ends_the_chain(dag, s3_root, tmp_path):
    (tmp_path / "seeds.txt").write_text("c.localhost")
    Crawl(s3_root).seed("a.localhost")
    Crawl(s3_root).pause()
    named = {"scope": "web", "max_depth": 2, "max_pages": 3, "contact": "ann@example.org"}
    named |= {"include": ["*.localhost/*"], "exclude": ["*/print/*", "*/a,b"], "media": ["html", "pdf"]}
    more = {"seeds": ["b.localhost/?q={{7*7}}"], "seeds_file": str(tmp_path / "seeds.txt"), "settings": ["round_s=9"]}
    assert after_the_round(dag, s3_root, max_rounds=5, **named, **more)[0] is None
    assert Control(open_store(s3_root)).settings().items() >= (named | LOCAL | {"round_s": 9}).items()
    assert all("in the inbox" in Crawl(s3_root).why(url) for url in (*more["seeds"], "c.localhost"))

    params = {"root": s3_root, "max_rounds": 2, "recrawl_days": 7}
    assert crawl_round(dag("refresh_arguments", params)) == 0
    assert Control(open_store(s3_root)).settings()["recrawl_days"] == 7
    assert dag("refresh_result", params) == "AirflowSkipException: The crawl is paused."


def test_the_params_of_import_scores_and_compact(dag):
    def parsed(command, name, **params):
        return vars(build_parser().parse_args([command, *dag(name, params | {"root": "/r"})]))

    given = parsed("import", "import_arguments", warcs=["/a.warc", "s3://b/c"], media=["pdf"], settings=["round_s=9"])
    assert (
        given.items() >= {"root": "/r", "warcs": ["/a.warc", "s3://b/c"], "media": "pdf", "set": ["round_s=9"]}.items()
    )
    assert parsed("import", "import_arguments", warcs=["/a"], scores=["q=m.bin#hq"])["score"] == ["q=m.bin#hq"]
    filters = {
        "export_language": ["en", "de"],
        "export_min_words": 5,
        "export_flags": ["--overwrite"],
        "export_since": 0,
    }
    given = parsed("export", "export_arguments", export="/out", **filters)
    assert given.items() >= {"out": "/out", "language": "en,de", "min_words": 5, "overwrite": True, "since": 0}.items()
    assert parsed("compact", "compact_arguments", compact=True)["root"] == "/r"
    assert dag("compact_arguments", {"root": "/r"}).startswith("AirflowSkipException")


@pytest.mark.parametrize(
    "params",
    [
        {"scores": ["q=/no/model.bin#hq"]},
        {"export": "/tmp/out", "export_language": ["English"]},
        {"export": "/tmp/out", "scores": ["size=tests.support.models:lengths"], "export_where": "sise > 100"},
    ],
)
def test_a_missing_model_or_a_bad_export_is_refused_before_any_request(dag, web, tmp_path, params):
    site = web.site("a")
    assert crawl_round(dag("round_arguments", LOCAL | params | {"root": str(tmp_path), "seeds": [site.url()]})) == 2
    assert not site.all_hits and not list(tmp_path.iterdir())


def test_a_busy_crawl_takes_the_seeds_and_ends_the_chain_unless_this_is_a_retry(dag, tmp_path):
    Crawl(tmp_path).seed("a.localhost")
    with lease.hold(open_store(tmp_path)):
        assert after_the_round(dag, tmp_path, seeds=["b.localhost"])[0] is None
    assert "in the inbox" in Crawl(tmp_path).why("b.localhost")
    assert dag("decide", {"root": str(tmp_path)}, try_number=2).startswith("AirflowException: The driver of the last")


def test_a_blocked_crawl_fails_with_no_retry(dag, tmp_path):
    Crawl(tmp_path).seed("a.localhost")
    work = Workspace(open_store(tmp_path), 1)
    work.once(steps.OPEN, RoundSpec)
    work.once(steps.CHECK, lambda: [Check("urls_unique", True, False, 1, 0)])
    assert re.match("AirflowFailException: .*urls_unique", after_the_round(dag, tmp_path))
    with patch.object(Driver, "crawl"):
        assert after_the_round(dag, tmp_path, unblock="discard")[0] == "next_round"
    assert blocked_round.decision_on(work) == "discard"


def test_a_waiting_crawl_ends_the_chain(dag, web, tmp_path):
    site = web.site("slow")
    site.robots("User-agent: *\nCrawl-delay: 86400")
    assert after_the_round(dag, tmp_path, seeds=[site.url()])[0] == "ended"
    assert (Crawl(tmp_path).status().state, site.targets) == ("waiting", ["/robots.txt"])
    assert "ends with work left" in dag("alerts", {"root": str(tmp_path)})[0]


def test_a_crawl_with_more_work_goes_on_until_max_rounds(dag, web, tmp_path):
    site, other = web.site("a"), web.site("b")
    site.page("/", other.url())
    assert after_the_round(dag, tmp_path, seeds=[site.url()], scope="web", rounds_per_run=1) == [
        "next_round",
        "next__first__2",
    ]
    assert verdicts(tmp_path) == {site.url(): ("parsed", None), other.url(): ("queued", None)}
    assert dag("decide", {"root": str(tmp_path), "max_rounds": 2, "rounds_per_run": 1}, "next__first__2")[0] == "ended"
    params = {"root": str(tmp_path), "max_rounds": 5, "rounds_per_run": 3}
    assert "--rounds=3" in dag("round_arguments", params) and dag("decide", params)[0] == "next_round"
    assert "--rounds=2" in dag("round_arguments", params, "next__first__2")
    assert dag("decide", params, "next__first__2")[0] == "ended" and dag("alerts", params) == []
