"""Curates planted pairs of 200 words, half at a Jaccard similarity of 0.9 and half at 0.5, and then 1% more."""

import tempfile
import time

from crawler_lib import Crawl
from tests.support.crawls import table
from tests.support.planted import planted_pair
from tests.support.stored import store_texts


def measure(options):
    for number, count in enumerate([2_000, *options.texts]):  # the first warms the JVM up
        with tempfile.TemporaryDirectory() as root:
            seconds = _curate(root, 1, range(count // 2))
            joined = table(root, "duplicates", "text_hash, group_id", "exclusion is not null")
            again_s = _curate(root, 2, range(count // 2, count // 2 + count // 200))
        high, low = (sum(row["text_hash"].endswith(kind) for row in joined) / (count / 4) for kind in ("-9", "-5"))
        strangers = sum(row["text_hash"][1:] != row["group_id"][1:] for row in joined)
        if number:
            print(
                f"  {count:>9,} texts {seconds:5.0f} s; {high:.2%} at 0.9, {low:.2%} at 0.5, {strangers} strangers;"
                f" 1% more {again_s:.0f} s"
            )


def _curate(root, round_number, numbers):
    """Store these pairs as a round's texts, and time their curation."""
    pairs = {f"{pair}-{(9, 5)[pair % 2]}": planted_pair(pair, (0.9, 0.5)[pair % 2]) for pair in numbers}
    store_texts(root, round_number, {f"{side}{name}": pair[side] for name, pair in pairs.items() for side in (0, 1)})
    started = time.monotonic()
    Crawl(root).curate()
    return time.monotonic() - started
