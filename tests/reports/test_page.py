from dataclasses import replace

from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Entry
from crawler_lib.reports.page import _hosts
from crawler_lib.storage.parquet import write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.commits import swap_files
from tests.support.slots import entry


def test_a_host_that_only_reached_its_page_limit_has_wasted_nothing(tmp_path):
    def urls(host, count, **values):
        return [replace(entry(f"http://{host}/{values['status']}/{number}"), **values) for number in range(count)]

    catalog.create_missing(store := open_store(tmp_path))
    entries = urls("full.test", 2, status="parsed", fetched_at=1) + urls("full.test", 50, status="skipped")
    entries += urls("dead.test", 1, status="parsed", fetched_at=1) + urls("dead.test", 3, status="gone", fetched_at=1)
    hosts = [
        Host("full.test", "full.test", known=52, pages=2, fresh=2),
        Host("dead.test", "dead.test", known=4, fresh=1),
    ]
    for name, record, rows in (("frontier", Entry, entries), ("hosts", Host, hosts)):
        swap_files(store, name, [], [write_records(store, f"{name}/1.parquet", record, rows)])
    assert [(row["host"], row["wasted"]) for row in _hosts(store)["wasteful_hosts"]] == [("dead.test", 3)]
