"""When the driver ends a round early."""

from crawler_lib.fetcher.monitors import LongTailMonitor, RegionMonitor
from crawler_lib.storage.spool import SlotProgress


def test_a_round_ends_once_half_its_hosts_have_been_gone_a_while():
    watch = LongTailMonitor(hosts=100, started_at=0)
    moments = [(100, 5), (60, 30), (50, 31), (3, 40), (3, 42)]
    assert [watch.is_too_long(busy, now) for busy, now in moments] == [False, False, False, False, True]
    alone = LongTailMonitor(hosts=1, started_at=0)
    assert not any(alone.is_too_long(1, now) for now in range(300))


def test_a_region_is_given_up_if_it_does_not_come_or_falls_silent():
    watch = RegionMonitor([2, 3], started_at=0)
    moments = [(1, 5), (2, 21), (2, 50), (2, 52)]
    assert [watch.given_up({2: SlotProgress(reports=n)}, now) for n, now in moments] == [set(), {3}, {3}, {2, 3}]
