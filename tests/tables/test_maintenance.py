"""Deleting a table's old files, and joining its small ones."""

import os
import time
from unittest.mock import patch

from crawler_lib.records.rows import Page, Text
from crawler_lib.storage import lease
from crawler_lib.storage.parquet import write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.catalog import open_delta
from crawler_lib.tables.commits import append_files, swap_files
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import vacuum
from crawler_lib.tables.page_files import compact_pages
from crawler_lib.tables.queries import data_files
from crawler_lib.tables.session import get_session
from tests.support.crawls import table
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
        lease.note_start(store, lease.RANKING)
    open_delta(store, "texts").create_checkpoint()
    with lease.hold(store, lease.RANKING):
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
