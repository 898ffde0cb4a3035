"""The long soak: `make soak`. An even seed runs with the default thresholds, and an odd one with all forced low."""

import argparse
import sys
import tempfile
import time
import traceback
from pathlib import Path

import tests.conftest  # noqa: F401  (it keeps everything on this machine)
from tests.soak.large import soak_large
from tests.soak.soak import LONG_STEPS, soak

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seeds", type=int, nargs="*", default=range(20))
parser.add_argument("--steps", type=int, default=25, help="of each seed")
parser.add_argument("--signal-share", type=float, default=0.15, help="of the kills, which are then by SIGKILL")
parser.add_argument("--large", type=int, metavar="ROUNDS", help="instead, so many rounds on over a million URLs")
given = parser.parse_args()

if given.large:
    with tempfile.TemporaryDirectory(prefix="lakecrawl-soak-") as folder:
        sys.exit(soak_large(Path(folder), given.large))

failed = []
for seed in given.seeds:
    story, started = [], time.monotonic()
    with tempfile.TemporaryDirectory(prefix="lakecrawl-soak-") as folder:
        try:
            done = soak(Path(folder), seed, given.steps, seed % 2 == 1, given.signal_share, story.append, LONG_STEPS)
        except Exception:
            failed.append(seed)
            print(f"Seed {seed} FAILS after:", *story, traceback.format_exc(), sep="\n", flush=True)
        else:
            print(f"Seed {seed} is clean, in {time.monotonic() - started:.0f} s: {dict(done)}", flush=True)
sys.exit(f"These seeds fail: {failed}" if failed else 0)
