from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import Document
from crawler_lib.web.parameters import ParameterLearner
from tests.support.slots import entry

SITE = "http://a.test"


def learner_after(pages, state=None):
    """`pages` are a path, a text and links."""
    learner = ParameterLearner(state or Host("a.test", "a.test"), 50)
    for path, text, links in pages:
        document = Document(0, 0, SITE + path, "a.test", 1, 0, 0, "parsed", text_hash=text)
        document.links = [(SITE + link, "", False, None, None) for link in links]
        learner.observe(SITE + path, document)
    return learner


def skipped(learner, path):
    return {learner.stands_for(entry(f"{SITE}{path}{n}", 1)) for n in range(100, 120)} - {None}


def copies(names, values=range(3)):
    return [
        (f"/r/tree/{name}{query}", name, [f"/r/log/{query}"])
        for name in names
        for query in ("", *(f"?id={n}" for n in values))
    ]


def test_a_parameter_is_ignored_only_at_paths_where_it_was_tried():
    learner = learner_after(copies("abc"))
    assert skipped(learner, "/r/tree/a?page=2&id=") == {f"{SITE}/r/tree/a?page=2"}
    assert not skipped(learner, "/r/tree/d?id=") and not skipped(learner, "/r/tree/a?page=")


def test_one_text_under_many_values_proves_nothing():
    assert not skipped(learner_after(copies("a", range(40))), "/r/tree/a?id=")


def test_a_pager_with_one_text_and_other_links_matters():
    lists = [(f"/list/{name}?page={n}", name, [f"/item?n={name}{n}"]) for name in "abcdef" for n in range(6)]
    assert not skipped(learner_after(lists), "/list/a?page=")


def test_a_difference_unlearns_it():
    learner = learner_after([*copies("abcdef"), ("/r/tree/a?id=9", "older", [])])
    assert not skipped(learner, "/r/tree/a?id=") and skipped(learner, "/r/tree/b?id=")


def test_the_evidence_outlasts_the_round():
    learner_after(copies("abc"), state := Host("a.test", "a.test"))
    assert skipped(learner_after(copies("d", [1]), state), "/r/tree/d?id=")


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from(["id", "h"]), st.integers(0, 30)), unique=True))
def test_nothing_is_skipped_where_every_url_has_its_own_text(urls):
    learner = learner_after([(f"/{file}?{name}={n}", f"{file}{name}{n}", []) for file, name, n in urls])
    assert not any(skipped(learner, f"/{file}?{name}=") for file, name, _ in urls)
