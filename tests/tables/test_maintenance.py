"""Deleting the files that a table no longer needs."""

import os
import time

from crawler_lib.records.rows import Text
from crawler_lib.storage.parquet import write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import vacuum
from crawler_lib.tables.session import get_session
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
