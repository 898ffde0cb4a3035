from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler_lib.fetcher.http.messages import FetchError
from crawler_lib.fetcher.http.resolver import Resolver
from tests.support.name_server import NameServer
from tests.support.slots import assignments, fetch


def error_of(resolver, name, timeout_s=5):
    with pytest.raises(FetchError) as caught:
        resolver.addresses(name, timeout_s)
    return caught.value.reason, caught.value.outage


def test_answers_and_missing_names_are_asked_for_once():
    with NameServer({"a.test": "127.0.0.1"}) as server:
        resolver = Resolver((server.address,))
        for _ in range(3):
            assert resolver.addresses("a.test", 5) == ("127.0.0.1",)
            assert error_of(resolver, "gone.test") == ("no_such_host", False)
        assert (server.questions.count("a.test"), server.questions.count("gone.test")) == (1, 1)


def test_localhost_and_addresses_need_no_query():
    with NameServer({}) as server:
        found = [Resolver((server.address,)).addresses(name, 5)[0] for name in ("a.b.localhost", "127.0.0.9", "[::1]")]
        assert (found, server.questions) == (["127.0.0.1", "127.0.0.9", "::1"], [])


def test_concurrent_lookups_are_bounded():
    names = {f"n{number}.test": "127.0.0.1" for number in range(12)}
    with NameServer(names, wait_s=0.1) as server, ThreadPoolExecutor(12) as pool:
        resolver = Resolver((server.address,), max_lookups=3)
        assert set(pool.map(lambda name: resolver.addresses(name, 10), names)) == {("127.0.0.1",)}
        assert 1 < server.most_open <= 3


def test_the_deadline_covers_the_lookup():
    with NameServer({"a.test": "127.0.0.1"}, wait_s=1) as server:
        assert error_of(Resolver((server.address,)), "a.test", timeout_s=0.1) == ("dns_failure", False)


def test_one_failing_name_is_no_outage_but_a_failing_resolver_is():
    with NameServer({"lame.test": None}) as server:
        assert error_of(Resolver((server.address,)), "lame.test") == ("dns_failure", False)
        server.broken = True
        assert error_of(Resolver((server.address,)), "a.test") == ("dns_failure", True)


def test_names_in_a_fetch(web):
    good, inside = web.site("good.test"), web.site("inside.test")
    good.page("/")
    with NameServer({"good.test": "127.0.0.1", "inside.test": "127.0.0.2"}) as server:
        plan = assignments([good.url(), inside.url(), "http://gone.test/"])
        plan += assignments(["http://flicker.test/"], address="127.0.0.1")
        result = fetch(plan, seconds=0.8, name_servers=server.address, network="127.0.0.1/32")
    assert result.verdict(good.url()) == ("fetched", None)
    assert result.verdict(inside.url()) == ("blocked", "address_not_allowed")
    assert result.verdict("http://gone.test/") == ("failed", "no_such_host")
    assert "http://flicker.test/" not in result.entries
    assert result.hosts["flicker.test"].last_error == "dns_failure"
