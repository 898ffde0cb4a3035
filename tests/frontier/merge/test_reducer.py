"""The frontier's rules, with no Spark."""

from collections import Counter
from copy import deepcopy
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_lib.frontier.merge.counts import MergeCounts
from crawler_lib.frontier.merge.inputs import Domain, HostEvent, HostInput, MergeContext, Reading, SeedUrl, UrlInput
from crawler_lib.frontier.merge.reducer import update_domain
from crawler_lib.frontier.merge.urls import update_url
from crawler_lib.records.hosts import FileRequest, Host, RobotsCopy, Yield
from crawler_lib.records.rows import Removal
from crawler_lib.records.vocabulary import Status
from crawler_lib.records.work import Outcome, Snapshot, StagedUrl
from crawler_lib.settings.model import Settings
from tests.support.frontier_rows import LINKS, OUTCOMES, STORED, link, row

NOW = 1_000.0
SEEDED = Host("a.test", "a.test", seeded=True)


def reduced(*hosts, domain=None, settings=None, **circumstances):
    counts = MergeCounts()
    context = MergeContext(Settings(**settings or {}), 2, NOW, **circumstances)
    rows = list(update_domain(domain or Domain("a.test", 1, 1, 1), hosts, context, counts))
    return *([one for one in rows if type(one) is kind] for kind in (StagedUrl, Host, Removal)), counts


def linking(*links, stored=SEEDED, **fields):
    return HostInput(links[0].host, stored, urls=[UrlInput(links=[one]) for one in links], **fields)


@pytest.mark.parametrize("stored", STORED, ids=lambda one: f"{one.status}-{one.reason}")
def test_every_stored_state_against_every_outcome_and_link(stored):
    for (outcome, reading), one in product([(None, None), *OUTCOMES], [None, *LINKS]):
        url = UrlInput(stored, [Outcome(1, outcome)] * bool(outcome), [reading] * bool(reading), [one] * bool(one))
        before = deepcopy(url)
        is_queued = stored.status == "queued"
        state = replace(SEEDED, known=1, queued=int(is_queued), revisits=int(is_queued and stored.is_revisit))
        urls, hosts, removals, counts = reduced(HostInput("a.test", state, urls=[url]))
        assert url == before
        if not urls:
            assert outcome is None and not hosts and not any(counts.statuses.values())
            continue
        (new,), (host,) = urls, hosts
        assert new.key == stored.key and new.old_status == stored.status and new.depth <= stored.depth
        assert new.status != "fetched" and counts.new_urls == 0
        assert (host.known, host.queued) == (1, new.status == "queued")
        assert (host.due_at is not None) == (new.status == "queued")
        assert sum(count for name, count in counts.statuses.items() if name != "revisits") == 0
        assert len(removals) == (stored.read_round is not None and new.read_round is None)
        is_https_twin = one and (one.found_via, one.scheme) == ("redirect", "https") and new.scheme == "https"
        if outcome is None and not is_https_twin:
            assert (new.text_hash, new.read_round, new.attempts) == (
                stored.text_hash,
                stored.read_round,
                stored.attempts,
            )
            assert update_url(UrlInput(new, links=[one])) is None  # the same link again changes nothing
        if outcome and one is None:
            assert (new.status, new.reason) == (reading or outcome)[1:3] if reading else new.status == outcome.status


def test_an_ordinary_link_revives_only_what_was_skipped_for_where_it_was_found():
    revived = {stored.reason for stored in STORED if update_url(UrlInput(stored, links=[link(depth=3)]))}
    assert revived == {"too_deep", "out_of_scope"}


@pytest.mark.parametrize(
    ("stored", "found", "expected"),
    [
        (row("parsed"), link(depth=1), {"status": "parsed", "depth": 1, "found_on": "http://a.test/from"}),
        (row("skipped", "barren_pattern"), link(depth=0, via="seed"), {"status": "queued", "found_via": "seed"}),
        (row("skipped", "not_html"), link(kind="sitemap"), {"status": "queued", "kind": "sitemap"}),
        (row("parsed", checked_at=5.0), link(modified_at=6.0), {"status": "parsed", "modified_at": 6.0}),
        (row("redirected"), link("https", via="redirect"), {"status": "queued", "url": "https://a.test/x"}),
        (
            row("skipped", "host_page_limit"),
            link(via="redirect", scheduled_at=7.0),
            {"status": "queued", "scheduled_at": 7.0},
        ),
        (row("queued", score=-1.0), link(depth=1), {"depth": 1, "score": -1.0}),
        (row("parsed", checked_at=5.0), link(modified_at=4.0), None),
        (row("redirected", scheme="https"), link("https", via="redirect"), None),
    ],
)
def test_what_a_link_does_to_a_known_url(stored, found, expected):
    change = update_url(UrlInput(stored, links=[found]))
    assert (change and {name: getattr(change.row, name) for name in expected}) == expected


@given(st.permutations(LINKS))
def test_the_order_of_links_does_not_matter(links):
    for stored in (None, *STORED[::5]):
        assert update_url(UrlInput(stored, links=list(links))) == update_url(UrlInput(stored, links=LINKS))


def test_a_fetched_url_without_its_document_is_left_for_the_gate_and_dropped_by_a_repair():
    host = HostInput("a.test", SEEDED, urls=[UrlInput(row(), [Outcome(1, row("fetched", fetched_at=1.0))])])
    assert [one.status for one in reduced(host)[0]] == ["fetched"] and reduced(host, repair=True)[0] == []


