"""The tests that start real servers and drivers, or that take minutes. They share one Spark session."""

import os
import uuid

import pytest

from crawler_lib.storage.roots import open_store
from crawler_lib.tables.session import get_session
from tests.support.processes import end
from tests.support.seaweed import BUCKET, KEYS, Seaweed


@pytest.fixture
def processes():
    started = []
    yield started
    for process in started:
        end(process)


@pytest.fixture(scope="session")
def s3_address(tmp_path_factory):
    """First of all, since Spark's JVM takes its keys and its jars when it starts."""
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    os.environ |= {
        "AWS_ENDPOINT_URL": server.url,
        "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
        "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
    }
    return server


@pytest.fixture(scope="session")
def seaweed(s3_address):
    try:
        s3_address.start()
        yield s3_address
    finally:
        s3_address.stop()


@pytest.fixture(scope="session", autouse=True)
def spark(s3_address):
    """A session that can read S3, whichever test comes first."""
    return get_session(open_store(f"s3://{BUCKET}"))


@pytest.fixture
def s3_root(seaweed):
    return f"s3://{BUCKET}/{uuid.uuid4().hex}/a crawl"
