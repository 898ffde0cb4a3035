"""Deleting a table's old files, and joining its small ones."""

import os
import time
from unittest.mock import patch

import pytest

from crawler_lib import Crawl
from crawler_lib.errors import CrawlError
from crawler_lib.ranking.job import RANKING
from crawler_lib.records.rows import FrontierRow, Page, Text
from crawler_lib.rounds.faults import explaining_faults
from crawler_lib.rounds.upkeep import run_upkeep
from crawler_lib.storage import lease
from crawler_lib.storage.parquet import write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.commits import append_files, swap_files
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import vacuum
from crawler_lib.tables.page_files import compact_pages
from crawler_lib.tables.queries import data_files, last_round
from crawler_lib.tables.session import get_session
from tests.support.crawls import table
from tests.support.slots import entry
from tests.support.stored import store_texts


def test_vacuum_deletes_old_files_that_the_log_has_forgotten(tmp_path):
    store_texts(tmp_path, 1, {"a": "A text"})
    store, days_ago = open_store(tmp_path), time.time() - 30 * 86400
    for name in ("old", "recent"):
        write_records(store, f"texts/{name}.parquet", Text, [Text(name, name, 0, 1)])
    for name in ("1", "old"):
        os.utime(tmp_path / "texts" / f"{name}.parquet", (days_ago, days_ago))
    vacuum(Lake(get_session(store), store), "texts")
    assert store.names("texts") == ["1.parquet", "_delta_log", "recent.parquet"]


def test_vacuum_spares_what_left_the_table_lately_or_since_a_side_job_began(tmp_path):
    store_texts(tmp_path, 1, {"a": "A text"})
    store, now = open_store(tmp_path), time.time()
    lake, (file,) = Lake(get_session(store), store), data_files(store, "texts")
    os.utime(tmp_path / file.key, (now - 30 * 86400,) * 2)
    with patch("time.time", return_value=now - 10 * 3600):
        swap_files(store, "texts", [file], [])
        lease.note_start(store, RANKING.lease)
    open_delta(store, "texts").create_checkpoint()
    with lease.hold(store, RANKING.lease):
        vacuum(lake, "texts")
    assert store.exists(file.key)
    vacuum(lake, "texts")
    assert not store.exists(file.key)


def test_small_files_of_pages_are_joined(tmp_path):
    catalog.create_missing(store := open_store(tmp_path), ["pages"])
    for number, count in ((1, 10), (2, 3)):
        pages = [Page(f"http://a.test/{n}", "a.test", "page", n, 0, body=b"%d" % n) for n in range(count)]
        files = [write_records(store, f"pages/round={number}/{n}.parquet", Page, [one]) for n, one in enumerate(pages)]
        append_files(store, "pages", files)
    before = sorted(map(str, table(tmp_path, "pages")))
    compact_pages(Lake(get_session(store), store), range(1, 11))
    assert sorted(file.rows for file in data_files(store, "pages")) == [1, 1, 1, 10]
    assert sorted(map(str, table(tmp_path, "pages"))) == before


def test_a_table_where_only_the_newest_files_have_deletion_vectors_is_listed_and_vacuumed(tmp_path, monkeypatch):
    catalog.create_missing(store := open_store(tmp_path), ["frontier"])
    lake = Lake(get_session(store), store)
    for name in ("first", "second", "third"):
        rows = [entry(f"http://{name}.test/{number}") for number in range(9)]
        swap_files(store, "frontier", [], [write_records(store, f"frontier/{name}.parquet", FrontierRow, rows)])
    lake.delta("frontier").delete("host = 'third.test'")
    lake.delta("frontier").delete("url = 'http://second.test/1'")
    assert (len(data_files(store, "frontier")), lake.small_files("frontier")) == (2, None)

    monkeypatch.setattr("crawler_lib.tables.retention.KEEP_HOURS", 0.0001)  # Spark heeds only 0 by itself
    vacuum(lake, "frontier")
    assert not store.exists("frontier/third.parquet") and len(table(tmp_path, "frontier")) == 17
    assert lake.spark.conf.get("spark.databricks.delta.retentionDurationCheck.enabled") == "true"


def test_upkeep_that_is_repeated_much_later_keeps_the_last_rounds_version(tmp_path, monkeypatch):
    for number in (49, 50):
        store_texts(tmp_path, number, {f"text-{number}": "A text"})
    store = open_store(tmp_path)
    lake, last = Lake(get_session(store), store), last_round(store)
    run_upkeep(lake, last)
    monkeypatch.setattr("crawler_lib.tables.retention.KEEP_HOURS", 0)
    for name in ("texts", "frontier"):
        open_delta(store, name).alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
        open_delta(store, name).create_checkpoint()
    run_upkeep(lake, last)
    assert Crawl(tmp_path).sql("select text from corpus").num_rows == 2


def test_a_file_that_forget_deletes_under_a_query_is_no_damage(tmp_path):
    store_texts(tmp_path, 1, {"a": "A text"})
    for name, words in (("1", "damaged or missing"), ("replaced", "The crawl is whole")):
        with pytest.raises(CrawlError, match=words), explaining_faults(open_store(tmp_path)):
            raise OSError(f"Failed to fetch metadata for file {tmp_path}/texts/{name}.parquet")


def test_an_option_that_spark_does_not_know_yet_can_be_set_for_a_block(tmp_path):
    """So are Delta's, where upkeep is the first work of a new driver."""
    lake, name = Lake.open(open_store(tmp_path)), "spark.databricks.delta.notLoadedYet"
    with lake.configured({name: "false"}):
        assert lake.spark.conf.get(name) == "false"
    assert lake.spark.conf.get(name, None) is None
