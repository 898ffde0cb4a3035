"""PageRank in one process, scaled so that the average page has 1. `graph` has the same iteration on Spark.

Rank that reaches a page without links is dropped, and the result is scaled at the end. That gives the same ranks as
spreading it over all pages at each step.
"""

import numpy as np
from numpy.typing import NDArray

from crawler_lib.web.rank import DAMPING, LEAST_RANK

TOLERANCE = 1e-4  # for the mean change in one step
MAX_STEPS = 100


def pagerank(
    nodes: int, sources: NDArray[np.int64], targets: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    shares = DAMPING * weights / np.bincount(sources, weights, nodes)[sources]
    ranks = np.full(nodes, LEAST_RANK)
    for _ in range(MAX_STEPS):
        before = ranks
        ranks = LEAST_RANK + np.bincount(targets, ranks[sources] * shares, nodes)
        if (ranks - before).sum() <= TOLERANCE * nodes:
            break
    ranks *= nodes / (ranks.sum() or 1)
    return ranks
