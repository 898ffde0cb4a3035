"""What a migration does when it is killed, when it is long, and when a record gains a field."""

import json
import shutil
from dataclasses import asdict, fields, replace

import pytest

from crawler_lib.corpus.job import CURATION
from crawler_lib.crawl import Crawl
from crawler_lib.frontier import pending_work as pending
from crawler_lib.frontier.inbox import Inbox
from crawler_lib.frontier.merge.sources import ChangeStager
from crawler_lib.records.arrow import from_table
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow
from crawler_lib.settings.model import Settings
from crawler_lib.storage import control, lease, steps
from crawler_lib.storage.control import FORMAT_VERSION, Control
from crawler_lib.storage.parquet import read_records, write_records
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.steps import RoundSpec, StagedFiles
from crawler_lib.storage.workspace import Workspace
from crawler_lib.tables import catalog
from crawler_lib.tables.commits import swap_files
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.migrations import format_3, runner
from crawler_lib.tables.queries import last_round, select
from crawler_lib.tables.session import get_session
from crawler_lib.web.discovery import new_entry
from crawler_lib.web.domains import domain_of
from tests.released.crawls import files_of, unpack
from tests.support.crawls import cli, table
from tests.support.older import killed_after_each_write, without_columns
from tests.support.pages import frame, text_about
from tests.support.server import Answer


@pytest.fixture
def root(tmp_path):
    unpack(tmp_path)
    return tmp_path / "finished"


def test_a_migration_that_is_killed_after_each_write_goes_on(root):
    without_columns(root)
    before = Crawl(root).status().urls
    assert killed_after_each_write(root) > 5
    assert runner.is_current(open_store(root)) and Crawl(root).status().urls == before


def test_missing_tables_columns_and_fields_read_as_null_and_are_added(root, web):
    without_columns(root)
    crawl, before = Crawl(root), files_of(root)
    assert {row["rank"] for row in table(root, "frontier")} == {None} and table(root, "mirrors") == []
    assert {(row.context, row.anchor is None) for row in crawl.table("links").collect()} == {(None, False)}
    assert crawl.table("pages").columns == catalog.TABLES["pages"].schema.names and "Requests:" in crawl.why(
        table(root, "pages", "url", "kind = 'page'")[0]["url"]
    )
    assert files_of(root) == before

    site = web.site("new")
    site.routes["/"] = Answer(frame(f"<p>{text_about('new')} See <a href=/plans>the plans</a> first.</p>"))
    crawl.run(site.url(), recrawl_days=None, rounds=1)
    assert table(root, "documents", "links", f"host = '{site.host}'")[0]["links"][0]["context"].endswith("plans first.")
    assert last_round(open_store(root)).carry.idle_rounds == 0 and "idle_rounds" in table(root, "rounds")[0]["carry"]


def test_a_new_column_may_be_null(tmp_path):
    """Rows that a release stored have no value for it."""
    released = {name: {column["name"] for column in columns} for name, columns in unpack(tmp_path)["columns"].items()}
    del released["corpus"]  # It was a view.
    for name in catalog.TABLES.keys() & released.keys():
        new = [one for one in fields(catalog.TABLES[name].record) if one.name not in released[name]]
        assert [one.name for one in new if one.default is not None] == []
    assert runner.MIGRATIONS[-1].to_format == FORMAT_VERSION


def test_a_new_setting_at_its_default_judges_no_link_again(root, monkeypatch):
    store = open_store(root)
    settings = Settings(**Control(store).settings())
    monkeypatch.setattr(pending, "_LINK_SETTINGS", {*pending._LINK_SETTINGS, "max_links_per_page"})
    assert not pending.pending_work(store, settings, 0).relink
    assert pending.pending_work(store, settings.model_copy(update={"max_links_per_page": 9}), 0).relink


