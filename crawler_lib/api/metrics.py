"""Every crawl's status, in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crawler_lib.reports.status import STATES, CrawlStatus

_PLAIN = {
    "pages": (CounterMetricFamily, "pages", "Pages stored"),
    "requests": (CounterMetricFamily, "requests", "Requests of the finished rounds"),
    "rounds": (CounterMetricFamily, "rounds", "Finished rounds"),
    "texts": (GaugeMetricFamily, "texts", "Distinct texts"),
    "text_bytes": (GaugeMetricFamily, "text_bytes", "Size of the table of texts"),
    "pages_per_s": (GaugeMetricFamily, "pages_per_second", "The present rate of fetching"),
    "hosts": (GaugeMetricFamily, "busy_hosts", "Hosts that are being fetched from"),
}


def render_metrics(statuses: Mapping[str, CrawlStatus], unreadable: Iterable[str]) -> bytes:
    return generate_latest(_Crawls(statuses, unreadable))


class _Crawls(Collector):
    def __init__(self, statuses: Mapping[str, CrawlStatus], unreadable: Iterable[str]) -> None:
        self._statuses, self._unreadable = statuses, unreadable

    def collect(self) -> Iterator[Metric]:
        plain = {
            field: kind(f"lakecrawl_{name}", words, labels=["crawl"]) for field, (kind, name, words) in _PLAIN.items()
        }
        states = GaugeMetricFamily("lakecrawl_state", "1 for the crawl's state", labels=["crawl", "state"])
        urls = GaugeMetricFamily("lakecrawl_urls", "Known URLs", labels=["crawl", "status"])
        checks = GaugeMetricFamily("lakecrawl_check_failed", "1 if the last round failed it", labels=["crawl", "check"])
        answers = CounterMetricFamily("lakecrawl_answers", "Answers by HTTP status", labels=["crawl", "code"])
        progress = GaugeMetricFamily(
            "lakecrawl_last_progress_timestamp_seconds",
            "When a page was last stored, or a step ended",
            labels=["crawl"],
        )
        for crawl, status in self._statuses.items():
            for code, count in status.answers.items():
                answers.add_metric([crawl, code], count)
            if status.last_progress_at:
                progress.add_metric([crawl], datetime.fromisoformat(status.last_progress_at).timestamp())
            for field, family in plain.items():
                family.add_metric([crawl], getattr(status, field))
            for state in (*STATES, "scheduled"):
                states.add_metric([crawl, state], int(status.state == state))
            for name, count in status.urls.items():
                urls.add_metric([crawl, name], count)
            for check in status.checks:
                checks.add_metric([crawl, check["name"]], int(not check["passed"]))
        unreadable = GaugeMetricFamily("lakecrawl_unreadable", "1 if it is damaged or too new", labels=["crawl"])
        for crawl in self._unreadable:
            unreadable.add_metric([crawl], 1)
        yield from (*plain.values(), states, urls, checks, answers, progress, unreadable)
