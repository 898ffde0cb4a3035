"""Five million seeds, each on a host of its own: into the inbox, and from there into the frontier."""

import tempfile
from pathlib import Path

from crawler_lib import Crawl
from tests.bench.servers import run_metered
from tests.support.crawls import BIN
from tests.support.server import closed_port

SEEDS = 5_000_000


def measure(_options):
    with tempfile.TemporaryDirectory() as folder:
        seeds, root, port = Path(folder, "ranks.csv"), Path(folder, "crawl"), closed_port()
        with seeds.open("w") as file:
            file.writelines(f"{rank},site-{rank}.localhost:{port}\n" for rank in range(SEEDS))
        for command in (
            ["seed", root, "--seeds", seeds],
            ["run", root, "--network", "127.0.0.0/8", "--rounds", 1, "--set", "round_s=1"],
        ):
            wall_s, _, peak = run_metered([BIN / "lakecrawl", *command])
            print(f"  {command[0]:4} {wall_s:4.0f} s {peak / 1e9:.2f} GB", flush=True)
        print(f"  {Crawl(root).status().urls['queued']:,} URLs are queued")
