import os

import pytest
from hypothesis import settings

from tests.support.server import Web

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")

# A developer's own settings must not reach the tests.
for name in [name for name in os.environ if name.startswith("LAKECRAWL_")]:
    if name not in ("LAKECRAWL_JARS", "LAKECRAWL_MAVEN_MIRROR"):
        del os.environ[name]


@pytest.fixture
def web():
    with Web() as running:
        yield running
