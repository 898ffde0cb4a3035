from dataclasses import replace

from crawler_lib import Crawl
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow, Page
from crawler_lib.reports.failing_hosts import failing_hosts
from crawler_lib.reports.page import _hosts
from crawler_lib.storage.parquet import write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.commits import swap_files
from tests.support.slots import entry
from tests.support.stored import store_texts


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
    for name, record, rows in (("frontier", FrontierRow, entries), ("hosts", Host, hosts)):
        swap_files(store, name, [], [write_records(store, f"{name}/1.parquet", record, rows)])
    assert [(row["host"], row["wasted"]) for row in _hosts(store)["wasteful_hosts"]] == [("dead.test", 3)]


def test_hosts_that_fail_are_named_with_their_errors_and_waiting_urls(tmp_path):
    store_texts(tmp_path, 1, {"a": "A text"})
    store = open_store(tmp_path)
    codes = {"down.test": [503, 503, 500], "busy.test": [429], "well.test": [200, 404]}
    pages = [Page(f"http://{host}/", host, "page", 1, 0, http_status=code) for host in codes for code in codes[host]]
    hosts = [Host(host, host, queued=len(host)) for host in codes]
    for name, key, record, rows in (("pages", "pages/round=1", Page, pages), ("hosts", "hosts", Host, hosts)):
        swap_files(store, name, [], [write_records(store, f"{key}/1.parquet", record, rows)])
    assert [(one["host"], one["errors"], one["queued"]) for one in failing_hosts(store, 10)] == [
        ("down.test", {"http_503": 2, "http_500": 1}, 9),
        ("busy.test", {"http_429": 1}, 9),
    ]
    report = Crawl(tmp_path).report()
    assert "2 hosts have had errors" in report and "2 × the server answered 503" in report
