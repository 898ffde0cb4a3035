"""Whether an RSL licence lets anyone train for free, and which robots.txt lines name one for us."""

import pytest

from crawler_lib.web.robots import Robots
from crawler_lib.web.rsl import PERMITS, license_rules, license_signal

CC = "<standard>https://creativecommons.org/licenses/{}/4.0/</standard>"


def verdict(*licenses):
    terms = "".join(f"<license>{one}</license>" for one in licenses)
    rules = license_rules(f'<rsl xmlns="https://rslstandard.org/rsl"><content url="/">{terms}</content></rsl>'.encode())
    return license_signal("robots.txt", rules, "/a").value


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("<payment/><!-- free --><legal type='warranty'>ownership</legal>", PERMITS),
        (f"<payment>{CC.format('by')}</payment>", PERMITS),
        ("<payment type='attribution'><amount currency='USD'>0.00</amount></payment>", PERMITS),
        ("<permits type='user'>commercial non-commercial</permits>", PERMITS),
        ("<payment><amount currency='USD'>0.015</amount></payment>", "asks for payment"),
        ("<payment><custom>https://a.test/contact</custom></payment>", "asks for payment"),
        ("<payment><standard>https://a.test/rates</standard></payment>", "asks for payment"),
        ("<payment type='free'><amount>5</amount></payment>", "asks for payment"),
        (f"<payment type='attribution'>{CC.format('by-nc')}</payment>", "names a licence that limits its use"),
        (
            "<permits type='usage'>ai-train</permits><permits type='user'>non-commercial</permits>",
            "is only for some users",
        ),
        ("<prohibits type='user'>commercial</prohibits>", "is only for some users"),
        ("<permits type='geo'>US EU</permits>", "is only for some places"),
        ("<prohibits type='geo'>CN</prohibits>", "is only for some places"),
        ("<reporting type='telemetry' profile='https://a.test/p'/>", "asks for reports"),
        ("<embargo>2030</embargo>", "has a term that we do not know"),
    ],
)
def test_terms(terms, expected):
    assert verdict(terms) == expected


def test_one_licence_that_is_free_for_all_is_enough():
    assert verdict("<permits type='user'>education</permits>", "<payment type='attribution'/>") == PERMITS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("User-agent: OtherBot\nLicense: /theirs\nDisallow:\n\nUser-agent: *\nAllow: /", []),
        ("User-agent: *\nAllow: /\n\nUser-agent: OtherBot\nAllow: /\nLicense: /theirs", []),
        ("User-agent: OtherBot\n\nLicense: /theirs", []),
        ("License: /all\nUser-agent: OtherBot\nLicense: /theirs", ["/all"]),
        ("User-agent: OtherBot\nDisallow: /\n\nSitemap: /s\nLicense: /all", ["/all"]),
        ("User-agent: *\nLicense: /any\n\nUser-agent: lakecrawl\nAllow: /", ["/any"]),
        ("License: /all\n\nUser-agent: lakecrawl\nLicense: /ours", ["/ours"]),
    ],
)
def test_another_bots_licence_is_not_ours(text, expected):
    assert Robots(text).licenses == Robots(str(Robots(text))).licenses == expected
