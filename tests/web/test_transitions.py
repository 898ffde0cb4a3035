from dataclasses import replace
from itertools import product

import pytest

from crawler_lib.records.vocabulary import Reason, Status
from crawler_lib.reports.wording import explain
from crawler_lib.web.transitions import apply_fetch_result, judge
from tests.support.slots import entry

OUTCOMES = {
    (200, None): ("fetched", None),
    (203, None): ("fetched", None),
    (204, None): ("skipped", "http_204"),
    (304, None): ("failed", "http_304"),
    (401, None): ("failed", "http_401"),
    (403, None): ("failed", "http_403"),
    (404, None): ("gone", "http_404"),
    (410, None): ("gone", "http_410"),
    (408, None): ("queued", "http_408"),
    (429, None): ("queued", "http_429"),
    (500, None): ("queued", "http_500"),
    (999, None): ("queued", "http_999"),
    (200, "timeout"): ("queued", "timeout"),
    (200, "truncated"): ("queued", "truncated"),
    (200, "not_html"): ("skipped", "not_html"),
    (200, "too_large"): ("skipped", "too_large"),
    (None, "dns_failure"): ("queued", "dns_failure"),
    (None, "unreachable"): ("queued", "unreachable"),
    (None, "connection_failed"): ("queued", "connection_failed"),
    (None, "tls_failure"): ("queued", "tls_failure"),
    (None, "bad_response"): ("queued", "bad_response"),
    (None, "no_such_host"): ("failed", "no_such_host"),
    (None, "bad_certificate"): ("failed", "bad_certificate"),
    (None, "address_not_allowed"): ("blocked", "address_not_allowed"),
}


@pytest.mark.parametrize("outcome", OUTCOMES, ids=str)
def test_every_status_against_every_outcome(outcome):
    for before, attempts, charged in product(Status, range(5), (False, True)):
        old = replace(entry("http://a.test/"), status=before, reason="old", attempts=attempts)
        new = apply_fetch_result(old, judge(*outcome), now=100, tries=1, charged=charged)
        status, reason = OUTCOMES[outcome]
        costs = status == "queued" and reason != "http_429" and not charged
        assert new.attempts == attempts + costs
        assert (new.status, new.reason) == ("failed" if new.attempts == 5 else status, reason)
        assert (new.next_fetch_at is not None) == (new.status == "queued")


def test_a_url_waits_longer_with_each_try():
    waits = [
        apply_fetch_result(entry("http://a.test/"), judge(503, None), 0, tries, tries > 1).next_fetch_at
        for tries in range(1, 6)
    ]
    assert waits == [1, 2, 4, 8, 8]


@pytest.mark.parametrize("reason", [*Reason, "http_503", "http_999"])
def test_every_reason_has_plain_words(reason):
    assert explain(reason).endswith(f" ({reason})")
