import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.web.robots import MAX_BYTES, Robots

CASES = json.loads((Path(__file__).parents[1] / "data" / "robots.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_known_cases_also_from_the_stored_copy(case):
    robots = Robots.from_bytes(case["robots"].encode("utf-8", "surrogateescape"))
    assert robots.allows(case["path"]) == Robots(str(robots)).allows(case["path"]) == case["allowed"]


@pytest.mark.parametrize(("value", "seconds"), [("2.5", 2.5), ("10s", 10), ("0,5", 0.5), ("soon", 0), ("-3", 0)])
def test_crawl_delay(value, seconds):
    assert (
        Robots(f"User-agent: other\nAllow: /\nCrawl-delay: 99\nUser-agent: *\nCrawl-delay: {value}").crawl_delay_s
        == seconds
    )


def test_a_crawl_delay_belongs_to_the_agents_above_it():
    assert Robots("User-agent: slowbot\nCrawl-delay: 99\nUser-agent: *\nDisallow: /x").crawl_delay_s == 0


def test_a_line_that_the_size_limit_cuts_is_dropped():
    start = b"User-agent: *\nDisallow: /a\n"
    body = (start + b"#" * (MAX_BYTES - len(start) - 11) + b"\nAllow: /ab/only-this")[:MAX_BYTES]
    assert body.endswith(b"Allow: /ab")
    assert not Robots.from_bytes(body).allows("/ab")


def test_many_wildcards_do_not_backtrack():
    assert Robots("User-agent: *\nDisallow: /" + "*a" * 200 + "*b$").allows("/" + "a" * 2000)


@given(st.text("ab/*", max_size=6), st.booleans(), st.text("ab/", max_size=8))
def test_matching_agrees_with_a_regular_expression(pattern, anchored, path):
    end = "$" if anchored else ""
    matches = re.match("/" + pattern.replace("*", ".*") + end, "/" + path)
    assert Robots(f"User-agent: *\nDisallow: /{pattern}{end}").allows("/" + path) == (matches is None)


@given(st.binary())
def test_any_bytes_before_a_group_leave_it_standing(noise):
    assert not Robots.from_bytes(b"#" + noise + b"\nUser-agent: lakecrawl\nDisallow: /x").allows("/x")
