"""The status that each outcome gives."""

import re

import pytest

from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.status import Event, verdict_for
from tests.support.crawls import PROJECT

ONLY_OF_LINKS = (
    "nofollow url_too_long repeating_path too_many_parameters too_many_links too_many_subdomains host_queue_full"
    " action_link"
)


def test_each_reason_gives_the_status_that_the_docs_say():
    docs = (PROJECT / "docs" / "tables.md").read_text()
    for reason in set(Reason) - {*ONLY_OF_LINKS.split(), Reason.FRONTIER_FULL, Reason.OUTDATED}:
        status = verdict_for(reason, last_try=True).status
        assert re.search(rf"^\| `{status}` \|.*`{reason}`", docs, re.MULTILINE), reason


@pytest.mark.parametrize(
    ("outcome", "options", "verdict"),
    [
        (Event.PARSED, {}, ("parsed", None)),
        ("http_503", {}, ("queued", "http_503")),
        ("http_503", {"last_try": True}, ("failed", "http_503")),
        ("http_503", {"last_try": True, "guessed": True}, ("skipped", "http_503")),
        ("http_404", {"last_try": True, "guessed": True}, ("gone", "http_404")),
    ],
)
def test_tries_and_guesses(outcome, options, verdict):
    assert verdict_for(outcome, **options) == verdict


def test_no_other_module_gives_a_url_a_status():
    gives = re.compile(r"Verdict\(Status|status ?= ?Status\.|F\.lit\(Status\.")
    assert [path.name for path in (PROJECT / "crawler_lib").rglob("*.py") if gives.search(path.read_text())] == [
        "status.py"
    ]
