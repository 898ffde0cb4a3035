"""What a small crawl feels like: the fixed cost of a round, and a site that is one chain of links."""

import tempfile
import time
from contextlib import contextmanager
from statistics import median

from crawler_lib import Crawl
from tests.bench.servers import run_metered
from tests.support.crawls import BIN, table
from tests.support.server import Web
from tests.support.slots import QUICK


@contextmanager
def _chain(length):
    with Web() as web, tempfile.TemporaryDirectory() as root:
        site = web.site("chain")
        for number in range(length):
            site.page(f"/{number}", *[f"/{number + 1}"][: number + 1 < length])
        yield site, root


def measure_round(options):
    """Rounds of one page each, in one JVM. The times include upkeep."""
    with _chain(options.rounds) as (site, root):
        walls = []
        for pages in range(1, options.rounds + 1):
            started = time.monotonic()
            Crawl(root).run(site.url("/0"), max_pages=pages, max_depth=options.rounds, **QUICK)
            walls.append(time.monotonic() - started)
        rounds = sorted(table(root, "rounds"), key=lambda row: row["round"])
    print(f"  start-up and round 1: {walls[0]:.1f} s")
    for first in sorted({5, max(len(walls) - 10, 5)}):
        steps = [dict(row["seconds"]) for row in rounds[first : first + 10]]
        stages = ", ".join(f"{name} {median(step[name] for step in steps):.2f}" for name in steps[0])
        print(
            f"  rounds {first + 1} to {first + len(steps)}: median {median(walls[first : first + 10]):.1f} s ({stages})"
        )


def measure_chain(_options):
    with _chain(60) as (site, root):
        wall_s, _, _ = run_metered(
            [BIN / "lakecrawl", "run", root, site.url("/0"), "--network", "127.0.0.0/8", "--max-depth", 60]
        )
        status = Crawl(root).status()
    print(f"  {status.texts} texts in {wall_s:.0f} s and {status.rounds} rounds, from {len(site.hits)} requests")
