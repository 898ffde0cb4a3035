"""The image's files and the alert rules. No image is built."""

import json
import os
import shutil
import subprocess
import sys

from tests.support.crawls import BIN, PROJECT


def test_the_dockerfile_passes_its_linter_and_its_steps_install_from_what_it_copies(tmp_path):
    subprocess.run([BIN / "hadolint", PROJECT / "Dockerfile"], check=True)
    checkout, jars = tmp_path / "checkout", tmp_path / "jars"
    checkout.mkdir()
    jars.mkdir()
    copied = [line[1:].rstrip("/") for line in (PROJECT / ".dockerignore").read_text().splitlines() if line[0] == "!"]
    subprocess.run(["cp", "-R", *copied, checkout], cwd=PROJECT, check=True)
    environment = os.environ | {"PATH": f"{os.environ['PATH']}:{BIN}", "PYTHONPATH": ""}
    subprocess.run(
        [checkout / "conf/install-into-image", sys.executable, tmp_path / "env", jars], env=environment, check=True
    )
    job = [tmp_path / "env/bin/python", checkout / "jobs/command.py", "--version"]
    assert subprocess.check_output(job, env=environment, text=True).startswith("lakecrawl ")
    assert {"hadoop", "delta"} <= {jar.name.partition("-")[0] for jar in jars.iterdir()}
    shutil.rmtree(jars)


def test_the_alert_rules_fire_for_a_stalled_crawl_and_not_for_a_finished_one(tmp_path):
    series = []
    for crawl, state in (("stuck", "stopped"), ("done", "finished")):
        series.append({"series": f'lakecrawl_state{{crawl="{crawl}", state="{state}"}}', "values": "1x120"})
        series.append({"series": f'lakecrawl_last_progress_timestamp_seconds{{crawl="{crawl}"}}', "values": "0x120"})
    stalled = {
        "exp_labels": {"crawl": "stuck", "severity": "critical"},
        "exp_annotations": {"summary": "stuck has work, and has made no progress for an hour."},
    }
    expected = [
        {"eval_time": "30m", "alertname": "CrawlStalled", "exp_alerts": []},
        {"eval_time": "90m", "alertname": "CrawlStalled", "exp_alerts": [stalled]},
    ]
    rules = str(PROJECT / "conf/alerts.yml")
    test = {"rule_files": [rules], "tests": [{"interval": "1m", "input_series": series, "alert_rule_test": expected}]}
    (tmp_path / "test.yml").write_text(json.dumps(test))
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)