def test_a_parser_that_fails_keeps_the_old_text_until_a_reparse_mends_it():
    stored = row("queued", text_hash="old", read_round=1, body_hash="b")
    outcome = replace(stored, status="fetched", fetched_at=9.0, fetch_round=2)
    failed = update_url(UrlInput(stored, [Outcome(1, outcome)], [Reading(9.0, "failed", "parser_crash")])).row
    assert (failed.status, failed.text_hash, failed.read_round, failed.body_hash) == ("failed", "old", 1, None)
    again = [Reading(1.0, "parsed", text_hash="old", round=1), Reading(9.0, "parsed", text_hash="new", round=2)]
    mended = update_url(UrlInput(failed, readings=again)).row
    assert (mended.status, mended.text_hash, mended.read_round) == ("parsed", "new", 2)


@pytest.mark.parametrize(
    ("scope", "accepted"), [("web", "ab sub other"), ("domain", "ab sub"), ("host", "ab"), ("path", "a")]
)
def test_the_scopes(scope, accepted):
    def taken(name, domain, stored=None):
        links = (link(url=f"http://{name}/{folder}/x") for folder in "ab")
        urls = reduced(linking(*links, stored=stored), domain=domain, settings={"scope": scope})[0]
        return "".join(sorted(one.url[-3] for one in urls))

    own = Domain("a.test", 1, 1, 1)
    found = [taken("a.test", own, replace(SEEDED, folders=["a.test/a"]))]
    found += ["sub"] * bool(taken("sub.a.test", own)) + ["other"] * bool(taken("b.test", Domain("b.test")))
    assert " ".join(found) == accepted


def test_seeds_and_images_pass_any_scope_and_a_seeds_folder_counts_at_once():
    links = [link(url="http://a.test/new/", depth=0, via="seed"), link(url="http://a.test/new/x"), link(kind="image")]
    host = linking(*links, link(url="http://a.test/else/x"), seeds=[SeedUrl(links[0].url, "http://a.test/")])
    urls, (state,), _, counts = reduced(host, settings={"scope": "path"})
    assert (len(urls), state.folders, counts.rejected) == (3, ["a.test/new"], {"out_of_scope": 1})


@given(st.lists(st.integers(1, 9), min_size=1, max_size=30), st.integers(0, 12))
def test_a_full_queue_takes_the_best_links(depths, queued):
    links = [link(url=f"http://a.test/{number}", depth=depth) for number, depth in enumerate(depths)]
    host = linking(*links, stored=replace(SEEDED, known=queued, queued=queued))
    urls, _, _, counts = reduced(host, settings={"max_queued_per_host": 10})
    assert sorted(one.depth for one in urls) == sorted(depths)[: max(10 - queued, 0)]
    assert counts.rejected == +Counter(host_queue_full=len(depths) - len(urls))


def test_a_domain_gets_more_hosts_for_each_that_has_proven_itself():
    hosts = [linking(link(url=f"http://{number}.a.test/"), stored=None) for number in range(20)]
    for proven, allowed in ((1, 3), (2, 7)):
        _, new, _, counts = reduced(*hosts, domain=Domain("a.test", 3, 1, proven), settings={"trap_patience": 1})
        assert (len(new), counts.rejected) == (allowed, {"too_many_subdomains": 20 - allowed})


def test_a_host_takes_its_last_snapshot_its_yields_and_each_file_request_once():
    request = FileRequest("a.test", "a.test", "http://b.test", "http://a.test/robots.txt")
    readings = [Reading(1.0, "parsed", pattern="/p"), Reading(2.0, "parsed", pattern="/p", change=0.5)]
    host = HostInput("a.test", SEEDED, file_requests=[request] * 2, fresh_patterns=["/p"])
    host.snapshots = [Snapshot(step, replace(SEEDED, failures=step), []) for step in (3, 1)]
    host.urls = [UrlInput(readings=readings)]
    (new,) = reduced(host)[1]
    assert (new.failures, new.errands, new.yields, new.due_at) == (3, [request], [Yield("/p", 1, 1)], NOW)


@pytest.mark.parametrize(
    ("event", "circumstances", "expected"),
    [
        (HostEvent.LOST, {"quiet_at": 1_100.0}, {"due_at": 1_105.0, "last_request_at": 1_100.0, "failures": 4}),
        (HostEvent.LOST, {"outage": True}, {"due_at": 1_005.0, "failures": 1}),
        (HostEvent.ABSENT, {"absent_until": 1_300.0}, {"due_at": 1_300.0, "failures": 1}),
        (HostEvent.REFRESHED, {}, {"robots": [RobotsCopy("o", "", NOW)], "due_at": 20.0}),
    ],
)
def test_the_events_of_a_host(event, circumstances, expected):
    stored = replace(SEEDED, queued=1, delay_s=5.0, failures=4, last_error="timeout", next_allowed_at=20.0)
    stored.robots = [RobotsCopy("o", "", 9e9)]
    (new,) = reduced(HostInput("a.test", stored, events=[event]), **circumstances)[1]
    assert {name: getattr(new, name) for name in expected} == expected


def test_an_erasure_leaves_no_path_in_its_host():
    stored = replace(SEEDED, known=1, folders=["a.test/x"], yields=[Yield("/x", 1, 1)], failing_url="http://a.test/x")
    url = UrlInput(row("parsed", read_round=1), [Outcome(0, row(Status.DELETED))])
    _, (new,), removals, _ = reduced(HostInput("a.test", stored, urls=[url]), settings={"scope": "path"}, erasing=True)
    assert "/x" not in repr(new) and (new.known, removals) == (0, [])
