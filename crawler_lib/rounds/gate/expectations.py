"""What is expected of every round. A broken invariant blocks it, and a bad ratio only warns.

They judge one row of counts in pandas. On Spark each would be a query, and cost a second to plan.
"""

import os
import threading
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from crawler_lib.records.rounds import Check
from crawler_lib.records.vocabulary import OWN_NETWORK
from crawler_lib.settings.model import Settings

os.environ["GX_ANALYTICS_ENABLED"] = "false"

LEAST_CRASHES_TO_BLOCK = 20
MOST_CRASH_RATIO = 0.5
USUAL_KEPT_SHARE = 0.5  # of pages on the web. It stands in for the crawl's own until that has enough pages.


class Measures(NamedTuple):
    """Counts over a round's staged output. The first group counts faults."""

    missing_keys: int = 0
    repeated_urls: int = 0
    repeated_hosts: int = 0
    pages_without_one_outcome: int = 0
    missing_texts: int = 0
    impossible_queues: int = 0
    outages: int = 0

    requests: int = 0
    requests_reported: int = 0  # by the fetch tasks
    pages: int = 0
    pages_reported: int = 0  # by the parse tasks
    errors: int = 0
    crashed_requests: int = 0  # whose reply crashed the fetcher's own reading
    crashed_pages: int = 0
    empty_pages: int = 0
    pages_with_text: int = 0
    new_texts: int = 0
    visible: int = 0  # pages with any visible text
    kept_thousandths: int = 0  # the sum of their `kept_share`
    earlier_visible: int = 0  # the same two, of the rounds before
    earlier_kept_thousandths: int = 0


class _Limit(NamedTuple):
    name: str
    observed: float
    most: float = 0
    blocks: bool = True


def judge(measures: Measures, settings: Settings) -> list[Check]:
    import great_expectations as gx
    import pandas as pd
    from great_expectations.expectations.core.expect_column_max_to_be_between import ExpectColumnMaxToBeBetween
    from great_expectations.expectations.metadata_types import FailureSeverity

    limits = [*_invariants(measures), *_crashes(measures), *_ratios(measures, settings)]
    limits += _kept_share_fall(measures, settings)
    batch = _batches().get_batch({"dataframe": pd.DataFrame([{limit.name: limit.observed for limit in limits}])})
    expectations = [
        ExpectColumnMaxToBeBetween(
            column=limit.name,
            max_value=limit.most,
            severity=FailureSeverity.CRITICAL if limit.blocks else FailureSeverity.WARNING,
        )
        for limit in limits
    ]
    results = batch.validate(gx.ExpectationSuite("round", expectations), result_format="BOOLEAN_ONLY").results
    passed = {result.expectation_config.kwargs["column"]: bool(result.success) for result in results}
    return [Check(one.name, one.blocks, passed[one.name], float(one.observed), float(one.most)) for one in limits]


@cache
def load_early() -> None:
    """Import Great Expectations in the background. That takes seconds, and the driver is idle during a fetch."""
    threading.Thread(target=import_module, args=["great_expectations"]).start()


def _invariants(it: Measures) -> list[_Limit]:
    return [
        _Limit("keys_present", it.missing_keys),
        _Limit("urls_unique", it.repeated_urls),
        _Limit("hosts_unique", it.repeated_hosts),
        _Limit("one_outcome_per_page", it.pages_without_one_outcome),
        _Limit("texts_present", it.missing_texts),
        _Limit("requests_add_up", abs(it.requests - it.requests_reported)),
        _Limit("pages_add_up", abs(it.pages - it.pages_reported)),
        _Limit("queues_add_up", it.impossible_queues),
        _Limit(OWN_NETWORK, it.outages),
    ]


def _crashes(it: Measures) -> list[_Limit]:
    """Any crash warns. Many, on most of a round's pages, are a fault of the reader and not of a page."""
    crashes = it.crashed_requests + it.crashed_pages
    if not crashes:
        return []
    ratio = crashes / max(it.pages + it.crashed_requests, crashes)
    blocks = crashes >= LEAST_CRASHES_TO_BLOCK and ratio > MOST_CRASH_RATIO
    return [_Limit("crash_ratio", ratio, MOST_CRASH_RATIO if blocks else 0, blocks)]


def _ratios(it: Measures, settings: Settings) -> list[_Limit]:
    shares = (
        ("error_ratio", it.errors, it.requests, settings.warn_error_ratio),
        ("empty_ratio", it.empty_pages, it.pages, settings.warn_empty_ratio),
        ("duplicate_ratio", it.pages_with_text - it.new_texts, it.pages_with_text, settings.warn_duplicate_ratio),
    )
    return [
        _Limit(name, part / whole, most, blocks=False)
        for name, part, whole, most in shares
        if whole >= settings.warn_min_pages
    ]


def _kept_share_fall(it: Measures, settings: Settings) -> list[_Limit]:
    """How far the round's mean `kept_share` is below that of the rounds before it, as a share of theirs."""
    if it.visible < settings.warn_min_pages:
        return []
    has_history = it.earlier_visible >= settings.warn_min_pages and it.earlier_kept_thousandths > 0
    before = it.earlier_kept_thousandths / it.earlier_visible if has_history else 1000 * USUAL_KEPT_SHARE
    fall = max(1 - it.kept_thousandths / it.visible / before, 0)
    return [_Limit("kept_share_fall", fall, settings.warn_kept_share_fall, blocks=False)]


@cache
def _batches() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("lakecrawl")
    return source.add_dataframe_asset("measures").add_batch_definition_whole_dataframe("round")
