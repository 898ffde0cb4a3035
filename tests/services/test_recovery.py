"""A failure after each write of each round, against an undisturbed run."""

import errno
import re
import threading
from contextlib import suppress
from unittest.mock import patch

import pytest

from crawler_lib import Crawl, CrawlError
from crawler_lib.rounds import one_round, publish, upkeep
from crawler_lib.storage import permit
from crawler_lib.storage.local import LocalStore
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.store import Store
from crawler_lib.tables import merges
from crawler_lib.tables.catalog import ROUND_TABLES
from crawler_lib.tables.lake import Lake
from tests.support.crawls import table
from tests.support.server import Web, redirect
from tests.support.slots import QUICK

COLUMNS = {
    "frontier": "url, status, reason, depth, attempts, found_on, text_hash",
    "hosts": "host, seeded, known, queued, pages, fresh",
    "pages": "url, http_status, body",
    "documents": "url, status, text_hash",
    "texts": "text_hash, text",
}


class Crash(Exception):
    pass


class FaultInjector:
    """Lets each write happen, and fails after it, the first time that it is made."""

    def __init__(self, root, only=""):
        self.root, self.only, self.seen = root, only, set()
        self._lock = threading.Lock()

    def after(self, owner, name, describe):
        real = getattr(owner, name)

        def failing(*arguments, **options):
            result, write = real(*arguments, **options), f"{name} {describe(*arguments)}"
            with self._lock:
                if write in self.seen or self.only not in write or re.search("permit|status|progress", write):
                    return result
                self.seen.add(write)
            raise Crash(write)

        return patch.object(owner, name, failing)

    def run(self, *urls):
        with (
            self.after(Store, "put", lambda store, key, value: key),
            self.after(LocalStore, "delete", lambda store, key: re.sub("[0-9a-f]{32}", "", key)),
            self.after(LocalStore, "delete_folder", lambda store, key: "permit" if "incoming" in key else key),
            self.after(Lake, "stage", lambda lake, frame, key, *_: key),
            self.after(merges, "run_merge", lambda lake, merge, keys: (merge.table, keys)),
            self.after(publish, "replace_round", lambda store, name, number, files: (name, number)),
            self.after(publish, "append_files", lambda store, name, files: (name, files[:1])),
            self.after(one_round, "append_round", lambda store, finished: finished.round),
        ):
            for _ in range(120):
                with suppress(Crash):
                    return Crawl(self.root).run(urls, scope="web", **QUICK)
        raise AssertionError("the crawl makes no progress")


def contents(root):
    return {name: sorted(map(str, table(root, name, columns))) for name, columns in COLUMNS.items()}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with Web() as web:
        first, second = web.site("first"), web.site("second")
        first.page("/", "/a", "/gone", "/moved", second.url())
        first.page("/a", about="twice")
        first.routes["/moved"] = redirect(301, "/a")
        second.page("/", first.url("/b"), about="twice")
        root = tmp_path_factory.mktemp("undisturbed")
        status = Crawl(root).run(first.url(), scope="web", **QUICK)
        yield first, second, contents(root), status


def check(injector, undisturbed):
    first, second, expected, expected_status = undisturbed
    first.all_hits.clear()
    second.all_hits.clear()
    status = injector.run(first.url())
    assert contents(injector.root) == expected
    assert (status.state, status.urls, status.texts) == ("finished", expected_status.urls, expected_status.texts)
    assert len(first.all_hits) + len(second.all_hits) == len(expected["pages"]) == status.requests
    for name in COLUMNS:
        assert Crawl(injector.root).table(name).count() == len(expected[name])
    assert open_store(injector.root).names("_work") == []


def test_a_failure_after_each_write(undisturbed, tmp_path):
    check(injector := FaultInjector(tmp_path), undisturbed)
    assert len(injector.seen) > 50


def test_a_failure_after_each_merge_of_large_tables_with_upkeep_between(undisturbed, tmp_path, on_spark, monkeypatch):
    monkeypatch.setattr(upkeep, "COMPACT_EVERY", 2)
    monkeypatch.setattr(upkeep, "VACUUM_EVERY", 2)
    check(FaultInjector(tmp_path, only="run_merge"), undisturbed)
    operations = {
        row.operation
        for row in Lake(Crawl(tmp_path).table("hosts").sparkSession, open_store(tmp_path))
        .delta("frontier")
        .history()
        .collect()
    }
    assert {"MERGE", "OPTIMIZE", "VACUUM END"} <= operations


def test_a_full_disk_is_named_and_the_same_call_goes_on(undisturbed, tmp_path):
    first, _, expected, _ = undisturbed
    full = OSError(errno.ENOSPC, "No space left on device")
    with patch.object(permit, "renew", side_effect=full), pytest.raises(CrawlError, match="The disk is full"):
        Crawl(tmp_path).run(first.url(), scope="web", **QUICK)
    assert Crawl(tmp_path).status().state == "stopped"
    Crawl(tmp_path).run(first.url(), scope="web", **QUICK)
    assert contents(tmp_path) == expected


def test_views_show_the_last_finished_round_after_each_commit_of_a_reparse(undisturbed, tmp_path):
    def corpus():
        return sorted(row.text for row in Crawl(root).table("corpus").collect())

    Crawl(root := tmp_path / "crawl").run(undisturbed[0].url(), scope="web", **QUICK)
    before, injector, rules = corpus(), FaultInjector(root), [{"url": "*", "text": "p:first-child"}]
    with (
        injector.after(
            merges,
            "run_merge",
            lambda lake, merge, keys: merge.table if keys and merge.table in ROUND_TABLES else "status",
        ),
        injector.after(publish, "replace_round", lambda store, name, number, files: (name, number)),
        patch.object(publish, "run_in_parallel", lambda *actions: [action() for action in actions]),
    ):
        for _ in range(20):
            with suppress(Crash):
                Crawl(root).reparse(rules=rules)
                break
            assert corpus() == before
            if any("documents" in write for write in injector.seen) and not (tmp_path / "out").exists():
                assert Crawl(root).export(tmp_path / "out").rows == len(before)
    assert len(injector.seen) >= 4 and (tmp_path / "out").exists()
    assert len(corpus()) == len(before) and corpus() != before
