"""The tests in this folder share one Spark session, which the first crawl starts."""

import pytest

from crawler_lib.tables import lake


@pytest.fixture
def on_spark(monkeypatch):
    """Treats every table as large, so that Spark's Delta does all the reading and merging."""
    monkeypatch.setattr(lake, "SMALL_BYTES", 0)
