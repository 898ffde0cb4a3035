"""A second visit to a stored page."""

from dataclasses import replace

import pytest

from tests.support.pages import page
from tests.support.server import Answer, conditional, redirect
from tests.support.slots import assignments, fetch

MONDAY = "Mon, 04 May 2026 10:00:00 GMT"


def visit_twice(site, meanwhile=lambda: None, **history):
    first = fetch([site.url("/a")]).entries[site.url("/a")]
    meanwhile()
    (work,) = assignments([site.url("/a")])
    stored = {"read_round": 1, "text_hash": "old", "sketch": b"old", "final_url": None, "redirects": 0}
    work.entries = [replace(first, status="queued", scheduled_at=1.0, **stored | history)]
    result = fetch([work], max_pages=1)
    return result.entries[site.url("/a")], result.pages[-1]


def test_both_validators_are_sent_and_304_stores_nothing(web):
    site = web.site("a")
    site.routes["/a"] = conditional(page("a"), **{"Last-Modified": MONDAY})
    entry, logged = visit_twice(site)
    assert site.hits[-1].headers["If-Modified-Since"] == MONDAY
    assert (entry.status, entry.text_hash, logged.http_status, logged.source) == ("parsed", "old", 304, "store")
    assert (logged.body, logged.body_hash) == (None, entry.body_hash)


def test_a_new_opt_out_in_robots_needs_the_page_again(web):
    site = web.site("a")
    site.routes["/a"] = conditional(page("a"))
    entry, logged = visit_twice(site, lambda: site.robots("User-agent: *\nContent-Signal: ai-train=no"))
    assert (entry.status, logged.http_status, logged.prior.text_hash) == ("fetched", 200, "old")
    assert logged.signals and site.targets.count("/a") == 3


@pytest.mark.parametrize("answer", [redirect(302, "/b"), Answer(page("a"), headers={"ETag": "x" * 300})])
def test_validators_of_another_url_or_of_no_sane_size_are_not_sent(web, answer):
    site = web.site("a")
    site.routes |= {"/a": answer, "/b": conditional(page("b"))}
    entry, logged = visit_twice(site)
    assert not any("If-None-Match" in hit.headers for hit in site.hits)
    assert (entry.status, logged.source) == ("parsed", "store")


@pytest.mark.parametrize(
    ("answer", "status", "kept"),
    [
        (Answer(status=404), "gone", False),
        (Answer(status=410), "gone", False),
        (Answer(b"%PDF-", headers={"Content-Type": "application/pdf"}), "skipped", False),
        (redirect(301, "http://b.localhost/"), "redirected", False),
        (Answer(status=429, headers={"Retry-After": "3600"}), "queued", True),
        (Answer(status=403), "failed", True),
        (Answer(status=451), "failed", False),
        (Answer(status=304), "failed", True),
    ],
)
def test_only_a_lasting_answer_takes_the_text_away(web, answer, status, kept):
    site = web.site("a")
    site.page("/a")
    entry, _ = visit_twice(site, lambda: site.routes.update({"/a": answer}))
    assert (entry.status, entry.text_hash) == (status, "old" if kept else None)


def test_so_does_a_new_rule_in_robots(web):
    site = web.site("a")
    site.page("/a")
    entry, _ = visit_twice(site, lambda: site.robots("User-agent: *\nDisallow: /"))
    assert (entry.status, entry.read_round, site.targets.count("/a")) == ("blocked", None, 1)


@pytest.mark.parametrize("code", [401, 402, 403])
def test_and_so_does_a_second_refusal_in_a_row(web, code):
    site = web.site("a")
    site.page("/a")
    entry, _ = visit_twice(site, lambda: site.routes.update({"/a": Answer(status=code)}), refusals=1)
    assert (entry.status, entry.text_hash, entry.refusals) == ("failed", None, 2)
    site.page("/a")
    assert visit_twice(site, refusals=1)[0].refusals is None


def test_a_header_that_a_304_hides_is_seen_by_the_fourth_visit(web):
    def opt_out():
        full = Answer(page("a"), headers={"X-Robots-Tag": "noai"})
        site.routes["/a"] = lambda hit: Answer(status=304) if "If-None-Match" in hit.headers else full

    for earlier, expected in ((2, ("parsed", 3)), (3, ("fetched", None))):
        site = web.site("a")
        site.routes["/a"] = conditional(page("a"))
        entry, _ = visit_twice(site, opt_out, not_modified=earlier)
        assert (entry.status, entry.not_modified) == expected
