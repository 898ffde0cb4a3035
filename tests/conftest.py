import os

import pytest
from hypothesis import settings

from crawler_lib.tables.java import find_java
from tests.support.frames import tiny_queries
from tests.support.server import Web, closed_port

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")

# A developer's own settings and keys must not reach the tests, and nothing may look beyond this machine.
for name in [name for name in os.environ if name.startswith(("LAKECRAWL_", "AWS_", "AIRFLOW"))]:
    if name not in ("LAKECRAWL_JARS", "LAKECRAWL_MAVEN_MIRROR"):
        del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{closed_port()}",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "localhost",
}


find_java()  # which may set JAVA_HOME, for the tests that run spark-submit


@pytest.fixture
def web():
    with Web() as running:
        yield running


@pytest.fixture
def on_spark(monkeypatch):
    """The paths of a large crawl: Spark's Delta does all the reading and merging, and no join is a broadcast."""
    monkeypatch.setattr("crawler_lib.tables.lake.SMALL_BYTES", 0)
    monkeypatch.setattr("crawler_lib.tables.columns.MAX_BROADCAST_ROWS", -1)
    monkeypatch.setattr("crawler_lib.tables.merges.MAX_BROADCAST_KEYS", -1)
    monkeypatch.setattr("crawler_lib.tables.merges.MAX_BROADCAST_BYTES", -1)
    with tiny_queries():  # which also turns off Spark's own broadcasts
        yield
