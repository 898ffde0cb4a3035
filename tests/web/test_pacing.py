import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.web import pacing

NOW = 1_700_000_000  # Tue, 14 Nov 2023 22:13:20 GMT


def test_backoff_doubles_and_then_parks_for_up_to_a_day():
    assert [pacing.host_wait_s(n) for n in (0, 1, 2, 3, 4, 5, 6, 14, 9999)] == [0, 1, 2, 4, 8, 300, 600, 86400, 86400]


@pytest.mark.parametrize(
    ("value", "date", "seconds"),
    [
        ("120", None, 120),
        ("Tue, 14 Nov 2023 22:14:20 GMT", None, 60),
        ("Tue, 14 Nov 2023 21:14:20 GMT", "Tue, 14 Nov 2023 21:13:20 GMT", 60),
        ("Tue, 14 Nov 2023 21:14:20 GMT", None, 0),
        ("9" * 400, None, pacing.LONGEST_WAIT_S),
        ("1m0s", None, 0),
        ("-5", None, 0),
    ],
)
def test_retry_after(value, date, seconds):
    assert pacing.retry_after_s(value, NOW, date) == seconds


@given(st.text())
def test_any_retry_after_gives_a_sane_wait(value):
    assert 0 <= pacing.retry_after_s(value, NOW, value) <= pacing.LONGEST_WAIT_S


def test_the_delay_grows_when_a_host_slows_and_shrinks_when_it_recovers():
    latency, delays = None, []
    for sample in (0.1, 4, 4, 0.1, 0.1, 0.1, 0.1):
        latency = pacing.smoothed_latency_s(latency, sample)
        delays.append(pacing.delay_s(1, 0, latency))
    assert delays[0] == delays[-1] == 1
    assert delays[0] < delays[1] < delays[2] > delays[3] > delays[4]
