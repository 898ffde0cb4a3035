import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.corpus.export.masks import mask

ALL = ("email", "phone", "ip")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to Ann.Lee+news@mail.example.org.", "Write to [email]."),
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
    ],
)
def test_what_stays(text):
    assert mask(text, ALL) == text


@given(st.text("ab@.+1 -:"))
def test_an_address_goes_wherever_it_stands(around):
    assert "ann@example.org" not in mask(f"{around} ann@example.org {around}", ALL)
