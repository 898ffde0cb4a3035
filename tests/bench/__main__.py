"""The benchmarks behind docs/performance.md. They need Linux, and all their traffic stays on loopback."""

import argparse
from pathlib import Path

from tests.bench import (
    curation,
    focus,
    frontier,
    fuzzing,
    importing,
    pdf,
    projection,
    scheduling,
    seeds,
    selection,
    small,
    speed,
    text,
    versions,
)

BENCHMARKS = {
    "text": text.measure,
    "pdf": pdf.measure,
    "fuzz": fuzzing.measure,
    "import": importing.measure,
    "versions": versions.measure,
    "speed": speed.measure,
    "start": small.measure_start,
    "round": small.measure_round,
    "chain": small.measure_chain,
    "frontier": frontier.measure,
    "curation": curation.measure,
    "selection": selection.measure,
    "focus": focus.measure,
    "order": scheduling.measure_order,
    "freshness": scheduling.measure_freshness,
    "seeds": seeds.measure,
    "projection": projection.measure,
}


def cost(text):
    name, _, value = text.partition("=")
    if name not in projection.Costs.__annotations__:
        raise argparse.ArgumentTypeError(f"the costs are {', '.join(projection.Costs.__annotations__)}")
    return name, float(value)


parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
parser.add_argument("--html", type=Path, help="a folder of NAME.html in place of generated pages; NAME.txt adds F1")
parser.add_argument("--manuals", default="build/manuals", help="for pdf: where Debian's packages are unpacked")
parser.add_argument("--pages", type=int, default=20_000, help="for speed (default: 20,000)")
parser.add_argument("--minutes", type=float, default=10, help="for fuzz (default: 10)")
parser.add_argument("--rounds", type=int, default=200, help="for round (default: 200)")
parser.add_argument("--urls", type=int, nargs="+", default=[2_000_000, 20_000_000], help="for frontier")
parser.add_argument("--texts", type=int, nargs="+", default=[20_000, 200_000], help="for curation and selection")
parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="the webs of order, freshness and focus")
parser.add_argument("--cycle", type=float, default=30, help="recrawl_days, for freshness (default: 30)")
parser.add_argument("--cost", type=cost, nargs="+", default=[], metavar="NAME=VALUE", help="your own, for projection")
parser.add_argument("--crawls", nargs="+", default=[], metavar="ROOT", help="real runs to check projection against")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)}")
if options.html and not any(options.html.glob("*.html")):
    parser.error(f"{options.html} has no .html files")
for name in options.names or BENCHMARKS:
    print(f"\n{name}", flush=True)
    BENCHMARKS[name](options)
