"""What the estimator learns, on generated webs."""

import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.focus.clues import Parent, features_of
from crawler_lib.focus.estimator import Candidate, Estimator, Example
from crawler_lib.focus.lesson import EACH_ROUND_UP_TO, Lesson, is_due, save_lesson
from crawler_lib.reports.estimate import FEATURES
from crawler_lib.storage.roots import open_store
from tests.focus.graphs import topical, wanted_share, with_hubs

UNTAUGHT = Estimator.learn([])


def candidate(path, *parents):
    return Candidate(f"http://a.test/{path}", "a.test", "a.test", "link", list(parents))


@pytest.mark.parametrize(("make", "gain"), [(topical, 3), (with_hubs, 2)])
def test_it_beats_breadth_first(make, gain):
    graph = make(1)
    seeds = random.Random(1).sample(sorted(graph), 20)
    assert wanted_share(graph, seeds, 600, True) > gain * wanted_share(graph, seeds, 600, False)


def test_it_starts_from_the_parents():
    urls = [candidate("x", Parent("http://a.test/", "x", is_wanted)) for is_wanted in (True, False)]
    of_wanted, of_other = UNTAUGHT.estimate(urls)
    assert of_wanted.wanted > 3 * of_other.wanted


def test_a_stored_estimator_names_what_it_has_learned(tmp_path):
    examples = [
        Example(
            f"http://a.test/{number}", "a.test", "a.test", "link", [Parent("http://a.test/", anchor, False)], wanted
        )
        for number in range(20)
        for anchor, wanted in (("Bees and wasps", True), ("Cars and vans", False))
    ]
    Estimator.learn(examples).save(open_store(tmp_path), "model.npz")
    urls = [candidate("x", Parent("http://a.test/", anchor, False)) for anchor in ("BEES", "vans")]
    bees, vans = Estimator.load(open_store(tmp_path), "model.npz").estimate(urls)
    assert bees.wanted > 0.7 > 0.3 > vans.wanted
    assert max(bees.reasons, key=lambda one: one.effect).feature == "anchor bees"


@given(st.text(), st.lists(st.tuples(st.text(), st.booleans()), max_size=40))
def test_any_url_gets_a_chance_and_reasons_that_can_be_told(path, links):
    one = candidate(path, *(Parent(f"http://b.test/{anchor}", anchor, wanted) for anchor, wanted in links))
    (estimate,) = UNTAUGHT.estimate([one])
    assert 0 < estimate.wanted < 1
    assert {name.partition(" ")[0] for name in features_of(one)} - {"always"} <= FEATURES.keys()


def test_a_large_crawl_learns_when_it_has_grown_or_ends(tmp_path):
    def is_due_at(requests, condition="words > 1", kind="crawl", is_at_end=False, number=8):
        last = SimpleNamespace(round=number, kind=kind, totals={"requests": requests})
        return is_due(store, condition, last, is_at_end)

    store, large = open_store(tmp_path), 10 * EACH_ROUND_UP_TO
    save_lesson(store, Lesson("words > 1", [], 7, 1_000, []))
    assert is_due_at(1_001) and not is_due_at(1_000, number=7)
    save_lesson(store, Lesson("words > 1", [], 7, large, []))
    assert not is_due_at(large + 1_000)
    assert is_due_at(2 * large) and is_due_at(large, "words > 2", number=7)
    assert is_due_at(large, kind="reparse") and is_due_at(large + 1, is_at_end=True)
