from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.corpus.export import masks

ALL = ("email", "phone", "ip")


def mask(text, kinds):
    return masks.mask(text, kinds, Counter())


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to Ann.Lee+news@mail.example.org.", "Write to [email]."),
        ("Ask d'arcy@example.org, \\_jo\\_@example.org or zoë@bücher.example.", "Ask [email], [email] or [email]."),
        ("Fax (415) 555 0198, tel.415\u2011555\u20110199", "Fax [phone], tel.[phone]"),
        ("The DNS server is 8.8.4.4, and 81.2.69.160 - - GET /", "The DNS server is [ip], and [ip] - - GET /"),
        ("DC 20500 202-456-1111x23/202-456-1414, +49 30/901820", "DC 20500 [phone]x23/[phone], [phone]"),
        ("Dial +1 202 456 1111 24 hours a day", "Dial [phone] 24 hours a day"),
        ("|https://a.org|jo@example.com|, jo@example.com--he said", "|https://a.org|[email]|, [email]--he said"),
        (
            "For example, 93.184.216.34-93.184.216.99. IP:2a00:1450::200e: refused",
            "For example, [ip]-[ip]. IP:[ip]: refused",
        ),
        ("联系ann@example.cn或", "联系[email]或"),
        ("Call +44 20 7946 0958, (202) 555-0143 or 202-555-0143.", "Call [phone], [phone] or [phone]."),
        ("From 93.184.216.34:80 and 2606:2800:220:1::1946.", "From [ip]:80 and [ip]."),
    ],
)
def test_what_is_masked(text, masked):
    assert (mask(text, ALL), mask(text, ())) == (masked, text)


@pytest.mark.parametrize(
    "text",
    [
        "@ann on 2024-05-17 at 20:15:30",
        "192.168.0.1 and 1.2.3.4.5",
        "ISBN 978-3-16-148410-0",
        "+1 200 000",
        "pkg@1.2.3",
        "#### 49.6.4.18. Stream commit",
        "See section 7.2.1.2, or release 120.0.60.99, or 2.6.32.5",
        "git clone git@example.org:team/repo.git and ssh -q ann@example.org",
        "icon@3x.webp and backup@daily.timer",
        "It lies at +48.8583701, +2.2944813",
        "| 415 555 0198 | 2415 555 0198 |",
    ],
)
def test_what_stays(text):
    assert mask(text, ALL) == text


@given(st.text("ab@.+1 -:"))
def test_an_address_goes_wherever_it_stands(around):
    assert "ann@example.org" not in mask(f"{around} ann@example.org {around}", ALL)


def test_the_replacements_are_counted():
    masks.mask("a@example.org, b@example.org, +44 20 7946 0958", ALL, counts := Counter())
    assert counts == {"email": 2, "phone": 1}
