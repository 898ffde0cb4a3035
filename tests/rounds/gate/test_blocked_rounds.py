"""Rounds that a bug has broken: what the gate sees, and what an operator can do."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from crawler_lib import Crawl
from crawler_lib.frontier.merge import sources
from crawler_lib.records.arrow import to_table
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Document, FrontierRow, Page, Text
from crawler_lib.rounds.gate.measures import measures
from crawler_lib.tables.session import get_session
from tests.support.crawls import cli, table, verdicts
from tests.support.server import Web
from tests.support.slots import QUICK, entry


def test_the_measures_see_each_kind_of_fault():
    def page(key, **fields):
        return Page("u", "h", "page", 1.0, 0.1, key, key, **{"http_status": 200, "body_hash": "b"} | fields)

    def document(key, **fields):
        return Document(key, key, "u", "h", 0, 0, 1.0, "parsed", **fields)

    pages = [*map(page, (1, 2, 3, 4, 5)), page(6, http_status=503, body_hash=None), Page("r", "h", "robots", 1.0, 0.1)]
    documents = [document(1, text_hash="old"), document(2, text_hash="lost"), document(3, reason="no_text")]
    documents += [document(4, text_hash="old", reason="parser_crash")] * 2
    pages.append(page(7, body_hash=None, error="parser_crash"))
    one = entry("http://a.test/")
    urls = [one, one, replace(one, key_hi=None), replace(entry("http://a.test/unread"), status="fetched")]
    hosts = [Host("a", "a"), Host("a", "a"), Host("b", "b", queued=-1), Host("c", "c", known=1, queued=2)]
    texts = [Text("old", "", 0, 1)]
    tables = zip(
        (Page, Document, Text, Text, FrontierRow, Host), (pages, documents, texts, texts, urls, hosts), strict=True
    )
    frames = [get_session().createDataFrame(to_table(record, rows)) for record, rows in tables]
    assert measures(*frames, page_count=10) == {
        "missing_keys": 1, "repeated_urls": 1, "repeated_hosts": 1, "pages_without_one_outcome": 3,
        "missing_texts": 1, "impossible_queues": 2, "requests": 8, "pages": 5, "errors": 2, "empty_pages": 1,
        "pages_with_text": 4, "new_texts": 1, "crashed_requests": 1, "crashed_pages": 2,
    }  # fmt: skip


def doubling_rows():
    real = sources.stage_changes

    def broken(lake, folder, inputs, context):
        staged = real(lake, folder, inputs, context)
        is_of_pages = inputs.has_new_pages and not context.repair
        copies = [
            shutil.copy(lake.store.uri(key), lake.store.uri(f"{key}.2")) and f"{key}.2" for key in staged.frontier
        ]
        return replace(staged, frontier=[*staged.frontier, *copies]) if is_of_pages else staged

    return patch.object(sources, "stage_changes", broken)


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    with Web() as web:
        site, root = web.site("a"), tmp_path_factory.mktemp("blocked")
        site.page("/", "/copy")
        site.page("/copy", about="a.localhost/")
        settings = QUICK | {"warn_min_pages": 2, "warn_duplicate_ratio": 0.4}
        with doubling_rows():
            status, output = cli(
                "run", root, site.url(), *(f"--set={name}={value}" for name, value in settings.items())
            )
        yield SimpleNamespace(site=site, root=root, status=status, output=output, hits=len(site.hits))


@pytest.fixture
def root(blocked, tmp_path):
    del blocked.site.hits[blocked.hits :]
    return shutil.copytree(blocked.root, tmp_path / "crawl")


def test_a_blocked_round_publishes_nothing_and_stays_blocked(blocked, root):
    assert (blocked.status, "urls_unique" in blocked.output, "lakecrawl unblock" in blocked.output) == (4, True, True)
    assert table(root, "texts") == table(root, "documents") == table(root, "rounds") == []
    assert verdicts(root) == {blocked.site.url(): ("queued", None)}
    assert (cli("run", root)[0], len(blocked.site.hits)) == (4, blocked.hits)
    shown = cli("status", root)[1]
    assert "is blocked" in shown and "urls_unique FAILED (2, over 0)" in shown and "duplicate_ratio warns (0.5" in shown


def test_a_retry_passes_once_the_bug_is_gone(blocked, root):
    assert cli("unblock", root, "retry")[0] == 0
    assert (Crawl(root).run().state, len(blocked.site.hits)) == ("finished", blocked.hits)
    checks = json.loads(cli("status", root, "--json")[1])["checks"]
    assert [check["name"] for check in checks if not check["passed"]] == ["duplicate_ratio"]
    assert "No round" in cli("unblock", root, "accept")[1]


def test_an_accepted_round_still_keeps_keys_unique(blocked, root):
    Crawl(root).unblock("accept")
    with doubling_rows():
        status = Crawl(root).run()
    assert (status.state, status.urls["parsed"], len(table(root, "frontier"))) == ("finished", 2, 2)
    assert table(root, "rounds", "decision") == [{"decision": "accept"}]
    assert "failed in 1 of 1" in Crawl(root).report()


def test_a_discarded_round_leaves_its_urls_queued_and_its_hosts_rested(blocked, root):
    Crawl(root).unblock("discard")
    status = Crawl(root).run(rounds=1)
    assert (status.state, status.pages, status.urls["queued"], status.texts) == ("stopped", 0, 1, 0)
    assert table(root, "documents") == []
    assert table(root, "hosts")[0]["next_allowed_at"].timestamp() > blocked.site.hits[-1].ended
