"""Which copy of a site's robots.txt holds for an imported page."""

import pytest

from crawler_lib.importer.terms import HostFiles
from crawler_lib.records.hosts import RobotsCopy
from crawler_lib.records.rows import SiteFile

CLOSED, OPEN, YEAR_S = "user-agent: *\ndisallow: /", "user-agent: *", 365 * 86_400


def copy(year, path="/robots.txt", **values):
    return SiteFile(f"http://a.test{path}", "a.test", "robots", (year - 1970) * YEAR_S, 1, **values)


@pytest.mark.parametrize(
    ("archived", "crawled", "is_allowed"),
    [
        ([copy(2012, rules=CLOSED)], None, False),
        ([copy(2012, rules=CLOSED)], OPEN, True),
        ([copy(2024, rules=CLOSED)], OPEN, False),
        ([copy(2024, rules=OPEN)], CLOSED, False),
        (
            [copy(2020, rules=CLOSED, digest="a"), copy(2021, rules=OPEN, digest="b"), copy(2022, digest="a")],
            None,
            False,
        ),
        (
            [copy(2020, redirect_to="http://a.test/s/robots.txt"), copy(2020, "/s/robots.txt", rules=CLOSED)],
            None,
            False,
        ),
        ([copy(2020, rules=CLOSED), copy(2024, redirect_to="http://b.test/robots.txt"), copy(2025)], None, False),
        ([copy(2020, redirect_to="http://a.test/robots.txt")], None, True),
    ],
)
def test_for_a_page_of_2024(archived, crawled, is_allowed):
    files = HostFiles("a.test", archived, [RobotsCopy("http://a.test", crawled, 0)] if crawled else [])
    assert files.terms_of("http://a.test/page", (2024 - 1970) * YEAR_S).is_allowed == is_allowed
