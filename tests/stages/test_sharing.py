"""How the driver shares work out, and when it ends a round early."""

from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.stages.fetch import TailWatch, share_out
from crawler_lib.stages.parse import split
from crawler_lib.storage.parquet import DataFile


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=9), st.integers(0, 10**6))
def test_the_slots_shares_add_up_to_the_page_target(hosts, pages_left):
    plan = {"seconds": 1, "slots": [{"slot": n, "hosts": count, "files": []} for n, count in enumerate(hosts)]}
    assert sum(terms.max_pages for _, _, terms in share_out(plan, 1, pages_left)) == pages_left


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
