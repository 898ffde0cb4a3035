"""The scale of ranks, on which the average page has 1, and the estimate for a URL that has no rank yet."""

DAMPING = 0.85
LEAST_RANK = 1 - DAMPING


def passed_on(rank: float | None, links: int) -> float | None:
    """An estimate for a URL that is newer than the last ranking, from the one page that led to it."""
    return None if rank is None else LEAST_RANK + DAMPING * rank / max(links, 1)
