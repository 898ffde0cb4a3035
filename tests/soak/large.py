"""Many rounds, with erasures and upkeep, on a frontier of over a million URLs. No threshold is changed."""

import gzip
import random
import time

from crawler_lib import Crawl
from crawler_lib.storage.roots import open_store
from crawler_lib.tables.catalog import ROUND_TABLES
from crawler_lib.tables.lake import Lake
from crawler_lib.tables.maintenance import vacuum
from crawler_lib.tables.session import get_session
from tests.bench.servers import FastWeb
from tests.support.pages import page, text_about

HOSTS, URLS_PER_HOST, PAGES_PER_ROUND, FORGET_EVERY = 20_000, 55, 200, 10
# All the hosts share one address here, which on the web they would not.
SETTINGS = {"network": "127.0.0.0/8", "scope": "web", "shared_requests_per_s": 50_000}


def soak_large(folder, rounds):
    def url(host, path):
        return f"http://h{host}.localhost:{web.port}{path}"

    def answer(host, path):
        dice = random.Random(host + path)
        links = (url(dice.randrange(HOSTS), f"/story/{dice.getrandbits(40)}") for _ in range(5))
        return gzip.compress(page(path, *links), 1) if path.startswith("/story/") else None

    crawl, dice, forgotten = Crawl(folder / "crawl"), random.Random(0), set()
    with FastWeb(["127.0.0.1"], answer) as web:
        with (folder / "seeds.txt").open("w") as seeds:
            for number in range(HOSTS * URLS_PER_HOST):
                print(url(number % HOSTS, f"/story/{dice.randbytes(16).hex()}"), file=seeds)
        crawl.seed(seeds=folder / "seeds.txt")
        while (status := crawl.status()).rounds < rounds:
            started = time.monotonic()
            if status.rounds % FORGET_EVERY == FORGET_EVERY // 2:
                forgotten.add(gone := crawl.sql("select min(url) as url from corpus")["url"][0].as_py())
                assert crawl.forget(gone).texts == 1
            else:
                crawl.run(rounds=1, max_pages=status.pages + PAGES_PER_ROUND, **SETTINGS)
            _check(crawl, forgotten)
            status = crawl.status()
            urls, spent_s = sum(status.urls.values()), time.monotonic() - started
            print(f"Round {status.rounds}: {urls:,} URLs, {status.pages:,} pages, {spent_s:.0f} s", flush=True)
    store = open_store(folder / "crawl")
    for name in ROUND_TABLES:  # which upkeep would do only after round 50
        vacuum(Lake(get_session(store), store), name)
    _check(crawl, forgotten)
    assert crawl.report() and crawl.export(folder / "out").rows == status.pages - len(forgotten)


def _check(crawl, forgotten):
    rows, status = crawl.sql("select url, text from corpus").to_pylist(), crawl.status()
    assert len(rows) == status.pages - len(forgotten) and not forgotten & {row["url"] for row in rows}
    assert all(row["text"] == text_about(row["url"][row["url"].index("/story/") :]) for row in rows)
    (counts,) = crawl.sql(
        "select (select count(*) from frontier) as urls, (select sum(known) from hosts) as known"
    ).to_pylist()
    assert counts["urls"] == counts["known"] == sum(status.urls.values()) + status.listings > 1_000_000, (
        counts,
        status,
    )