def test_a_long_rewrite_waits_for_the_command(root, monkeypatch):
    step = runner.Migration(FORMAT_VERSION + 1, lambda store, tell: tell("Rewrote the frontier."), ("frontier",))
    monkeypatch.setattr(runner, "MIGRATIONS", (*runner.MIGRATIONS, step))
    monkeypatch.setattr(control, "FORMAT_VERSION", step.to_format)
    small = shutil.copytree(root, root.with_name("small"))
    Crawl(small).pause()
    assert Crawl(small).run().state == "paused" and runner.is_current(open_store(small))

    monkeypatch.setattr(runner, "AUTOMATIC_REWRITE_BYTES", 1000)
    status, output = cli("run", root)
    assert (status, "Run `lakecrawl migrate`" in output, Control(open_store(root)).format()[0]) == (2, True, 1)
    assert "Rewrote the frontier." in cli("migrate", root)[1] and runner.is_current(open_store(root))


def test_a_migration_waits_for_a_side_job_of_the_older_release(root):
    with lease.hold(open_store(root), CURATION.lease):
        assert cli("migrate", root)[0] == 3
    assert Control(open_store(root)).format().format_version == 1


@pytest.mark.parametrize("command", [["status"], ["migrate"], ["run"], ["seed", "a.localhost"], ["curate"], ["pause"]])
def test_a_newer_format_is_refused(root, command):
    (root / "_control/format.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1, "other": "fields"}))
    before = files_of(root)
    status, output = cli(command[0], root, *command[1:])
    assert (status, "Upgrade lakecrawl" in output, files_of(root) == before) == (2, True, True)


def test_a_newer_suffix_list_splits_no_domain_and_moves_no_host(tmp_path):
    """To the list that this crawl has pinned, blogspot.com is one domain. The installed one makes it many."""
    assert domain_of("a.blogspot.com") == "a.blogspot.com"
    Control(store := open_store(tmp_path)).create(b"com\n")
    runner.migrate(store, print)
    known = [Host("a.blogspot.com", "blogspot.com", seeded=True), Host("x.old.com", "x.old.com", seeded=True)]
    swap_files(store, "hosts", [], [write_records(store, "hosts/known.parquet", Host, known)])
    Crawl(tmp_path).seed(["a.blogspot.com", "b.blogspot.com", "x.old.com"])
    stager = ChangeStager(Lake(get_session(), store), Workspace(store, 1), Settings(), "inbox")
    changes = stager.from_inbox(Inbox(store).pending(), RoundSpec())
    staged = {row.host: row.domain for key in changes.frontier for row in read_records(store, key, FrontierRow)}
    assert staged == {"a.blogspot.com": "blogspot.com", "b.blogspot.com": "blogspot.com", "x.old.com": "x.old.com"}


def test_the_settings_of_format_2_are_read_and_stored_as_todays(root):
    patterns = ["a.test/(a|b)/*", "a.test/.*", "a.test/x"]
    old = {"extractor": "trafilatura-markdown", "rules": [{"url": pattern} for pattern in patterns]}
    control = Control(open_store(root))
    control.save_settings(old)
    assert Crawl(root).status().pages > 0
    Crawl(root).migrate()
    settings = Settings(**Settings(**control.settings()).model_dump())
    assert (settings.extractor, settings.text_format) == ("trafilatura", "markdown")
    urls = ["http://a.test/(a|b)/1", "http://a.test/.well", "http://a.test/x"]
    assert [settings.rule_for(url) for url in [*urls, "http://a.test/a/1"]] == [*settings.rules, None]


def test_a_link_that_format_2_had_staged_becomes_a_whole_row(root):
    store = open_store(root)
    stored = next(from_table(FrontierRow, select(store, "select * from $frontier where depth = 1 and text_hash != ''")))
    link = replace(
        new_entry(stored.url, None, 0, "seed"), scheduled_at=stored.scheduled_at, modified_at=stored.modified_at
    )
    old = format_3._Format2Row(
        **asdict(link) | {"status": "parsed"}, old_status="parsed", only_linked=True, shortened=True
    )
    file = write_records(store, "_work/99/changes/inbox/a.parquet", format_3._Format2Row, [old])
    Workspace(store, 99).once(steps.INBOX, lambda: StagedFiles([file.key], [], [], 0, 0, {}, {}, {}))
    Crawl(root).migrate()
    expected = replace(stored, depth=0, score=1.0, found_via="seed", found_on=None, seed_key=None)
    assert list(read_records(store, file.key, FrontierRow)) == [expected]
