import pytest

from crawler_lib.rounds.gate.expectations import Measures, judge
from crawler_lib.settings.model import Settings

SOUND = Measures(
    requests=200,
    requests_reported=200,
    pages=150,
    pages_reported=150,
    pages_with_text=150,
    new_texts=150,
    visible=150,
    kept_thousandths=90_000,
)
FAULTS = {
    "keys_present": {"missing_keys": 1},
    "urls_unique": {"repeated_urls": 1},
    "hosts_unique": {"repeated_hosts": 1},
    "one_outcome_per_page": {"pages_without_one_outcome": 1},
    "texts_present": {"missing_texts": 1},
    "requests_add_up": {"requests_reported": 201},
    "pages_add_up": {"pages_reported": 149},
    "queues_add_up": {"impossible_queues": 1},
    "own_network_up": {"outages": 1},
    "error_ratio": {"errors": 61},
    "empty_ratio": {"empty_pages": 46},
    "duplicate_ratio": {"new_texts": 74},
    "kept_share_fall": {"kept_thousandths": 40_000},
}


def failed(measures, **settings):
    return {check.name: check.blocks for check in judge(measures, Settings(**settings)) if not check.passed}


def test_a_sound_round_passes_every_check():
    assert {check.name: check.passed for check in judge(SOUND, Settings())} == dict.fromkeys(FAULTS, True)


@pytest.mark.parametrize("name", FAULTS)
def test_each_expectation_can_fail_alone(name):
    assert failed(SOUND._replace(**FAULTS[name])) == {name: not name.endswith(("_ratio", "_fall"))}


def test_ratios_follow_the_settings_and_spare_small_rounds():
    bad = SOUND._replace(errors=100)
    assert failed(bad, warn_error_ratio=0.5) == failed(bad, warn_min_pages=201) == {}


def test_kept_share_is_compared_with_the_crawls_own():
    low = SOUND._replace(kept_thousandths=15_000, earlier_visible=1000)
    assert failed(low._replace(earlier_kept_thousandths=120_000)) == {}
    assert failed(low._replace(earlier_kept_thousandths=200_000)) == {"kept_share_fall": False}


@pytest.mark.parametrize(
    ("counts", "blocks"),
    [({"crashed_pages": 1}, False), ({"crashed_pages": 150}, True), ({"crashed_requests": 400}, True)],
)
def test_a_crash_warns_and_a_round_of_them_blocks(counts, blocks):
    assert failed(SOUND._replace(**counts)) == {"crash_ratio": blocks}
