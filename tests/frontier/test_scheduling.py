"""The scheduler's transformations, with a clock of our own."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import product
from statistics import mean

import pytest

from crawler_lib.frontier.order import host_priority
from crawler_lib.frontier.plan import assignments as plan
from crawler_lib.frontier.plan.demand import Limits
from crawler_lib.frontier.plan.hosts import chosen_hosts, with_refusals
from crawler_lib.frontier.recrawl import SEGMENTS
from crawler_lib.frontier.schedule import updates as schedule
from crawler_lib.frontier.slots import with_slots
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow
from crawler_lib.settings.model import Settings
from crawler_lib.web.change_rate import note_visit
from tests.support.frames import frame_of, tiny_queries
from tests.support.slots import entry

DAY = 86_400.0
NOW = 20_000 * DAY + 1


@pytest.fixture(autouse=True)
def quickly():
    with tiny_queries():
        yield


def url(name, host="a.test", depth=1, **fields):
    return replace(entry(f"http://{host}/{name}", depth), **fields)


def stored(name, age_days=0.0, **fields):
    then = NOW - age_days * DAY
    known = {"status": "parsed", "sketch": b"x", "fetched_at": then, "checked_at": then, "scheduled_at": then}
    return url(name, **known | {"rank": 1.0, "change_rate": 0.01} | fields)


def names(rows):
    return [row.url.rpartition("/")[2] for row in rows]


def planned(entries, limits=Limits(), hosts=(), with_reserve=False, **settings):  # noqa: B008
    settings, counts = Settings(scope="web", **settings), Counter(one.host for one in entries)
    states = {name: Host(name, name, queued=count, due_at=NOW) for name, count in counts.items()}
    hosts = frame_of(Host, [replace(state, **dict(hosts).get(name, {})) for name, state in states.items()])
    chosen = with_refusals(
        chosen_hosts(hosts.withColumn("priority", host_priority(settings, NOW + 60)), hosts, 1, settings, with_reserve),
        hosts,
        None,
        settings,
    )
    rows = plan.assignments(chosen, frame_of(FrontierRow, entries), None, settings, NOW, limits, True).collect()
    return {row.state.host: row for row in rows}


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("best-first", "seed famous obscure unranked"),
        ("breadth-first", "seed unranked obscure famous"),
        ("depth-first", "famous obscure unranked seed"),
    ],
)
def test_a_hosts_urls_go_in_the_chosen_order(order, expected):
    entries = [url("seed", depth=0), url("unranked"), url("obscure", depth=2, rank=0.2), url("famous", depth=3, rank=9)]
    assert names(planned(entries, order=order)["a.test"].entries) == expected.split()


@pytest.mark.parametrize(("order", "first"), [("best-first", "famous"), ("efficiency", "fast"), ("depth-first", "old")])
def test_which_host_gets_the_last_place(order, first):
    hosts = {"famous": {"rank": 100.0}, "fast": {"delay_s": 0.1}, "old": {"due_at": NOW - 60}}
    assert list(planned([url("", host) for host in hosts], hosts=hosts, order=order, hosts_per_slot=1)) == [first]


def test_small_hosts_get_a_reserve_and_long_queues_no_more_urls_than_the_slot_has_time_for():
    small = [url("", f"h{number}.test") for number in range(30)]
    assert sorted(row.place for row in planned(small, with_reserve=True, hosts_per_slot=2).values()) == [*range(1, 21)]
    long = [url(number, host) for host in ("a.test", "b.test") for number in range(3000)]
    rows = planned(long + small, with_reserve=True, hosts_per_slot=2, round_s=20, delay_s=0, network="127.0.0.0/8")
    assert {host: len(row.entries) for host, row in rows.items()} == {"a.test": 2500, "b.test": 2500}


def test_a_budget_is_the_lesser_of_capacity_and_demand():
    hosts = {"slow": {"delay_s": 100.0}, "ill": {"failures": 7}, "well": {}, "dull": {}}
    entries = [url(n, host, rank=1.0 if host == "dull" else 10.0 + n) for host in hosts for n in range(5)]
    rows = planned(entries, Limits(urls=11), hosts)
    assert {host: (row.state.capacity, row.state.demand, len(row.entries)) for host, row in rows.items()} == {
        "slow": (3, 5, 3),
        "ill": (3, 5, 3),
        "well": (300, 5, 5),
        "dull": (300, 0, 0),
    }


def test_revisits_go_by_rank_squared_frequency_and_age_and_new_urls_keep_their_share():
    def due(name, age_days=1, **fields):
        return stored(name, age_days, **{"status": "queued", "scheduled_at": NOW} | fields)

    entries = [due("ranked", rank=3.0), due("lively", change_rate=0.05), due("aged", 4), due("plain")]
    entries += [
        due("starving", rank=0.0, change_rate=0.0, scheduled_at=NOW - 8 * DAY),
        url("new"),
        url("new2", depth=2),
    ]
    in_line = names(planned(entries, recrawl_days=7)["a.test"].entries)
    assert in_line == "new starving ranked lively new2 aged plain".split()
    assert names(planned(entries, Limits(urls=4), recrawl_days=7)["a.test"].entries) == in_line[:4]
    assert "new" not in names(planned(entries, Limits(new_urls=0), recrawl_days=7)["a.test"].entries)


def test_at_the_page_target_even_a_host_with_one_place_gets_its_revisit():
    entries = [url("new"), stored("again", status="queued")]
    assert names(planned(entries, Limits(new_urls=0), {"a.test": {"delay_s": 999.0}})["a.test"].entries) == ["again"]


def scheduled(entries, now=NOW, **settings):
    rows = schedule.untouched(frame_of(FrontierRow, entries))
    rows = schedule.with_revisits(rows, Settings(**{"recrawl_days": 12} | settings), now).collect()
    return dict(zip(names(rows), rows, strict=True))


def test_layers_and_when_each_is_due():
    entries = [stored(f"plain{number}") for number in range(93)]
    entries += [stored("news", rank=9.0, change_rate=5.0), stored("blog", rank=3.0, change_rate=0.3)]
    entries += [stored("monument", rank=50.0), stored("launch", rank=20.0, change_rate=None, scheduled_at=None)]
    entries += [stored("copy", rank=9.0, change_rate=5.0, duplicate=True), stored("gone", status="gone", sketch=None)]
    entries += [stored("map", kind="sitemap"), stored("touched", 0.001, modified_at=NOW)]
    entries += [url("file", status="skipped", checked_at=0.0), url("cut", status="skipped", kind="feed")]
    rows = scheduled(entries, realtime_share=0.015, daily_share=0.02)
    fast = {name: row.layer for name, row in rows.items() if row.layer != "base"}
    assert fast == {"news": "realtime", "launch": "realtime", "monument": "daily", "blog": "daily", "map": "daily"}
    assert Counter(row.period_days for row in rows.values() if row.layer == "base").keys() == {2, 4, 8, 12}
    days = {name: (row.due_epoch_s - NOW) / DAY for name, row in rows.items() if row.due_epoch_s}
    assert max(days["news"], days["launch"], days["touched"]) <= 300 / DAY < days["blog"] <= 1
    assert 36 < days["copy"] <= 48 and 36 < days["gone"] <= 48 and not {"file", "cut"} & days.keys()
    slowest = [name for name in days if name.startswith("plain") and rows[name].period_days == 12]
    assert {round(days[name]) for name in slowest} == set(range(1, SEGMENTS + 1))


def test_one_segment_is_active_at_a_time_and_a_missed_turn_is_made_up_for():
    entries = [stored(number) for number in range(120)]
    for days in (1, 3, 12):
        rows = scheduled(entries, NOW + days * DAY, daily_share=0).values()
        assert {row.key_lo % SEGMENTS for row in rows if row.status == "queued"} == {
            (20_000 + day) % SEGMENTS for day in range(1, days + 1)
        }


def test_the_change_frequency_nears_the_true_one_and_small_changes_count_less():
    chance, rates = random.Random(1), {"slow": 0.2, "fast": 1.5, "slight": 1.5}
    found = {}
    for name, rate in rates.items():
        rows = [stored(f"{name}/{number}", change_rate=None) for number in range(40)]
        for day, row in product(range(1, 16), rows):
            row.fetched_at = NOW + day * DAY
            has_changed = chance.random() > math.exp(-rate)
            note_visit(row, (0.02 if name == "slight" else 0.5) if has_changed else 0.0)
        found[name] = mean(row.change_rate for row in rows)
    assert all(math.isclose(found[name], rates[name], rel_tol=0.25) for name in ("slow", "fast"))
    assert found["slight"] < found["fast"] / 5


def test_a_full_frontier_loses_its_worst_never_fetched_urls():
    entries = [url(number, rank=1.0 + number) for number in range(20)]
    entries += [url("seed", depth=0), url("deep", depth=9), stored("again", status="queued", rank=0.0)]
    rows = schedule.with_evictions(schedule.untouched(frame_of(FrontierRow, entries)), excess=2, most_queued=20)
    assert set(names(rows.where("status = 'deleted'").collect())) == {"deep", "0", "1", "2"}


def test_a_domain_goes_whole_to_its_region():
    regions = {"a": {"suffixes": "de", "slots": 2}, "b": {"domains": "x.de", "networks": "10.0.0.0/8,fc00::/7"}}
    known = [
        ("y.de", "10.0.0.1"),
        ("x.de", None),
        ("z.test", None),
        ("www.z.test", "fc00::1"),
        ("code.test", "9.9.9.9"),
    ]
    hosts = frame_of(Host, [Host(host, host.removeprefix("www."), address) for host, address in known])
    slots = dict(with_slots(hosts, hosts, 1, Settings(regions=regions).regions).select("host", "slot").collect())
    assert slots.pop("y.de") in (1, 2) and slots == {"x.de": 3, "z.test": 3, "www.z.test": 3, "code.test": 0}
