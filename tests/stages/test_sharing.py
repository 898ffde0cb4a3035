"""How the driver shares work out, and when it ends a round early."""

from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.stages.parse import split
from crawler_lib.stages.plan import share_out
from crawler_lib.stages.watches import RegionWatch, TailWatch
from crawler_lib.storage.parquet import DataFile
from crawler_lib.storage.spool import SlotProgress


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=9), st.integers(1, 10**6))
def test_the_slots_shares_add_up_to_the_page_target(hosts, pages_left):
    slots = share_out([{"hosts": count} for count in hosts], pages_left, by_urls=False)
    assert sum(slot.get("max_pages", 0) for slot in slots) == (pages_left if any(hosts) else 0)


@given(st.lists(st.integers(1, 10**8), max_size=20), st.integers(1, 8))
def test_every_part_of_every_file_is_parsed_once(sizes, cores):
    tasks = split({1: [DataFile(str(n), 1, size) for n, size in enumerate(sizes)]}, cores)
    pieces = sorted((int(piece.key), piece.part, piece.parts) for task in tasks for piece in task)
    parts = {number: count for number, _, count in pieces}
    assert pieces == [(n, part, parts[n]) for n in range(len(sizes)) for part in range(parts[n])]
    assert len(tasks) <= cores


def test_a_round_ends_once_half_its_hosts_have_been_gone_a_while():
    watch = TailWatch(hosts=100, started_at=0)
    moments = [(100, 5), (60, 30), (50, 31), (3, 40), (3, 42)]
    assert [watch.is_too_long(busy, now) for busy, now in moments] == [False, False, False, False, True]
    alone = TailWatch(hosts=1, started_at=0)
    assert not any(alone.is_too_long(1, now) for now in range(300))


def test_a_region_is_given_up_if_it_does_not_come_or_falls_silent():
    watch = RegionWatch([2, 3], started_at=0)
    moments = [(1, 5), (2, 21), (2, 50), (2, 52)]
    assert [watch.given_up({2: SlotProgress(reports=n)}, now) for n, now in moments] == [set(), {3}, {3}, {2, 3}]
