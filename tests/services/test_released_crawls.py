"""Crawls that a release stored open as they are, migrate, and go on."""

from dataclasses import asdict
from datetime import datetime

import pyarrow.parquet as pq
import pytest

from crawler_lib.corpus.views import CORPUS
from crawler_lib.crawl import Crawl
from crawler_lib.reports.views import query_for
from crawler_lib.storage import permit
from crawler_lib.storage.control import FORMAT_VERSION, Control
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.queries import rows
from tests.released import sites
from tests.released.crawls import FORMATS, files_of, same_rows, unpack, without_scores
from tests.released.readings import FIRST_PASS_ROUNDS, VIEWS, compacted_readings, exported_rows, view_rows
from tests.support.crawls import cli, table

pytestmark = pytest.mark.parametrize("version", FORMATS)


@pytest.fixture
def expected(tmp_path, version):
    return unpack(tmp_path, version)


def parser_of(version):
    return "quick/3" if version == 1 else "quick-markdown/3"


def test_readers_change_nothing(expected, tmp_path, version):
    before = files_of(tmp_path)
    for name, state in (("finished", "waiting stopped"), ("fetching", "stopped"), ("publishing", "stopped")):
        crawl = Crawl(tmp_path / name)
        assert crawl.status().state in state.split() and crawl.why() and "From URLs to the corpus" in crawl.report()
    crawl = Crawl(tmp_path / "finished")
    assert "near_duplicate" in crawl.why(
        f"http://www.home.localhost:{sites.PORT}/{'print' if version == 1 else 'story'}"
    )
    assert [group.reason for group in crawl.failed()] == ["http_403"]
    status = asdict(crawl.status())
    for name in expected["status"].keys() - {"state", "detail", "next_due_at"}:
        assert status[name] == expected["status"][name]
    assert [name for name in VIEWS if not same_rows(view_rows(crawl, name), expected["views"][name])] == []
    if version >= 2:
        assert compacted_readings(tmp_path / "compacted") == expected["compacted"]
    assert crawl.forget("home.localhost", dry_run=True).texts
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("name", VIEWS)
def test_deltalake_gives_the_same_views_as_spark_did(expected, tmp_path, name):
    def as_spark_writes_it(value):
        if isinstance(value, list):
            return list(map(as_spark_writes_it, value))
        if isinstance(value, dict):
            return {key: as_spark_writes_it(one) for key, one in value.items() if one is not None}
        return f"{value:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z" if isinstance(value, datetime) else value

    store, since = open_store(tmp_path / "finished"), FIRST_PASS_ROUNDS if name.startswith("changed_") else None
    assert same_rows(as_spark_writes_it(rows(store, query_for(store, name, since))), expected["views"][name])


def test_the_finished_crawl_migrates_exports_the_same_rows_and_goes_on(expected, tmp_path, version):
    crawl = Crawl(root := tmp_path / "finished")
    if version < FORMAT_VERSION:
        assert cli("migrate", root)[1].endswith(f"had format {version}, and now has format {FORMAT_VERSION}.\n")
    assert "already had" in cli("migrate", root)[1]
    crawl.export(tmp_path / "all")
    assert same_rows(exported_rows(tmp_path / "all"), without_scores(expected["export"]))
    crawl.export(tmp_path / "since", since=FIRST_PASS_ROUNDS)
    assert same_rows(exported_rows(tmp_path / "since"), without_scores(expected["export_since"]))
    assert (tmp_path / "since/withdrawn.txt").read_text().split() == expected["withdrawn"]

    with sites.serving() as web:
        sites.edit(web)
        home = web.sites["www.home.localhost"]
        home.page("/later", "/story", "/tagged")
        crawl.refresh(home.url("/tagged"))
        status = crawl.run(home.url("/later"), recrawl_days=None)
    asked = {hit.target: hit for site in web.sites.values() for hit in site.hits if hit.target != "/robots.txt"}
    assert asked.keys() == {"/later", "/tagged"} and "If-None-Match" not in asked["/tagged"].headers
    assert (status.state, status.texts, status.changed) == ("finished", expected["status"]["texts"] + 1, 1)
    assert table(root, "documents", "parser", "url like '%/later'") == [{"parser": parser_of(version)}]


@pytest.mark.parametrize("name", ["fetching", "publishing"])
def test_an_open_round_is_finished_with_no_saved_page_fetched_again(expected, tmp_path, name, version, monkeypatch):
    monkeypatch.setattr(permit, "QUIET_AFTER_S", 0)
    root = tmp_path / name
    saved = {url for file in root.glob("pages/round=*/*.parquet") for url in pq.read_table(file)["url"].to_pylist()}
    with sites.serving() as web:
        status = Crawl(root).run(delay_s=0.02)
    asked = {site.url(target) for site in web.sites.values() for target in site.targets if target != "/robots.txt"}
    pages = sites.CHAPTERS + 2
    assert len(saved) > 10 and not asked & saved and bool(asked) == (name == "fetching")
    assert (status.state, status.urls["parsed"], status.texts) == ("finished", pages, pages)
    assert len(table(root, "documents")) == len(rows(open_store(root), CORPUS)) == pages
    assert {"markdown" in row["parser"] for row in table(root, "documents", "parser")} == {version > 1}
    assert Control(open_store(root)).format().format_version == FORMAT_VERSION
