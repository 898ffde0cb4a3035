import os
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.errors import StoreError
from crawler_lib.records.arrow import from_table, to_table
from crawler_lib.records.hosts import FileRequest, Host, RobotsCopy
from crawler_lib.records.rows import Page
from crawler_lib.records.work import Snapshot
from crawler_lib.storage import permit
from crawler_lib.storage.roots import open_store
from crawler_lib.storage.sealing import is_whole, read_progress, seal
from crawler_lib.storage.slot_results import parsed_in_slots
from crawler_lib.storage.spool import SlotProgress, Spool
from crawler_lib.storage.steps import Parsed
from crawler_lib.storage.store import Store
from crawler_lib.storage.workspace import Workspace
from tests.support.crawls import wait_until
from tests.support.slots import entry


def test_only_a_flush_with_its_outcomes_is_sealed(tmp_path):
    work = Workspace(open_store(tmp_path), 1)
    spool, other = Spool(work, 0), Spool(work, 1)
    assert spool.claim() and other.claim() and not Spool(work, 0).claim()
    for _ in range(3):
        spool.add_page(Page("http://a.test/", "a.test", "page", 0, 0))
        spool.add_outcome(entry("http://a.test/"))
        spool.flush()
    spool.wait()
    other.finish(SlotProgress())
    work.store.delete(work.store.keys(work.key("outcomes"))[-1])
    sealed = seal(work, "crash", 0)
    assert (len(sealed.pages), len(sealed.outcomes), sealed.lost_slots) == (2, 2, [0])


def test_a_permit_ends_when_it_is_removed_or_no_longer_renewed(tmp_path):
    work, now = Workspace(open_store(tmp_path), 1), [0]
    permit.renew(work)
    stale, removed = (permit.PermitMonitor(work, lambda: now[0]) for _ in range(2))
    for now[0] in (0, 9, 18):
        permit.renew(work)
        assert stale.is_valid() and removed.is_valid()
    now[0] = 28
    assert not stale.is_valid()
    permit.renew(work)
    assert removed.is_valid() and not stale.is_valid()
    permit.revoke(work)
    now[0] = 29
    assert not removed.is_valid()


@given(st.text(), st.none() | st.integers(0, 2 * 10**15))
def test_nested_records_survive_arrow(text, microseconds):
    errands = [FileRequest("h", "d", text, None, rules=text)]
    at = None if microseconds is None else microseconds / 1e6
    snapshot = Snapshot(3, Host("h", text, robots=[RobotsCopy("o", text, 1.5)], errands=errands, due_at=at), errands)
    assert list(from_table(Snapshot, to_table(Snapshot, [snapshot]))) == [snapshot]


def two_flushes(work):
    spool = Spool(work, 0)
    spool.claim()
    for _ in range(2):
        spool.add_page(Page("http://a.test/", "a.test", "page", 0, 0))
        spool.add_outcome(entry("http://a.test/"))
        spool.flush()
    spool.finish(SlotProgress(), Parsed(rejected={"too_deep": 1}))
    return seal(work, "done", 0)


@pytest.mark.parametrize("kind", ["pages", "outcomes"])
def test_a_truncated_file_costs_its_flush_and_is_set_aside(tmp_path, kind):
    sealed = two_flushes(work := Workspace(open_store(tmp_path), 1))
    assert [one.parsed.rejected for one in parsed_in_slots(work, sealed.pages)] == [{"too_deep": 1}]
    os.truncate(tmp_path / getattr(sealed, kind)[0].key, 100)
    assert not is_whole(work.store, sealed)
    again = seal(work, "crash", 0)
    assert (again.pages, again.outcomes) == (sealed.pages[1:], sealed.outcomes[1:])
    assert len(work.store.names("_damaged")) == 1 and parsed_in_slots(work, again.pages) == []


def test_a_note_of_progress_that_fails_costs_nothing(tmp_path):
    spool = Spool(work := Workspace(open_store(tmp_path), 1), 0)
    with patch.object(Store, "put", side_effect=StoreError("s3://crawls", "slow down")):
        spool.report(SlotProgress(pages=1))
        spool.wait()
    spool.finish(SlotProgress(pages=2))
    assert read_progress(work)[0].pages == 2


def test_the_permit_is_renewed_and_revoked_whatever_the_driver_is_doing(tmp_path):
    work, reasons = Workspace(open_store(tmp_path), 1), [None]
    with permit.PermitKeeper(work, lambda: reasons[-1]) as keeper:
        first = permit.read(work)
        wait_until(lambda: permit.read(work) != first, 10)
        reasons.append("pause")
        wait_until(lambda: permit.read(work) is None, 10)
    assert keeper.stopped_by == "pause"


@pytest.mark.parametrize(
    ("others_answered_at", "is_ours"), [([11, 12], False), ([11], False), ([11, 9], True), ([9], True), ([], True)]
)
def test_our_network_is_down_only_if_most_slots_have_had_no_answer_since(tmp_path, others_answered_at, is_ours):
    work = Workspace(open_store(tmp_path), 1)
    Spool(work, 0).finish(SlotProgress(outage="no answer", unanswered_at=10))
    for slot, answered_at in enumerate(others_answered_at, 1):
        Spool(work, slot).finish(SlotProgress(answered_at=answered_at))
    sealed = seal(work, "done", 0)
    assert (sealed.outage, sealed.absent_slots) == (("no answer", []) if is_ours else (None, [0]))
