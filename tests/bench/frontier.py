"""Rounds of 20,000 pages with 400,000 links, on frontiers of millions of URLs."""

import gzip
import random
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import psutil
from pyspark.sql import functions as F

from crawler_lib import Crawl
from crawler_lib.records.hosts import Host
from crawler_lib.records.rows import FrontierRow, Text
from crawler_lib.storage.roots import open_store
from crawler_lib.tables import catalog, columns, merges
from crawler_lib.tables.lake import Lake, spark_schema
from crawler_lib.tables.session import get_session
from tests.bench.servers import FastWeb
from tests.support.crawls import table

LINKED = 5  # links name this many known URLs of each host. The others get cheaper keys, which shortens the set-up.
HOSTS, PAGES, LINKS, URLS_PER_TEXT = 200_000, 20_000, 20, 5
ROUNDS = ("no buckets", "first bucket", "sorted", "no broadcasts")
SETTINGS = {"network": "127.0.0.0/8", "scope": "web", "shared_requests_per_s": 50_000}


def measure(options):
    for urls in options.urls:
        with tempfile.TemporaryDirectory() as root:
            _measure(root, urls // HOSTS)


def _measure(root, per_host):
    def answer(host, path):
        """Half of the links are known, and half are new."""
        chance = random.Random(host + path)
        numbers = [chance.randrange(LINKED) if n % 2 else chance.getrandbits(40) for n in range(LINKS)]
        links = (f"<a href=//h{chance.randrange(HOSTS)}.localhost:{web.port}/archive/story-{n}>x</a>" for n in numbers)
        words = " ".join(chance.choices(["tide", "rope", "keel", "mast", "gull"], k=30))
        return (
            None
            if "/archive/" not in path and path != "/"
            else gzip.compress(f"<p>{words}</p><nav>{''.join(links)}</nav>".encode(), 1)
        )

    with FastWeb(["127.0.0.1"], answer) as web:
        Crawl(root).seed(f"http://h0.localhost:{web.port}/")
        _fill(open_store(root), per_host, web.port)
        for number, kind in enumerate(ROUNDS, 1):
            before, from_urls = _bytes(root), 10**12 if kind == "no buckets" else 0
            with _without_broadcasts() if kind == "no broadcasts" else nullcontext():
                Crawl(root).run(rounds=1, max_pages=number * PAGES, buckets_from_urls=from_urls, **SETTINGS)
            (row,) = table(root, "rounds", where=f'"round" = {number}')
            seconds = {name: value for name, value in row["seconds"] if name in ("plan", "stage", "merge")}
            others = [value for name, value in row["seconds"] if name in ("fetch", "overhead")]
            print(
                f"  {per_host * HOSTS:>10,} URLs, {kind}: {row['pages']} pages, {row['new_urls']} new URLs;"
                f" {sum(seconds.values()):.1f} s {seconds}, fetch and overhead {others};"
                f" {(_bytes(root) - before) / 1e6:.0f} MB written;"
                f" driver {psutil.Process().memory_info().rss / 1e6:.0f} MB, JVM heap {_live_heap() / 1e6:.0f} MB",
                flush=True,
            )
        print(f"  a round's two look-ups in {per_host * HOSTS // URLS_PER_TEXT:,} texts: {_look_up_texts(root):.2f} s")


@contextmanager
def _without_broadcasts():
    """As for a round that is too large for them."""
    conf, limit = get_session().conf, "spark.sql.autoBroadcastJoinThreshold"
    conf.set(limit, "-1")
    with (
        patch.object(columns, "MAX_BROADCAST_ROWS", -1),
        patch.multiple(merges, MAX_BROADCAST_KEYS=-1, MAX_BROADCAST_BYTES=-1),
    ):
        yield
    conf.unset(limit)


def _look_up_texts(root):
    """The seconds that it takes to find a large round's hashes and gists in `texts`."""
    spark, texts = get_session(), Lake(get_session(), open_store(root)).table("texts")
    keys = spark.range(1_000_000).select(
        F.md5(F.col("id").cast("string")).alias("text_hash"), F.col("id").alias("gist")
    )
    started = time.monotonic()
    for name in keys.columns:
        columns.semi_join_prefiltered(texts.select(name), keys.select(name), columns.MAX_BROADCAST_HASHES).count()
    return time.monotonic() - started


def _fill(store, per_host, port):
    catalog.create_missing(store)
    spark = get_session()
    host = F.format_string("h%d.localhost", F.col("id") % HOSTS)
    rest = F.format_string(f"%s:{port}/archive/story-%d", host, F.floor(F.col("id") / HOSTS))
    key_hi, key_lo = (
        F.when(
            F.col("id") < LINKED * HOSTS, F.conv(F.substring(F.sha2(rest, 256), start, 16), 16, -10).cast("long")
        ).otherwise(F.xxhash64("id", F.lit(start)))
        for start in (1, 17)
    )
    frontier = {
        "key_hi": key_hi,
        "key_lo": key_lo,
        "url": F.concat(F.lit("http://"), rest),
        "host": host,
        "domain": host,
    }
    frontier |= {
        "scheme": "http",
        "depth": 1,
        "score": 0.5,
        "found_via": "link",
        "redirects": 0,
        "status": "queued",
        "attempts": 0,
        "kind": "page",
        "layer": "base",
        "duplicate": False,
    }
    hosts = {
        "host": host,
        "domain": host,
        "known": per_host,
        "queued": per_host,
        "due_at": F.timestamp_seconds(F.rand(1)),
    }
    hosts |= dict.fromkeys(
        ("failures", "refused", "feeds", "revisits", "rank", "pages", "fresh", "last_round", "seeded"), 0
    )
    hosts |= dict.fromkeys(("robots", "tdm", "errands", "yields"), F.array())
    texts = {"text_hash": F.md5(rest), "text": "", "gist": F.xxhash64("id"), "round": 0}
    for name, record, values, rows in (
        ("frontier", FrontierRow, frontier, per_host * HOSTS),
        ("hosts", Host, hosts, HOSTS),
        ("texts", Text, texts, per_host * HOSTS // URLS_PER_TEXT),
    ):
        filled = [F.lit(values.get(one.name)).cast(one.dataType).alias(one.name) for one in spark_schema(record)]
        spark.range(rows, numPartitions=rows // 2_000_000 + 1).select(filled).write.format("delta").mode("append").save(
            store.uri(name)
        )


def _bytes(root):
    return sum(file.stat().st_size for name in ("frontier", "hosts") for file in Path(root, name).rglob("*"))


def _live_heap():
    runtime = get_session()._jvm.java.lang.Runtime.getRuntime()
    runtime.gc()
    return runtime.totalMemory() - runtime.freeMemory()
