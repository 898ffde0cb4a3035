"""`lakecrawl serve` in a process of its own."""

import contextlib
import os
import re

import requests

from tests.support.crawls import BIN, wait_until
from tests.support.processes import running


class Client:
    def __init__(self, url, process):
        self.url, self.process = url, process

    def __call__(self, method, path, **options):
        return requests.request(method, self.url + path, timeout=90, **options)

    def status(self, crawl_id):
        return self("GET", f"/api/v1/crawls/{crawl_id}/status").json()


@contextlib.contextmanager
def serving(base, log, *flags, **environment):
    log.write_text("")
    command = [BIN / "lakecrawl", "serve", base, "--port", 0, "--network", "127.0.0.0/8", *flags]
    with running(command, log, env=os.environ | environment) as process:
        wait_until(lambda: "/docs" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Client(re.search(r"(http://\S+)/docs", log.read_text())[1], process)
