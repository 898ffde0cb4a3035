"""Addresses that the plan looks up, so that a new host need not leave room for every other slot."""

from crawler_lib.frontier.plan.addresses import with_found_addresses
from crawler_lib.frontier.plan.assignments import assignments
from crawler_lib.frontier.plan.demand import Limits
from crawler_lib.frontier.plan.hosts import chosen_hosts, with_refusals
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow
from crawler_lib.settings.model import Settings
from tests.support.frames import frame_of, tiny_queries


def test_slots_share_an_address_by_the_new_hosts_that_they_have_there():
    names, settings = (
        ("127.0.0.2", "a.localhost", "b.localhost", "10.0.0.1"),
        Settings(scope="web", network="127.0.0.0/8"),
    )
    hosts = frame_of(Host, [Host(name, name, queued=1, due_at=0.0) for name in names])
    with tiny_queries():
        chosen = with_refusals(
            chosen_hosts(hosts.selectExpr("*", "1 as priority"), hosts, 500, settings), hosts, None, settings
        )
        chosen = with_found_addresses(chosen, 500, settings)
        rows = assignments(chosen, frame_of(FrontierRow, []), None, settings, 0, Limits(), False).collect()
    assert {row.state.host: (row.address, row.address_share) for row in rows} == {
        "127.0.0.2": ("127.0.0.2", 1),
        "a.localhost": ("127.0.0.1", 0.5),
        "b.localhost": ("127.0.0.1", 0.5),
        "10.0.0.1": (None, 1),
    }
