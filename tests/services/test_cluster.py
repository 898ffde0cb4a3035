"""Spark's standalone master with two workers, as docs/deployment.md sets it up."""

import contextlib
import socket
import subprocess
from collections import Counter
from urllib.parse import urlsplit

import pytest

from crawler_lib import Crawl
from crawler_lib.fetcher.outage import SILENT_SERVERS_FOR_OUTAGE
from crawler_lib.storage.permit import STALE_S
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.jars import spark_jars
from tests.support.crawls import BIN, PROJECT, submit_environment, table, verdicts, wait_until
from tests.support.pages import frame
from tests.support.processes import descendants, kill, running
from tests.support.relay import relaying
from tests.support.server import Answer, Web, closed_port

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


def submit(url, root, *arguments):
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
    return [*command, "jobs/crawl_round.py", root, *arguments, "--network", "127.0.0.0/8"]


def test_an_executor_dies_in_the_middle_of_a_fetch(cluster, web, s3_root, tmp_path):
    url, workers = cluster
    sites = [web.site(f"site{number}") for number in range(HOSTS)]
    for site in sites:
        site.page("/", *(f"/{number}" for number in range(PAGES)))
        for number in range(PAGES):
            site.page(f"/{number}")
    command = submit(url, s3_root, *(site.url() for site in sites))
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


def test_a_round_outlives_one_machines_outage_a_slow_read_and_a_failed_note(
    cluster, web, s3_root, tmp_path, seaweed, spark
):
    def in_slot(slot, count, names):
        domains = spark.createDataFrame([(name,) for name in names], "domain string")
        return [row.domain for row in domains.where(f"pmod(xxhash64(domain), 2) = {slot}").collect()[:count]]

    sites = [web.site(name) for name in in_slot(1, 14, (f"s{number}.localhost" for number in range(60)))]
    for site in sites:
        site.page("/", *(f"/{number}" for number in range(15)))
        site.fallback = Answer(frame("<p>The same short note.</p>"))
    with contextlib.ExitStack() as servers:
        addresses = in_slot(0, SILENT_SERVERS_FOR_OUTAGE, (f"127.0.9.{number}" for number in range(1, 60)))
        cut_off = [servers.enter_context(Web(address=address)).site(address) for address in addresses]
        for site in cut_off:
            site.page("/")
        Crawl(s3_root).run([site.url() for site in cut_off], rounds=1, network="127.0.0.0/8")

    faults = {rb"PUT \S*/progress/1": None, rb"GET \S*/progress/1": STALE_S + 2}
    seeds, log = [*(site.url() for site in sites), *(site.url("/later") for site in cut_off)], tmp_path / "driver.log"
    with relaying(seaweed.url, faults=faults) as relay, contextlib.ExitStack() as silent:
        for site in cut_off:  # these take connections, and never answer
            silent.enter_context(socket.create_server((urlsplit(site.url()).hostname, urlsplit(site.url()).port)))
        environment = submit_environment() | {"AWS_ENDPOINT_URL": relay.url}
        command = submit(cluster[0], s3_root, *seeds, "--set", "timeout_s=10")
        with running(command, log, cwd=PROJECT, env=environment) as driver:
            assert driver.wait(600) == 0, log.read_text()[-5000:]

    (row,) = table(s3_root, "rounds", where='"round" = 2')
    assert (relay.faults, row["ended_by"], row["outage"], row["pages"]) == ({}, "done", None, 16 * len(sites))
    assert table(s3_root, "frontier", "distinct status, attempts", "url like '%/later'") == [
        {"status": "queued", "attempts": 0}
    ]
    seconds = dict(row["seconds"])
    assert sum(seconds.values()) > row["finished_at"].timestamp() - row["started_at"].timestamp() + 1
