"""What a focus gains on generated webs, and what its model costs for each URL."""

import random
import time

from crawler_lib.focus.clues import Parent
from crawler_lib.focus.estimator import Candidate, Estimator
from tests.focus.graphs import topical, wanted_share, with_hubs

BUDGET = 600


def measure(options):
    for make in (topical, with_hubs):
        for seed in options.seeds:
            graph = make(seed)
            seeds = random.Random(seed).sample(sorted(graph), 20)
            focused, plain = (wanted_share(graph, seeds, BUDGET, is_focused) for is_focused in (True, False))
            print(f"  {make.__name__} {seed}: {focused:.0%} wanted, breadth-first {plain:.0%}")
    urls = [
        Candidate(url, "a.test", "a.test", "link", [Parent(to, anchor, False) for to, anchor in node.links.items()][:4])
        for url, node in topical(0).items()
    ]
    estimator, started = Estimator.learn([]), time.process_time()
    estimates = list(estimator.estimate(urls))
    print(f"  {(time.process_time() - started) / len(estimates) * 1e6:.0f} µs to estimate a URL with four parents")
