"""A crawl on SeaweedFS."""

import gzip
import json
import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawler_lib import Crawl, CrawlError
from crawler_lib.errors import BusyError
from crawler_lib.storage import lease, lease_s3, permit
from crawler_lib.storage.parquet import read_table
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog, lake
from crawler_lib.tables.session import log_path
from tests.released import sites
from tests.released.crawls import files_of, same_rows, unpack, without_scores
from tests.released.readings import exported_rows
from tests.support.crawls import cli, start, table, verdicts, wait_until
from tests.support.older import killed_after_each_write, without_columns
from tests.support.pages import text_about
from tests.support.processes import end
from tests.support.relay import relaying
from tests.support.seaweed import KEYS
from tests.support.server import Answer
from tests.support.slots import QUICK

LOCAL = ("http://a.localhost/", "--network", "127.0.0.0/8")


def test_listings_and_deletes_go_past_a_thousand_keys(s3_root):
    store, keys = open_store(s3_root), [f"many/{number:04}" for number in range(1100)]
    for key in (*keys, "many-more/kept"):  # a SeaweedFS that has just started drops writes that come all at once
        store.put(key, key)
    assert store.keys("many") == keys and store.names("") == ["many", "many-more"]
    store.keep_only("many", set(keys[50:]))
    assert store.keys("many") == keys[50:]
    store.delete_folder("many")
    assert (store.names("many"), store.get(keys[-1]), store.get("many-more/kept")) == ([], None, "many-more/kept")


def test_one_of_several_attempts_gets_a_claim(s3_root):
    store = open_store(s3_root)
    won = store.each(lambda _: store.create("claim", True), range(4))
    assert sorted(won) == [False, False, False, True]


def test_one_of_two_racing_drivers_gets_the_lease(s3_root):
    both_ready, loser_left = threading.Barrier(2), threading.Event()

    def race(store):
        both_ready.wait()
        try:
            with lease.hold(store):
                return loser_left.wait(30) and lease.is_held(store)
        except BusyError as error:
            loser_left.set()
            return "already running" in str(error) and "busy"

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(race, [open_store(s3_root), open_store(s3_root)])) == {True, "busy"}
    assert not lease.is_held(open_store(s3_root))


def test_a_driver_whose_lease_was_taken_writes_nothing_more(s3_root, monkeypatch):
    monkeypatch.setattr(lease_s3, "BEAT_S", 0.2)
    store, told = open_store(s3_root), threading.Event()
    with lease.hold(store, on_lost=told.set):
        open_store(s3_root).put("_control/crawl-lease.json", {"holder": "another", "owner": "another"})
        assert told.wait(20)
        for use in (lambda: store.put("x", 1), lambda: store.spark_uri("x"), store.delta_options):
            with pytest.raises(CrawlError, match="lease could not be renewed"):
                use()
    assert (store.get("x"), store.get("_control/crawl-lease.json")["holder"]) == (None, "another")


@pytest.mark.parametrize("command", [["status"], ["run", *LOCAL], ["seed", "a.localhost"]])
def test_a_missing_bucket_and_wrong_keys_get_one_message(command, s3_root, monkeypatch):
    def message(root):
        status, output = cli(command[0], root, *command[1:])
        assert (status, output.count("\n"), KEYS["secretKey"] in output) == (2, 1, False), output
        return output

    assert "bucket of s3://nowhere/crawl does not exist" in message("s3://nowhere/crawl")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEYS["secretKey"] + "x")
    assert "refuses our keys" in message(s3_root)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "No AWS credentials" in message(s3_root)


def test_a_whole_crawl_and_every_command(web, s3_root, spark, tmp_path, monkeypatch):
    first, second = web.site("first"), web.site("second")
    first.page("/", "/a", "/locked", second.url())
    first.page("/a")
    first.routes["/locked"] = Answer(status=403)
    second.page("/")
    assert cli("seed", s3_root, first.url())[0] == 0
    assert Crawl(s3_root).run(scope="web", rounds=1, **QUICK).state == "stopped"
    with monkeypatch.context() as large:
        large.setattr(lake, "SMALL_BYTES", 0)  # so that Spark's Delta commits through S3A
        assert Crawl(s3_root).run().state == "finished"
    assert Counter(verdicts(s3_root).values()) == {("parsed", None): 3, ("failed", "http_403"): 1}
    assert not open_store(s3_root).exists("_work/2/open.json")

    for command in (["pause"], ["resume"], ["failed"], ["why", second.url()], ["report", "--out", tmp_path / "r.html"]):
        assert cli(command[0], s3_root, *command[1:])[0] == 0
    assert cli("forget", s3_root, second.host)[0] == 0
    assert cli("export", s3_root, f"{s3_root}-text")[0] == 0
    out = open_store(f"{s3_root}-text")
    lines = [
        line for name in out.get("manifest.json")["files"] for line in gzip.decompress(out.read(name)).splitlines()
    ]
    assert {json.loads(line)["text"] for line in lines} == {text_about(first.host + path) for path in ("/", "/a")}
    assert "Queued 1 URL" in cli("retry", s3_root)[1]
    assert KEYS["secretKey"] not in log_path().read_text(errors="replace") + str(spark.sparkContext.getConf().getAll())


