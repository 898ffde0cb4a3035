"""What a small crawl feels like: the fixed cost of a round, and a site that is one chain of links."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from statistics import median

from crawler_lib import Crawl
from tests.bench.servers import run_metered
from tests.support.crawls import BIN, table
from tests.support.server import Web
from tests.support.slots import QUICK

TURNS = 10


@contextmanager
def _chain(length):
    with Web() as web, tempfile.TemporaryDirectory() as root:
        site = web.site("chain")
        for number in range(length):
            site.page(f"/{number}", *[f"/{number + 1}"][: number + 1 < length])
        yield site, root


def measure_start(_options):
    for _ in range(3):
        with _chain(1) as (site, root):
            started = time.monotonic()
            with subprocess.Popen(
                [BIN / "lakecrawl", "run", root, site.url("/0"), "--network", "127.0.0.0/8"],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as command:
                while not site.hits and command.poll() is None:
                    time.sleep(0.05)
                first_s = time.monotonic() - started
            print(f"  the first request after {first_s:.1f} s, the end after {time.monotonic() - started:.1f} s")


def measure_round(options):
    """Rounds of one page, upkeep included. A young crawl and an old one take turns, so both meet the same machine."""
    with _chain(options.rounds) as (site, old), tempfile.TemporaryDirectory() as young:

        def one_round(root, number):
            started = time.monotonic()
            Crawl(root).run(site.url("/0"), max_pages=number, max_depth=options.rounds, **QUICK)
            return time.monotonic() - started

        print(f"  start-up and round 1: {one_round(old, 1):.1f} s", flush=True)
        firsts = {young: 6, old: options.rounds - TURNS + 1}
        for root, first in firsts.items():
            for number in range(1, first):
                one_round(root, number)
        turns = [{root: one_round(root, first + turn) for root, first in firsts.items()} for turn in range(TURNS)]
        for root, first in firsts.items():
            steps = [dict(row["seconds"]) for row in table(root, "rounds", where=f'"round" >= {first}')]
            stages = ", ".join(f"{name} {median(step[name] for step in steps):.2f}" for name in steps[0])
            print(
                f"  rounds {first} to {first + TURNS - 1}: median {median(one[root] for one in turns):.1f} s ({stages})"
            )


def measure_chain(_options):
    with _chain(60) as (site, root):
        wall_s, _, _ = run_metered(
            [BIN / "lakecrawl", "run", root, site.url("/0"), "--network", "127.0.0.0/8", "--max-depth", 60]
        )
        status = Crawl(root).status()
    print(f"  {status.texts} texts in {wall_s:.0f} s and {status.rounds} rounds, from {len(site.hits)} requests")
