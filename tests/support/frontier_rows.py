"""One URL in every stored state, with every outcome and every sort of link."""

from dataclasses import replace

from crawler_lib.frontier.merge.inputs import Reading
from crawler_lib.records.vocabulary import Reason
from crawler_lib.web.discovery import found_url
from crawler_lib.web.status import verdict_for
from crawler_lib.web.transitions import apply_fetch_result


def link(scheme="http", depth=2, via="link", kind="page", url=None, **fields):
    return replace(found_url(url or f"{scheme}://a.test/x", None, depth, via, "http://a.test/from", kind), **fields)


def row(status="queued", reason=None, scheme="http", **fields):
    return replace(link(scheme, found_on=None).entry(), status=status, reason=reason, **fields)


def _verdicts():
    for outcome in (*Reason, "http_403", "http_404", "http_503"):
        try:
            yield verdict_for(outcome)
        except ValueError:  # it is a reason for not queueing a link
            continue


_VERDICTS = [verdict for verdict in _verdicts() if verdict.status != "deleted"]
_COPY = {"read_round": 1, "text_hash": "old", "checked_at": 100.0, "fetched_at": 100.0}
STORED = [row(), row("parsed", **_COPY), row(scheduled_at=200.0, **_COPY), *(row(*one) for one in _VERDICTS)]
_REQUESTED = replace(STORED[2], fetched_at=300.0, fetch_round=2)
OUTCOMES = [
    *((apply_fetch_result(_REQUESTED, verdict, 300.0, tries=1, charged=False), None) for verdict in _VERDICTS[::3]),
    *(
        (replace(_REQUESTED, status="fetched"), Reading(300.0, *verdict_for(outcome), change=0.5))
        for outcome in ("no_text", "meta_refresh", "parser_crash", "pdf_scan")
    ),
]
LINKS = [
    link(depth=3),
    link("https", depth=1),
    link(depth=0, via="seed"),
    link(depth=3, kind="sitemap"),
    link(depth=3, kind="image"),
    link(via="sitemap", modified_at=250.0),
    link("https", via="redirect"),
    link(via="redirect", scheduled_at=260.0),
]
