"""Spark's standalone master with two workers, as docs/deployment.md sets it up."""

import contextlib
import subprocess
from collections import Counter

import pytest

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.jars import spark_jars
from tests.support.crawls import BIN, PROJECT, submit_environment, table, verdicts, wait_until
from tests.support.processes import descendants, kill, running
from tests.support.server import closed_port

HOSTS, PAGES = 6, 34


@pytest.fixture
def cluster(tmp_path):
    """The master's URL, and the workers."""
    environment = submit_environment() | {
        "SPARK_DAEMON_MEMORY": "512m",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
    }
    port = closed_port()
    with contextlib.ExitStack() as stack:

        def daemon(name, role, *arguments):
            command = [BIN / "spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1", "--webui-port", 0]
            return stack.enter_context(running([*command, *arguments], tmp_path / f"{name}.log", env=environment))

        daemon("master", "master.Master", "--port", port)
        url, size = f"spark://127.0.0.1:{port}", ("--cores", 1, "--memory", "2g")
        workers = [daemon(name, "worker.Worker", *size, "--work-dir", tmp_path / name, url) for name in ("a", "b")]
        wait_until(lambda: (tmp_path / "master.log").read_text().count("Registering worker") == 2)
        yield url, workers


def test_an_executor_dies_in_the_middle_of_a_fetch(cluster, web, s3_root, tmp_path):
    url, workers = cluster
    sites = [web.site(f"site{number}") for number in range(HOSTS)]
    for site in sites:
        site.page("/", *(f"/{number}" for number in range(PAGES)))
        for number in range(PAGES):
            site.page(f"/{number}")
    small = {
        "cores.max": 2,
        "executor.cores": 1,
        "executor.memory": "1500m",
        "executor.memoryOverhead": "384m",
        "driver.memory": "2g",
        "driver.host": "127.0.0.1",
        "ui.enabled": "false",
        "sql.shuffle.partitions": 2,
        "databricks.delta.snapshotPartitions": 1,
        **dict.fromkeys(("driver.extraJavaOptions", "executor.extraJavaOptions"), "-XX:TieredStopAtLevel=1"),
    }
    command = [BIN / "spark-submit", "--master", url, "--properties-file", "conf/cluster.properties"]
    command += ["--jars", ",".join(map(str, spark_jars(s3=True)))]
    command += [word for name, value in small.items() for word in ("--conf", f"spark.{name}={value}")]
    command += ["jobs/crawl_round.py", s3_root, *(site.url() for site in sites), "--network", "127.0.0.0/8"]
    store, log = open_store(s3_root), tmp_path / "driver.log"
    # A first round is short, and this one has to last beyond a flush.
    Crawl(s3_root).run(sites[0].url(), max_pages=1, network="127.0.0.0/8")

    with running([*command, "--max-pages", 10_000], log, cwd=PROJECT, env=submit_environment()) as driver:

        def both_slots_have_flushed():
            assert driver.poll() is None, log.read_text()[-5000:]
            return len({name.partition("-")[0] for name in store.names("_work/2/outcomes")}) == 2

        wait_until(both_slots_have_flushed, 600)
        saved = store.keys("pages/round=2")
        for worker in workers:
            assert descendants(worker, "environment/bin/python -m pyspark.daemon"), "the shipped Python runs the tasks"
        kill(*descendants(workers[0], "CoarseGrainedExecutorBackend"))
        with contextlib.suppress(subprocess.TimeoutExpired):
            driver.wait(600)
        assert driver.returncode == 0, log.read_text()[-5000:]

    (cut,) = table(s3_root, "rounds", "ended_by, cores", '"round" = 2')
    # While Spark looks for another executor, the dead slot can also pass for a long tail.
    assert cut["ended_by"] in ("lost_worker", "long_tail") and cut["cores"] == 2
    assert set(saved) <= set(store.keys("pages/round=2"))
    assert min(gap for site in sites for gap in site.gaps) >= 1
    stored = {row["url"] for row in table(s3_root, "pages", "url")}
    before = [len(site.hits) for site in sites]
    assert Crawl(s3_root).run(delay_s=0.05).state == "finished"
    assert not stored & {site.url(hit.target) for site, n in zip(sites, before, strict=True) for hit in site.hits[n:]}
    assert Counter(verdicts(s3_root).values()) == {("parsed", None): HOSTS * (PAGES + 1)}
