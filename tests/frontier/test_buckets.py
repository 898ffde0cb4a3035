"""A frontier in buckets: how they go round, how its files are sorted, and a whole crawl."""

from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.frontier import buckets
from crawler_lib.records.bucket import Bucket, quoted
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.queries import data_files
from crawler_lib.tables.session import get_session
from tests.support.crawls import table
from tests.support.frames import frame_of, tiny_queries
from tests.support.slots import entry


@given(st.text())
def test_no_domain_can_end_its_literal(text):
    assert not {"'", "\\"} & {*quoted(text)[1:-1]}


def test_buckets_go_round_and_leave_no_domain_out():
    due = frame_of(Host, [Host(f"{sub}.{name}", name) for name in "abcdefg" for sub in "xy"])
    bucket, taken = Bucket(), []
    with tiny_queries():
        for _ in range(4):
            bucket = buckets.next_bucket(due, bucket.last, hosts_per_round=1)
            taken.append("".join(sorted({row.domain for row in due.where(bucket.condition()).collect()})))
        assert taken == ["ab", "cd", "ef", "ag"]
        assert buckets.next_bucket(due, bucket.last, hosts_per_round=4).is_everything


def test_sorting_keeps_every_row_and_lets_a_bucket_skip_files(tmp_path, monkeypatch):
    monkeypatch.setattr(buckets, "files_for", lambda rows: max(rows // 20, 1))
    monkeypatch.setattr(buckets, "MOST_LAYERS", 1)
    catalog.create_missing(store := open_store(tmp_path), ["frontier"])
    lake, bucket = Lake(get_session(store), store), Bucket("h09.test", "h12.test")

    def add(name, hosts):
        rows = [entry(f"http://h{host:02}.test/{name}{number}") for number in range(2) for host in hosts]
        frame_of(FrontierRow, rows).repartition(2).write.format("delta").mode("append").save(store.uri("frontier"))

    def files_read():
        return len(lake.table("frontier").where(bucket.condition()).inputFiles())

    with tiny_queries():
        add("old", range(100))
        buckets.sort_frontier(lake, bucket)
        assert (len(data_files(store, "frontier")), files_read() <= 2) == (10, True)
        add("new", range(10, 14))
        buckets.sort_frontier(lake, bucket)
    assert lake.delta("frontier").history(1).first().operationParameters["predicate"] != "[]"
    urls = [row["url"] for row in table(tmp_path, "frontier", "url")]
    assert len(urls) == len(set(urls)) == 208
