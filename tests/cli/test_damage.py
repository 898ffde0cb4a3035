"""Damaged files and a hostile machine: one line that names the cause, and no short export."""

import errno
import os
import re
import resource
from unittest.mock import patch

import pytest

from crawler_lib.crawl import Crawl
from crawler_lib.frontier.inbox import Inbox
from crawler_lib.storage import steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.steps import RoundSpec
from crawler_lib.storage.workspace import Workspace
from tests.support.crawls import cli, start
from tests.support.pages import text_about
from tests.support.stored import store_texts

TEXTS = {name: text_about(name) for name in "abc"}


def failure(*arguments):
    status, output = cli(*arguments)
    assert status and output.count("lakecrawl: ") == 1, output
    return output


@pytest.fixture
def root(tmp_path):
    store_texts(tmp_path / "crawl", 1, TEXTS)
    return tmp_path / "crawl"


@pytest.mark.parametrize("table", ["texts", "documents", "frontier"])
@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, 0), os.remove], ids=["emptied", "removed"])
def test_a_lost_commit_stops_the_export(root, tmp_path, table, damage):
    damage(max((root / table / "_delta_log").glob("*.json")))
    assert f"The table {table} is damaged" in failure("export", root, tmp_path / "out")
    assert not (tmp_path / "out" / "manifest.json").exists()


def test_truncated_settings_come_from_their_copy(root):
    control = Control(open_store(root))
    control.save_settings({"max_depth": 3})
    os.truncate(root / "_control" / "settings.json", 5)
    assert control.settings() == {"max_depth": 3}
    os.remove(root / "_control" / "settings.copy.json")
    assert "settings.json is damaged" in failure("status", root)


def test_a_truncated_inbox_file_is_set_aside(root):
    Crawl(root).seed("b.localhost")
    inbox = Inbox(open_store(root))
    first, second = inbox.pending()
    os.truncate(root / first, 50)
    assert cli("status", root)[0] == 0
    assert inbox.without_damaged([first, second]) == inbox.pending() == [second]


@pytest.mark.parametrize(("code", "words"), [(errno.ENOSPC, "disk is full|No space left"), (errno.EROFS, "Read-only")])
@pytest.mark.parametrize("command", ["pause", "refresh", "report"])
def test_a_disk_that_takes_nothing(root, tmp_path, monkeypatch, command, code, words):
    monkeypatch.chdir(tmp_path)
    with patch("os.fsync", side_effect=OSError(code, os.strerror(code))):
        assert re.search(words, failure(command, root))
    assert cli(command, root)[0] == 0


def test_too_few_open_files(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    process = start("run", tmp_path, "a.localhost", "--network", "127.0.0.0/8", preexec_fn=limit)
    assert "ulimit -n" in process.communicate(timeout=60)[0]


def test_the_status_of_a_paused_crawl_names_its_open_round(root):
    Workspace(open_store(root), 2).once(steps.OPEN, RoundSpec)
    Crawl(root).pause()
    assert "round 2 is still open" in Crawl(root).status().detail


def test_an_export_to_a_full_disk_names_its_own_folder(root, tmp_path):
    with patch("os.fsync", side_effect=OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        assert f"The disk is full, under {tmp_path / 'out'}" in failure("export", root, tmp_path / "out")
