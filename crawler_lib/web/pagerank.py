"""PageRank, scaled so that the average page has 1. `frames/rank` has the same iteration for graphs of any size.

Rank that reaches a page without links is let go, and the result is scaled at the end. That gives the same ranks as
spreading it over all pages at each step.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DAMPING = 0.85
LEAST_RANK = 1 - DAMPING
TOLERANCE = 1e-4  # for the mean change in one step
MAX_STEPS = 100


def passed_on(rank: float | None, links: int) -> float | None:
    """An estimate for a URL that is newer than the last ranking, from the one page that led to it."""
    return None if rank is None else LEAST_RANK + DAMPING * rank / max(links, 1)


def pagerank(
    nodes: int, sources: "NDArray[np.int64]", targets: "NDArray[np.int64]", weights: "NDArray[np.float64]"
) -> "NDArray[np.float64]":
    import numpy as np

    shares = DAMPING * weights / np.bincount(sources, weights, nodes)[sources]
    ranks = np.full(nodes, LEAST_RANK)
    for _ in range(MAX_STEPS):
        before, ranks = ranks, LEAST_RANK + np.bincount(targets, ranks[sources] * shares, nodes)
        if (ranks - before).sum() <= TOLERANCE * nodes:
            break
    ranks *= nodes / (ranks.sum() or 1)
    return ranks