def test_takeover_from_a_dead_driver_and_a_store_that_goes_away(web, s3_root, seaweed, processes, monkeypatch):
    site, pages = web.site("a"), 40
    site.page("/", *(f"/{number}" for number in range(pages)))
    for number in range(pages):
        site.page(f"/{number}")
    processes.append(driver := start("run", s3_root, site.url(), "--network", "127.0.0.0/8"))
    wait_until(lambda: len(site.hits) > 3 or driver.poll() is not None, 400)
    assert cli("run", s3_root)[0] == 3, driver.poll() and driver.stdout.read()
    end(driver)
    monkeypatch.setattr(lease_s3, "EXPIRED_S", 5)
    monkeypatch.setattr(lease_s3, "TRUSTED_S", 15)
    monkeypatch.setattr(permit, "QUIET_AFTER_S", 2)
    gone_at = []

    def pull_the_plug(progress):
        if progress.fetched >= 3 and not gone_at:
            seaweed.stop()
            gone_at.append(time.time())

    try:
        with pytest.raises(CrawlError, match="run the same command again"):
            Crawl(s3_root).run(on_progress=pull_the_plug)
        assert site.hits[-1].started < gone_at[0] + 12
    finally:
        if gone_at:
            seaweed.start()
    assert min(site.gaps) >= 1
    assert Crawl(s3_root).run(delay_s=0.05).state == "finished"
    assert Counter(verdicts(s3_root).values()) == {("parsed", None): pages + 1}
    assert len(table(s3_root, "pages", "url", "http_status = 200")) == len(table(s3_root, "texts")) == pages + 1
    assert [row["ended_by"] for row in table(s3_root, "rounds")].count("crash") == 2


def upload(folder, root):
    store = open_store(root)

    def put(item):
        with store.writing(item[0]) as draft:
            draft.write_bytes(item[1])

    store.each(put, files_of(folder).items())


def test_released_crawls_open_migrate_under_kills_and_go_on(s3_root, tmp_path, monkeypatch):
    monkeypatch.setattr(permit, "QUIET_AFTER_S", 0)
    expected = unpack(tmp_path)
    without_columns(tmp_path / "finished")
    for name in ("finished", "fetching"):
        upload(tmp_path / name, f"{s3_root}/{name}")
    finished, store = Crawl(f"{s3_root}/finished"), open_store(f"{s3_root}/finished")
    before = store.keys("_control"), store.get("_control/format.json")
    assert finished.status().urls == expected["status"]["urls"] and "<h1>" in finished.report()
    assert (store.keys("_control"), store.get("_control/format.json")) == before
    assert killed_after_each_write(f"{s3_root}/finished") > 5
    finished.export(tmp_path / "out")
    assert same_rows(exported_rows(tmp_path / "out"), without_scores(expected["export"]))

    saved = {
        url for file in tmp_path.glob("fetching/pages/*/*.parquet") for url in pq.read_table(file)["url"].to_pylist()
    }
    with sites.serving() as web:
        assert Crawl(f"{s3_root}/fetching").run(delay_s=0.02).texts == sites.CHAPTERS + 2
    book = web.sites["book.localhost"]
    assert not saved & {book.url(target) for target in book.targets if target != "/robots.txt"}
    store.put("_control/format.json", {"format_version": 99})
    assert "Upgrade lakecrawl" in cli("status", f"{s3_root}/finished")[1]


@pytest.mark.parametrize("read", [lambda store: store.read("data"), lambda store: read_table(store, "data").num_rows])
def test_a_body_that_breaks_off_is_resumed(s3_root, seaweed, monkeypatch, read):
    with (store := open_store(s3_root)).writing("data") as draft:
        pq.write_table(pa.table({"noise": [os.urandom(1000) for _ in range(500)]}), draft)
    with relaying(seaweed.url, after_bytes=200_000) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        through_relay = read(open_store(s3_root))
    assert relay.has_broken and through_relay == read(store)


def test_variables_of_other_programs_do_not_reach_deltalake(s3_root, monkeypatch):
    monkeypatch.setenv("TIMEOUT", "soon")
    monkeypatch.setenv("TOKEN", "of another program")
    catalog.create_missing(open_store(s3_root), ["texts"])
    assert table(s3_root, "texts") == []
